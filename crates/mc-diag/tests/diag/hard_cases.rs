//! Draws that are constant, stuck, short, extreme or not finite.

use mc_diag::{Trace, Undefined, Warning};

use crate::{ar1, assert_close, draws_of, mapped};

/// The diagnostics that have no unit.
pub fn diagnostics(chains: &[Vec<f64>]) -> [Result<f64, Undefined>; 5] {
    let trace = Trace::new(chains);
    [
        trace.ess_bulk(),
        trace.ess_tail(),
        trace.ess_mean(),
        trace.rhat_split(),
        trace.rhat(),
    ]
}

fn warnings(chains: Vec<Vec<f64>>) -> Vec<Warning> {
    draws_of(&[("x", chains)]).summary().warnings().to_vec()
}

#[test]
fn constant_draws_have_a_mean_but_no_diagnostics() {
    for value in [0.0, 0.1, -1e300, 5e-324] {
        let chains = vec![vec![value; 101]; 3];
        assert_eq!(diagnostics(&chains), [Err(Undefined::Constant); 5]);
        let trace = Trace::new(&chains);
        assert_eq!(
            [trace.mean(), trace.quantile(0.3), trace.sd()],
            [Ok(value), Ok(value), Ok(0.0)]
        );
        assert_eq!(
            warnings(chains),
            [Warning::Constant {
                variables: vec!["x".into()]
            }]
        );
    }
}

#[test]
fn a_stuck_chain_is_named_even_at_the_centre_of_the_others() {
    let mut chains = ar1(1, 0.0, 4, 500);
    chains[2].fill(0.0);
    assert_eq!(
        diagnostics(&chains),
        [Err(Undefined::StuckChain { chain: 2 }); 5]
    );
    assert_eq!(
        warnings(chains),
        [Warning::StuckChain {
            chain: 2,
            variables: vec!["x".into()]
        }]
    );

    let all_stuck = [vec![1.0; 50], vec![2.0; 50]];
    assert_eq!(
        diagnostics(&all_stuck),
        [Err(Undefined::StuckChain { chain: 0 }); 5]
    );
}

#[test]
fn rhat_catches_a_chain_that_barely_moves_or_sticks_at_a_shared_value() {
    let mut barely = ar1(2, 0.0, 4, 500);
    barely[1][3..].fill(0.0);
    let mut discrete = mapped(&ar1(2, 0.0, 4, 500), f64::round);
    discrete[1].fill(0.0);
    for chains in [barely, discrete] {
        assert!(matches!(warnings(chains)[0], Warning::HighRhat { largest, .. } if largest > 1.1));
    }
}

#[test]
fn a_rare_event_that_one_chain_never_sees_is_not_a_fault() {
    let mut chains = vec![vec![1.0; 1000]; 4];
    (chains[0][17], chains[1][800], chains[3][333]) = (0.0, 0.0, 0.0);
    assert_eq!(Trace::new(&chains).ess_tail(), Ok(4000.0));
    assert_eq!(warnings(chains), []);
}

#[test]
fn short_chains_are_undefined_below_four_draws_and_always_warned_of() {
    for count in [0, 1, 2, 4, 200] {
        for length in 0..10 {
            let chains = ar1(3, 0.0, count, length);
            let [bulk, tail, mean, split, rank] = diagnostics(&chains);
            if count == 0 || length < 4 {
                let reason = Undefined::TooShort {
                    draws: length * count.min(1),
                    needed: 4,
                };
                assert_eq!([bulk, tail, mean, split, rank], [Err(reason); 5]);
            } else {
                assert!([bulk, tail, mean].iter().all(|ess| ess.unwrap() > 0.0));
                assert_eq!(
                    [split, rank].map(|rhat| rhat == Err(Undefined::OneChain)),
                    [count == 1; 2]
                );
            }
            let summary = draws_of(&[("x", chains)]).summary();
            assert!(
                summary.to_string().contains("warning: "),
                "{count} x {length}"
            );
        }
    }
}

#[test]
fn scale_changes_no_diagnostic() {
    let chains = ar1(4, 0.5, 4, 300);
    let (expected, trace) = (diagnostics(&chains), Trace::new(&chains));
    for scale in [1e-20, 1e-300, 1e20, 1e307] {
        let scaled = mapped(&chains, |x| x * scale);
        // Rounding decides whether the two middle draws tie in their distance from the median.
        let tolerances = [1e-12, 1e-12, 1e-12, 1e-12, 1e-4];
        for ((got, expected), tolerance) in
            diagnostics(&scaled).iter().zip(expected).zip(tolerances)
        {
            assert_close(got.unwrap(), expected.unwrap(), tolerance);
        }
        let scaled = Trace::new(&scaled);
        assert_close(
            scaled.mcse_mean().unwrap(),
            scale * trace.mcse_mean().unwrap(),
            1e-12,
        );
        assert_close(
            scaled.mcse_sd().unwrap(),
            scale * trace.mcse_sd().unwrap(),
            1e-12,
        );
    }
}

#[test]
fn the_largest_numbers_do_not_overflow() {
    let trace = Trace::new([[f64::MAX, -f64::MAX]]);
    assert_eq!([trace.mean(), trace.quantile(0.5)], [Ok(0.0); 2]);
}

#[test]
fn a_draw_that_is_not_finite_is_located() {
    for value in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let mut chains = ar1(5, 0.0, 2, 400);
        chains[1][7] = value;
        let trace = Trace::new(&chains);
        for result in diagnostics(&chains)
            .into_iter()
            .chain([trace.mean(), trace.quantile(0.5)])
        {
            assert!(matches!(
                result,
                Err(Undefined::NotFinite {
                    chain: 1,
                    draw: 7,
                    ..
                })
            ));
        }
        assert_eq!(
            warnings(chains),
            [Warning::NotFinite {
                variables: vec!["x".into()]
            }]
        );
    }
}

#[test]
fn a_probability_outside_the_unit_interval_is_refused() {
    let trace = Trace::new(ar1(6, 0.0, 2, 10));
    for probability in [-0.1, 95.0, f64::NAN] {
        assert!(matches!(
            trace.quantile(probability),
            Err(Undefined::Probability { .. })
        ));
        assert!(matches!(
            trace.hdi(probability),
            Err(Undefined::Probability { .. })
        ));
        assert!(matches!(
            trace.ess_quantile(probability),
            Err(Undefined::Probability { .. })
        ));
    }
    assert_eq!(
        trace.hdi(1.0),
        Ok((trace.quantile(0.0).unwrap(), trace.quantile(1.0).unwrap()))
    );
}

#[test]
fn a_chain_that_never_started_changes_no_diagnostic() {
    let mut chains = ar1(7, 0.5, 3, 200);
    let expected = diagnostics(&chains);
    chains.insert(1, Vec::new());
    assert_eq!(diagnostics(&chains), expected);
}
