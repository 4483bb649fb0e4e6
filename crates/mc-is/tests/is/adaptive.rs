//! Mixtures fitted to an unnormalised target.

use mc_is::Error;
use mc_is::prelude::*;

use crate::problems::*;
use crate::support::*;

#[test]
fn three_modes_are_found_and_weighed() {
    let problem = three_modes();
    for degrees_of_freedom in [12.0, f64::INFINITY] {
        let run = adaptive_sample(10, &problem.function).degrees_of_freedom(degrees_of_freedom);
        let mc_is::Adapted {
            sample, proposal, ..
        } = run.run().unwrap();
        assert_eq!(sample.points().dim(), (100_000, 10));
        assert_agrees(&sample.weights().normaliser(), 10.0, 0.03);
        assert_agrees(&sample.expectation(|x| x[1]).unwrap(), -1.2, 0.02);
        assert_eq!(sample.weights().warning(), None);

        // The proposal serves again, and its first component is the wide start.

        assert_eq!(
            proposal.components().next().unwrap().1.scale()[[0, 0]],
            25.0
        );
        let again = importance_sample(proposal, &problem.function)
            .seed(1)
            .evaluations(10_000)
            .run();
        assert!(again.unwrap().weights().ess() > 6000.0);
    }
}

#[test]
fn targets_of_other_shapes_are_found_from_the_default_start() {
    for problem in other_targets() {
        let mass = adaptive_sample(problem.dimension, &problem.function)
            .run()
            .unwrap()
            .sample
            .weights()
            .normaliser();
        println!("{}: {mass}", problem.name);
        assert_agrees(&mass, problem.exact, 0.1 * problem.exact);
    }
}

#[test]
fn a_collapsing_covariance_gives_a_warning_and_no_nan() {
    // The mass lies on a line, closer than the floats can tell.
    let line = |x: &[f64]| -x[0] * x[0] - 1e60 * (x[0] - x[1]).powi(2);
    let mass = adaptive_sample(2, line)
        .evaluations(20_000)
        .run()
        .unwrap()
        .sample
        .weights()
        .normaliser();
    assert!(
        mass.warnings().contains(&Warning::NotConverged) && !mass.log_value().is_nan(),
        "{mass}"
    );
}

#[test]
fn a_start_leads_to_a_support_that_the_default_misses() {
    let far = || {
        adaptive_sample(2, |x| {
            f64::from(x.iter().all(|x| (x - 1e6).abs() < 1.0)).ln()
        })
        .evaluations(10_000)
    };
    assert!(matches!(
        far().run(),
        Err(Error::NoWeight { draws: 10_000 })
    ));
    let found = far()
        .start(&[1e6; 2], &[10.0; 2])
        .components(2)
        .run()
        .unwrap();
    assert_agrees(&found.sample.weights().normaliser(), 4.0, 0.06);
}

#[test]
#[ignore = "many seeds"]
fn the_normaliser_of_three_modes_is_honest() {
    let problem = three_modes();
    let run = |seed| {
        adaptive_sample(10, &problem.function)
            .seed(seed)
            .threads(1)
            .run()
            .unwrap()
    };
    assert_honest([(
        problem.name.clone(),
        Study::new(200, 10.0, |seed| run(seed).sample.weights().normaliser()),
    )]);
}
