//! Properties over generated inputs.

use mc_mcmc::exact;
use mc_mcmc::markov::Chain;
use mc_mcmc::prelude::*;
use quickcheck::{Gen, QuickCheck, Testable};

use crate::seeded;

pub fn check(property: impl Testable) {
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(20, 1))
        .tests(200)
        .quickcheck(property);
}

/// Probabilities, about a fifth of which are 0.
fn law(states: usize, rng: &mut AnyRng<'_>) -> Vec<f64> {
    let mut weights: Vec<f64> = (0..states)
        .map(|_| (rng.random::<f64>() - 0.2).max(0.0))
        .collect();
    weights[rng.random_range(0..states)] += 0.1;
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

fn logs(law: &[f64]) -> Vec<f64> {
    law.iter().map(|probability| probability.ln()).collect()
}

#[test]
fn any_proposal_gives_detailed_balance() {
    fn property(states: u8, seed: u64, barker: bool) -> bool {
        let (states, mut rng) = (1 + usize::from(states % 8), seeded(seed));
        let (target, rows) = (
            law(states, &mut rng),
            (0..states)
                .map(|_| law(states, &mut rng))
                .collect::<Vec<_>>(),
        );
        let rule = if barker {
            Acceptance::Barker
        } else {
            Acceptance::Metropolis
        };
        let chain =
            exact::metropolis_hastings(&logs(&target), &Chain::from_rows(&rows).unwrap(), &rule);
        chain.unwrap().detailed_balance_gap(&target).unwrap() < 1e-14
    }
    check(property as fn(_, _, _) -> _);
}

#[test]
fn both_scans_keep_any_law() {
    fn property(sizes: (u8, u8, u8), seed: u64) -> bool {
        let shape = [sizes.0, sizes.1, sizes.2].map(|size| 1 + usize::from(size % 3));
        let (states, mut rng) = (shape.iter().product(), seeded(seed));
        let (target, weights) = (law(states, &mut rng), [(); 3].map(|()| rng.sample(Open01)));
        let systematic = exact::systematic_scan(&logs(&target), &shape).unwrap();
        let inflow = |to| {
            (0..states)
                .map(|from| target[from] * systematic.get(from, to))
                .sum::<f64>()
        };
        let random = exact::random_scan(&logs(&target), &shape, &weights).unwrap();
        (0..states).all(|to| (inflow(to) - target[to]).abs() < 1e-14)
            && random.detailed_balance_gap(&target).unwrap() < 1e-14
    }
    check(property as fn(_, _) -> _);
}

#[test]
fn any_bounds_give_an_error_or_are_kept() {
    fn property(lower: f64, upper: f64, seed: u64) -> bool {
        let inside = |x: f64| lower < x && x < upper;
        let parameter = Parameter::between("x", lower, upper);
        let log_density = |x: &[f64]| {
            if inside(x[0]) {
                -x[0].abs().ln_1p() * 3.0
            } else {
                panic!("outside")
            }
        };
        match sample_fn([parameter], log_density)
            .chains(2)
            .warmup(100)
            .draws(5)
            .thin(1)
            .seed(seed)
            .threads(1)
            .run()
        {
            Ok(fit) => fit.pooled().iter().all(|&x| inside(x)),
            Err(error) => !error.to_string().contains("panicked"),
        }
    }
    check(property as fn(_, _, _) -> _);
}

#[test]
fn a_run_takes_exactly_its_steps() {
    fn property(chains: u8, warmup: u8, draws: u8, thin: u8) -> bool {
        let [chains, warmup, draws, thin] =
            [1 + chains % 5, warmup, draws, 1 + thin % 4].map(usize::from);
        let counter = Update::from_fn(|count: &mut usize, _| *count += 1);
        let fit = Driver::new(counter, (), [0])
            .chains(chains)
            .warmup(warmup)
            .draws(draws)
            .thin(thin)
            .run()
            .unwrap();
        fit.states() == vec![warmup + draws * thin; chains]
            && fit.chain_lengths() == vec![draws; chains]
    }
    check(property as fn(_, _, _, _) -> _);
}
