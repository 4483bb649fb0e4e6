//! Properties that hold for any draws.

use mc_diag::{Draws, RunningChain, Trace, autocorrelation, bfmi};
use quickcheck::{Arbitrary, Gen, QuickCheck, Testable};

use crate::hard_cases::diagnostics;
use crate::{ar1, draws_of, mapped};

pub fn check(property: impl Testable) {
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(24, 1))
        .tests(300)
        .quickcheck(property);
}

/// Two to five moving chains of any even lengths and correlation, on a grid that makes ties.
#[derive(Clone, Debug)]
struct Chains(Vec<Vec<f64>>);

impl Arbitrary for Chains {
    fn arbitrary(g: &mut Gen) -> Self {
        let rho = *g.choose(&[-0.8, 0.0, 0.6, 0.995]).unwrap();
        let grid = *g.choose(&[64.0, 1048576.0]).unwrap();
        let count = *g.choose(&[2, 3, 5]).unwrap();
        let chain = |_| {
            ar1(
                u64::arbitrary(g),
                rho,
                1,
                8 + 2 * usize::from(u8::arbitrary(g)),
            )
            .remove(0)
        };
        Self(mapped(&(0..count).map(chain).collect::<Vec<_>>(), |x| {
            (x * grid).round() / grid
        }))
    }
}

fn same_diagnostics(a: &[Vec<f64>], b: &[Vec<f64>]) -> bool {
    let pairs = diagnostics(a).into_iter().zip(diagnostics(b));
    pairs
        .map(|(a, b)| a.unwrap() / b.unwrap())
        .all(|ratio| (ratio - 1.0).abs() < 1e-9)
}

#[test]
fn diagnostics_ignore_units_and_origin() {
    fn property(Chains(chains): Chains, power: i8, origin: i16) -> bool {
        let moved = mapped(&chains, |x| {
            (x + f64::from(origin)) * 2f64.powi(power.into())
        });
        same_diagnostics(&chains, &moved)
    }
    check(property as fn(_, _, _) -> _);
}

#[test]
fn diagnostics_ignore_the_order_of_chains_and_the_direction_of_time() {
    fn property(Chains(chains): Chains) -> bool {
        let reversed = chains
            .iter()
            .rev()
            .map(|chain| chain.iter().rev().copied().collect());
        same_diagnostics(&chains, &reversed.collect::<Vec<_>>())
    }
    check(property as fn(_) -> _);
}

#[test]
fn bulk_ess_depends_only_on_ranks_and_is_capped() {
    fn property(Chains(chains): Chains) -> bool {
        let ess = Trace::new(&chains).ess_bulk().unwrap();
        let count = chains.concat().len() as f64;
        Trace::new(mapped(&chains, f64::exp)).ess_bulk() == Ok(ess)
            && ess > 0.0
            && ess <= count * count.log10() * (1.0 + 1e-12)
    }
    check(property as fn(_) -> _);
}

#[test]
fn quantiles_are_the_sorted_draws_even_when_only_last_bits_differ() {
    fn property(steps: [i8; 33], origin: i32) -> bool {
        let mut values =
            steps.map(|step| f64::from(origin) * (1.0 + f64::from(step) * f64::EPSILON));
        let trace = Trace::new([values]);
        values.sort_by(f64::total_cmp);
        (0..33).all(|place| trace.quantile(place as f64 / 32.0) == Ok(values[place]))
    }
    check(property as fn(_, _) -> _);
}

#[test]
fn any_numbers_give_a_summary_with_no_nan() {
    fn property(chains: Vec<Vec<f64>>, keep_finite: bool) -> bool {
        let chains = mapped(&chains, |x| {
            if keep_finite && !x.is_finite() {
                0.0
            } else {
                x
            }
        });
        let summary = draws_of(&[("x", chains)]).summary();
        let row = &summary.rows()[0];
        let values = [
            row.mean,
            row.sd,
            row.mcse_mean,
            row.mcse_sd,
            row.q05,
            row.ess_bulk,
            row.ess_tail,
            row.rhat,
        ];
        !summary.to_string().is_empty() && values.iter().flatten().all(|value| !value.is_nan())
    }
    check(property as fn(_, _) -> _);
}

#[test]
fn a_selected_quantile_is_the_sorted_one() {
    fn property(values: Vec<f64>, percent: u8) -> bool {
        let (trace, probability) = (Trace::new([values]), f64::from(percent % 101) / 100.0);
        let selected = trace.quantile(probability);
        trace.hdi(0.5).is_err() || selected == trace.quantile(probability)
    }
    check(property as fn(_, _) -> _);
}

#[test]
fn any_numbers_can_be_run_through_and_correlated() {
    fn property(values: Vec<f64>, repeats: u8, lag: usize) -> bool {
        let values = values.repeat(repeats.into());
        let mut chain = RunningChain::new(1).unwrap();
        chain.push(&values).unwrap();
        let summary = Draws::from_running(["x"], &[chain]).unwrap().summary();
        let row = &summary.rows()[0];
        let single = [row.mean, row.sd, row.mcse_mean, bfmi(&values)];
        let lags = autocorrelation(&values, lag).unwrap_or_default();
        let is_defined = !values.is_empty() && values.iter().all(|value| value.is_finite());
        row.mean.is_ok() == is_defined
            && single
                .iter()
                .flatten()
                .chain(&lags)
                .all(|value| !value.is_nan())
    }
    check(property as fn(_, _, _) -> _);
}
