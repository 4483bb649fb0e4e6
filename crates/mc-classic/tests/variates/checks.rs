//! Checks that several modules share.

use std::fmt::Debug;

use mc_classic::prelude::*;

pub fn rng() -> SimdRng {
    SimdRng::seed_from_u64(1)
}

#[track_caller]
pub fn assert_close(ours: f64, expected: f64, tolerance: f64, case: impl Debug) {
    let allowed = if expected == 0.0 {
        1e-12
    } else {
        tolerance * expected.abs()
    };
    assert!(
        ours == expected || (ours - expected).abs() <= allowed,
        "{case:?}: got {ours:e}, expected {expected:e}"
    );
}

/// `count` draws by `sample`, and as many by `fill` on slices of many lengths.
pub fn both_ways<T: Clone + Default>(law: &impl BulkDistribution<T>, count: usize) -> [Vec<T>; 2] {
    let mut rng = rng();
    let single = (0..count).map(|_| law.sample(&mut rng)).collect();
    let mut bulk = vec![T::default(); count];
    let (long, pieces) = bulk.split_at_mut(count / 2);
    law.fill(&mut rng, long);
    for piece in pieces.chunks_mut(301) {
        let (short, rest) = piece.split_at_mut(piece.len().min(5));
        law.fill(&mut rng, short);
        law.fill(&mut rng, rest);
    }
    [single, bulk]
}

/// Whether `hits` in `trials` suit some probability from `least` to `most`. By Bernstein's
/// inequality a true one fails less than once in 10⁸ times.
pub fn is_plausible(hits: usize, trials: usize, [least, most]: [f64; 2]) -> bool {
    const LOG_ODDS: f64 = 20.0;
    let (hits, trials) = (hits as f64, trials as f64);
    let slack = |p: f64| {
        let third = LOG_ODDS / 3.0;
        third + (third * third + 2.0 * LOG_ODDS * trials * p * (1.0 - p)).sqrt()
    };
    trials * least - slack(least) <= hits && hits <= trials * most + slack(most)
}

#[track_caller]
pub fn assert_frequency<T>(draws: &[T], event: impl Fn(&T) -> bool, probability: f64) {
    let hits = draws.iter().filter(|draw| event(draw)).count();
    let trials = draws.len();
    assert!(
        is_plausible(hits, trials, [probability; 2]),
        "{hits} of {trials}, expected {probability}"
    );
}

/// The mean is within five standard errors of `mean`, where one draw has this `std_dev`.
#[track_caller]
pub fn assert_mean(values: impl ExactSizeIterator<Item = f64>, mean: f64, std_dev: f64) {
    let count = values.len() as f64;
    let gap = values.map(|value| value - mean).sum::<f64>() / count;
    assert!(
        gap.abs() <= 5.0 * std_dev / count.sqrt(),
        "{gap} away from {mean}"
    );
}

/// The probabilities at which a law is probed, in each tail.
pub const PROBES: [f64; 9] = [1e-6, 3e-5, 1e-4, 1e-3, 0.01, 0.05, 0.15, 0.3, 0.5];

/// Compares the share of `draws` up to each of `points` with the CDF, allowing for a few
/// roundings in a draw.
pub fn matches_cdf(draws: &[f64], points: &[f64], cdf: impl Fn(f64) -> f64) -> Result<(), String> {
    if draws.iter().any(|x| x.is_nan()) {
        return Err("a draw is NaN".into());
    }
    for &x in points {
        let x = x.clamp(f64::MIN, f64::MAX);
        let blur = x.abs() * 1e-15 + 2e-323;
        let bounds = [cdf(x - blur), cdf(x + blur)];
        let hits = draws.iter().filter(|&&draw| draw <= x).count();
        if !is_plausible(hits, draws.len(), bounds) {
            return Err(format!(
                "{hits} of {} draws are at most {x:e}, against {bounds:?}",
                draws.len()
            ));
        }
    }
    Ok(())
}

/// Compares `draws` with a known `law`, tails included.
pub fn matches_law(draws: &[f64], law: &(impl Cdf + Quantile)) -> Result<(), String> {
    let points = PROBES.map(|p| [law.quantile(p), law.upper_quantile(p)]);
    matches_cdf(draws, points.as_flattened(), |x| law.cdf(x))
}
