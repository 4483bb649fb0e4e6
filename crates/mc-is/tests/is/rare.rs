//! Rare events from a limit state.

use mc_is::prelude::*;
use mc_is::special::normal_survival;

use crate::problems::*;
use crate::support::*;

const METHODS: [RareMethod; 2] = [RareMethod::CrossEntropy, RareMethod::Subset];

fn study(problem: &Problem, method: RareMethod, evaluations: u64, runs: u64) -> (String, Study) {
    let run = |seed| {
        problem
            .event()
            .method(method)
            .evaluations(evaluations)
            .seed(seed)
            .threads(1)
            .run()
    };
    (
        problem.name.clone(),
        Study::new(runs, problem.exact, |seed| run(seed).unwrap().estimate),
    )
}

#[test]
fn one_default_call_suits_every_shape() {
    for problem in standard_events().into_iter().chain(other_events()) {
        let found = problem.event().run().unwrap();
        println!("{}: {}", problem.name, found.estimate);
        assert_agrees(&found.estimate, problem.exact, 0.05 * problem.exact);
        assert_eq!(found.estimate.evaluations(), 100_000);
        assert!(found.levels.is_sorted_by(|a, b| a > b));
    }
}

#[test]
fn subset_simulation_agrees() {
    for problem in standard_events() {
        let found = problem.event().method(RareMethod::Subset).run().unwrap();
        assert_agrees(&found.estimate, problem.exact, 0.3 * problem.exact);
        assert!((90_000..=100_000).contains(&found.estimate.evaluations()));
        assert_eq!(found.levels.last(), Some(&0.0));
    }
}

#[test]
fn inputs_need_only_a_quantile() {
    struct Lifetime;
    impl Quantile for Lifetime {
        fn quantile(&self, p: f64) -> f64 {
            -(-p).ln_1p()
        }

        fn upper_quantile(&self, q: f64) -> f64 {
            -q.ln()
        }
    }
    let strength = LogNormal::new(5.0, 0.1).unwrap();
    let inputs: [&(dyn Quantile + Sync); 2] = [&Lifetime, &strength];
    let exact = normal_mean(|z| (-(5.0 + 0.1 * z).exp() / 3.0).exp());
    let found = rare_event(&inputs[..], |x| x[1] / 3.0 - x[0])
        .run()
        .unwrap();
    assert_agrees(&found.estimate, exact, 0.01 * exact);

    let counts = Independent::new(Poisson::new(2.0).unwrap(), 3);
    let exact = Poisson::new(6.0).unwrap().survival(24);
    let found = rare_event(counts, |x| 25.0 - x.iter().sum::<f64>())
        .run()
        .unwrap();
    assert_agrees(&found.estimate, exact, 0.02 * exact);
}

#[test]
fn a_certain_event_has_probability_one() {
    for method in METHODS {
        let found = rare_event(normal(0.0, 1.0, 7), |x| -squares(x))
            .method(method)
            .run()
            .unwrap();
        assert_eq!(
            (found.estimate.value(), found.estimate.standard_error()),
            (1.0, 0.0)
        );
    }
}

#[test]
fn an_impossible_event_stops_at_its_budget_and_says_so() {
    let limit_states: [fn(&[f64]) -> f64; 4] = [
        |x| 1.0 + squares(x),
        |x| x[0].exp(),
        |_| 1.0,
        |_| f64::INFINITY,
    ];
    for method in METHODS {
        for limit_state in limit_states {
            let found = rare_event(normal(0.0, 1.0, 3), limit_state)
                .method(method)
                .evaluations(20_000);
            let estimate = found.run().unwrap().estimate;
            assert!(
                estimate.value() == 0.0 && estimate.evaluations() <= 20_000,
                "{estimate}"
            );
            assert!(estimate.interval().1 < 0.1, "{estimate}");
            assert_eq!(
                estimate.warnings(),
                [Warning::NoHits, Warning::NotConverged]
            );
        }
    }
}

#[test]
fn failed_evaluations_bound_the_probability_both_ways() {
    // The solver gives up on part of the event, and just short of it.
    let limit_state = |x: &[f64]| {
        if x[0] > 3.8 && x[1] > 0.0 {
            f64::NAN
        } else {
            4.0 - x[0]
        }
    };
    let lower = normal_survival(4.0) / 2.0;
    let upper = lower + normal_survival(3.8) / 2.0;
    for (method, error) in METHODS.into_iter().zip([0.05, 0.2]) {
        let found = rare_event(normal(0.0, 1.0, 2), limit_state)
            .method(method)
            .keep_going()
            .run()
            .unwrap();
        assert_agrees(&found.estimate, lower, error * lower);
        assert_agrees(&found.upper, upper, error * upper);
        assert!(
            found
                .failures
                .listed
                .iter()
                .all(|failed| limit_state(&failed.point).is_nan())
        );
        assert!(
            found
                .upper
                .warnings()
                .contains(&Warning::FailedEvaluations {
                    count: found.failures.count
                })
        );
    }
}

#[test]
#[ignore = "many seeds"]
fn cross_entropy_is_accurate_and_honest() {
    let studies =
        standard_events().map(|problem| study(&problem, RareMethod::CrossEntropy, 100_000, 200));
    assert!(
        studies.iter().all(|(_, study)| study.error < 0.03),
        "{studies:?}"
    );
    assert_honest(studies);
    for problem in standard_events() {
        let (name, study) = study(&problem, RareMethod::CrossEntropy, 1_000_000, 10);
        println!("{name}: {study:.4?}");
        assert!(study.error < 0.01, "{name}: {study:?}");
    }
}

#[test]
#[ignore = "many seeds"]
fn cross_entropy_is_honest_on_other_shapes() {
    let events = other_events();
    let quick = events.iter().filter(|problem| problem.dimension <= 10);
    assert_honest(quick.map(|problem| study(problem, RareMethod::CrossEntropy, 100_000, 100)));
}

#[test]
#[ignore = "many seeds"]
fn subset_simulation_is_honest() {
    assert_honest(
        standard_events().map(|problem| study(&problem, RareMethod::Subset, 100_000, 200)),
    );
}
