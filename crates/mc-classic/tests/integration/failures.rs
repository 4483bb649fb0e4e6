use mc_classic::prelude::*;
use mc_classic::run::Settings;
use mc_classic::{Error, Evaluator};

use crate::{METHODS, assert_agrees};

#[test]
fn one_bad_value_gives_its_point_and_the_work_so_far() {
    for (bad, method) in [f64::NAN, f64::INFINITY]
        .into_iter()
        .flat_map(|bad| METHODS.map(|method| (bad, method)))
    {
        let outcomes = [1, 2, 7].map(|threads| {
            let run = integrate(
                &[(0.0, 1.0); 2],
                move |x| if x[0] < 1e-5 { bad } else { x[1] },
            );
            match run
                .method(method)
                .evaluations(1 << 20)
                .threads(threads)
                .run()
            {
                Err(Error::Evaluation { failed, partial }) => (failed.index, failed.point, partial),
                other => panic!("{other:?}"),
            }
        });
        assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]));
        let (index, point, partial) = &outcomes[0];
        assert!(point[0] < 1e-5 && point.len() == 2);
        if method == Method::Plain {
            let partial = &partial.as_ref().unwrap()[0];
            assert_eq!(
                (partial.evaluations(), partial.warnings()),
                (*index, &[Warning::Partial][..])
            );
            assert_agrees(partial, 0.5, 0.01);
        }
    }
}

#[test]
fn the_users_own_error_comes_back() {
    let parsed = integrand::try_from_fn(1, |x| {
        Ok(if x[0] < 0.5 { "1.5" } else { "one" }.parse::<f64>()?)
    });
    let Err(Error::Evaluation { failed, .. }) = MonteCarlo::over(&[(0.0, 1.0)], parsed).run()
    else {
        panic!()
    };
    assert!(failed.failure.cause().is::<std::num::ParseFloatError>() && failed.point[0] >= 0.5);

    let broken = MonteCarlo::simulation(
        ["x"],
        || (),
        |(), _, _| Err(Failure::fatal("the disk is full")),
    );
    assert_eq!(
        broken.run().unwrap_err().to_string(),
        "evaluation 0 failed: the disk is full"
    );
}

/// Fails on whole numbers divisible by 7 without saying where, and gives NaN on those divisible by 5.
struct Vague;

impl Integrand for Vague {
    type Workspace = ();

    fn dimension(&self) -> usize {
        1
    }

    fn workspace(&self) {}

    fn evaluate(&self, (): &mut (), points: Points<'_>, values: &mut [f64]) -> Result<(), Failure> {
        if points.coordinate(0).iter().any(|x| x % 7.0 == 0.0) {
            return Err(Failure::recoverable("a multiple of 7"));
        }
        for (value, &x) in values.iter_mut().zip(points.coordinate(0)) {
            *value = if x % 5.0 == 0.0 { f64::NAN } else { x };
        }
        Ok(())
    }
}

#[test]
fn failures_are_traced_to_their_points_and_can_be_passed() {
    let x: Vec<f64> = (1..=100).map(f64::from).collect();
    let is_bad = |x: f64| x % 5.0 == 0.0 || x % 7.0 == 0.0;
    for threads in [1, 2] {
        let (settings, evaluator, mut values) = (
            Settings::new(0, Some(threads)),
            Evaluator::new(Vague),
            [0.0; 100],
        );
        let first =
            settings.run(|runner| evaluator.evaluate(runner, Points::new(&x, 1), &mut values));
        assert_eq!(first.unwrap().unwrap_err().index, 4);
        let all = settings.run(|runner| {
            evaluator.evaluate_past_failures(runner, Points::new(&x, 1), &mut values)
        });
        assert!(
            all.unwrap()
                .unwrap()
                .iter()
                .map(|failed| failed.point[0])
                .eq(x.iter().copied().filter(|&x| is_bad(x)))
        );
        assert!(x.iter().zip(values).all(|(&x, value)| if is_bad(x) {
            value.is_nan()
        } else {
            value == x
        }));
    }
}

#[test]
fn bad_options_are_named() {
    let unit = || integrate(&[(0.0, 1.0)], |x| x[0]);
    let two = || integrand::from_vector_fn(2, ["a", "b"], |x, out| out.copy_from_slice(x));
    let cases = [
        (
            integrate(&[], |_| 1.0),
            "the dimension must be from 1 to 10000000, got 0",
        ),
        (
            integrate(&[(0.0, 1.0), (2.0, 1.0)], |_| 1.0),
            "bounds[1] must be a range that ends above its start, got (2.0, 1.0)",
        ),
        (
            integrate(&[(f64::NAN, 1.0)], |_| 1.0),
            "bounds[0] must be a range that ends above its start, got (NaN, 1.0)",
        ),
        (
            unit().evaluations(0),
            "evaluations must be from 2 to 1000000000000000, got 0",
        ),
        (
            unit().relative_tolerance(-0.1),
            "relative_tolerance must be finite and positive, got -0.1",
        ),
        (unit().threads(0), "threads must be from 1 to 4096, got 0"),
        (
            unit().controls(&[1.0]),
            "`controls` needs an output to estimate, followed by one for each known value",
        ),
        (
            MonteCarlo::over(&[(0.0, 1.0)], two()),
            "the integrand's dimension must be 1, got 2",
        ),
        (
            MonteCarlo::over(&[(0.0, 1.0); 2], two()),
            "a run with several outputs needs `all_outputs()`",
        ),
        (
            simulate(|_| 1.0).method(Method::Sobol),
            "a method other than Plain needs a box or a law",
        ),
        (
            integrate(&vec![(0.0, 1.0); 30_000], |_| 1.0).method(Method::Sobol),
            "the dimension of Sobol points must be from 1 to 21201",
        ),
    ];
    for (run, message) in cases {
        let error = run.run().unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}
