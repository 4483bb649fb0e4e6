//! Checks that the test binaries share. The chief is the invariance test: chains that start from
//! exact draws must end at exact draws.

use mc_mcmc::RunWarning;
use mc_mcmc::prelude::*;

/// Exact draws give a [`ks`] above this about once in a million.
pub const KS_LIMIT: f64 = 2.7;

/// The states of `chains` independent chains after `steps` steps from `exact` draws.
pub fn end_points<K: Kernel<S, T> + Clone, S, T: Clone>(
    kernel: &K,
    target: &T,
    mut exact: impl FnMut(&mut AnyRng<'_>) -> S,
    steps: usize,
    chains: usize,
) -> Vec<S> {
    let mut rng = AnyRng::from(SimdRng::seed_from_u64(1));
    let (mut kernel, mut target) = (kernel.clone(), target.clone());
    let mut moved = 0;
    let mut end_point = || {
        let mut state = exact(&mut rng);
        kernel.refresh(&mut target, &state).unwrap();
        for _ in 0..steps {
            moved += usize::from(
                kernel
                    .step(&mut target, &mut state, &mut rng)
                    .unwrap()
                    .accepted,
            );
        }
        state
    };
    let states = (0..chains).map(|_| end_point()).collect();
    assert!(
        moved > chains / 2,
        "a kernel that is stuck would pass: it moved {moved} times"
    );
    states
}

/// √n times the Kolmogorov-Smirnov distance of `values` from `cdf`.
pub fn ks(values: impl IntoIterator<Item = f64>, cdf: impl Fn(f64) -> f64) -> f64 {
    let mut levels: Vec<f64> = values.into_iter().map(cdf).collect();
    assert!(levels.iter().all(|level| (0.0..=1.0).contains(level)));
    levels.sort_by(f64::total_cmp);
    let n = levels.len() as f64;
    let gaps = levels
        .iter()
        .enumerate()
        .map(|(rank, level)| (level - rank as f64 / n).max((rank + 1) as f64 / n - level));
    n.sqrt() * gaps.fold(0.0, f64::max)
}

/// The warnings that the sampler itself added.
pub fn run_warnings(draws: &Draws) -> Vec<RunWarning> {
    let warnings = draws.sampler_warnings().iter();
    warnings
        .filter_map(|warning| warning.downcast_ref().cloned())
        .collect()
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T, Error>, words: &str) {
    let message = outcome.err().expect("an error").to_string();
    assert!(message.contains(words), "`{message}` lacks `{words}`");
}

/// Checks a mean and a standard deviation to five of their standard errors, which must be small.
#[track_caller]
pub fn assert_moments(draws: &Draws, name: &str, mean: f64, sd: f64) {
    let trace = draws.trace(name).unwrap();
    let found = [
        (trace.mean(), trace.mcse_mean(), mean),
        (trace.sd(), trace.mcse_sd(), sd),
    ];
    for (value, error, exact) in found {
        let (value, error) = (value.unwrap(), error.unwrap());
        assert!(
            error < 0.08 * sd,
            "{name} has the error {error} beside the spread {sd}"
        );
        assert!(
            (value - exact).abs() < 5.0 * error,
            "{name}: {value} ± {error}, not {exact}"
        );
    }
}
