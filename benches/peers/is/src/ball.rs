//! The volume of the unit ball in 100 dimensions, from a million normal draws.

use harness::{Better, race, report, timed};
use mc_is::special::ln_unit_ball_volume;
use mc_is::{Importance, Independent, importance_integral, integrand};
use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

const DIMENSION: usize = 100;
const DRAWS: u64 = 1_000_000;
const BATCHES: u64 = 100;

/// One over the proposal's variance.
fn precision() -> f64 {
    DIMENSION as f64 + (2.0 * DIMENSION as f64).sqrt()
}

/// The sum and the sum of squares of one batch's weights, relative to the largest possible.
fn batch(seed: u64) -> (f64, f64) {
    let (mut rng, limit) = (Xoshiro256PlusPlus::seed_from_u64(seed), precision());
    let (mut sum, mut squares) = (0.0, 0.0);
    for _ in 0..DRAWS / BATCHES {
        let norm: f64 = (0..DIMENSION)
            .map(|_| StandardNormal.sample(&mut rng))
            .map(|z: f64| z * z)
            .sum();
        if norm <= limit {
            let weight = (0.5 * (norm - limit)).exp();
            (sum, squares) = (sum + weight, squares + weight * weight);
        }
    }
    (sum, squares)
}

/// The volume's logarithm and relative error.
fn by_hand(seed: u64, threads: usize) -> (f64, f64) {
    let (seeds, add) = (
        seed * BATCHES..(seed + 1) * BATCHES,
        |a: (f64, f64), b: (f64, f64)| (a.0 + b.0, a.1 + b.1),
    );
    let (sum, squares) = match threads {
        1 => seeds.map(batch).fold((0.0, 0.0), add),
        _ => seeds.into_par_iter().map(batch).reduce(|| (0.0, 0.0), add),
    };
    let log_largest =
        0.5 * (DIMENSION as f64 * (std::f64::consts::TAU / precision()).ln() + precision());
    (
        (sum / DRAWS as f64).ln() + log_largest,
        (squares / (sum * sum) - 1.0 / DRAWS as f64).sqrt(),
    )
}

pub fn compare(case: &str, threads: usize) {
    let checked = |(seconds, (log_volume, error)): (f64, (f64, f64))| {
        assert!(
            (log_volume - ln_unit_ball_volume(DIMENSION)).abs() < 5.0 * error && error < 0.0036
        );
        seconds * 1e3
    };
    let ours = |run: Importance<'_, mc_is::Integral>, seed| {
        let run = run.evaluations(DRAWS).seed(seed).threads(threads);
        let (seconds, volume) = timed(|| run.run().unwrap().estimate);
        checked((seconds, (volume.log_value(), volume.relative_error())))
    };
    let proposal = Independent::new(
        mc_is::distr::Normal::new(0.0, precision().powf(-0.5)).unwrap(),
        DIMENSION,
    );
    let in_blocks = integrand::from_block_fn(DIMENSION, |points, norms| {
        for coordinate in points.coordinates() {
            norms
                .iter_mut()
                .zip(coordinate)
                .for_each(|(norm, x)| *norm += x * x);
        }
        norms
            .iter_mut()
            .for_each(|norm| *norm = f64::from(*norm <= 1.0));
    });
    let inside = |x: &[f64]| f64::from(x.iter().map(|x| x * x).sum::<f64>() <= 1.0);
    let [blocks, closure, peer] = race([
        &mut |seed| ours(Importance::integral(&proposal, &in_blocks), seed),
        &mut |seed| ours(importance_integral(&proposal, inside), seed),
        &mut |seed| checked(timed(|| by_hand(seed, threads))),
    ]);
    eprintln!("{case}: a plain closure in place of the block function takes {closure:.1} ms");
    let peer_name = if threads == 1 {
        "rand_distr"
    } else {
        "rand_distr on rayon"
    };
    report(case, blocks, peer, "ms", peer_name, Better::Lower);
}
