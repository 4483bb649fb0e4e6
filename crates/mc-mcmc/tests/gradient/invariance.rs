//! Every kernel leaves its target invariant, and fails that test with a planted bug.

use mc_mcmc::Metric;
use mc_mcmc::classic::special::normal_cdf;
use mc_mcmc::prelude::*;

use crate::support::{KS_LIMIT, end_points, ks};
use crate::targets::{chained, funnel};

const CHAINS: usize = 20_000;

fn normal_pair(rng: &mut AnyRng<'_>) -> [f64; 2] {
    [rng.sample(StandardNormal), rng.sample(StandardNormal)]
}

/// The worst KS statistic of two coordinates that should be independent standard normals, and of
/// their squared length.
fn worst_ks(pairs: &[[f64; 2]]) -> f64 {
    let squares = pairs.iter().map(|[a, b]| a * a + b * b);
    let marginal = |axis: usize| ks(pairs.iter().map(|pair| pair[axis]), normal_cdf);
    ks(squares, |square| 1.0 - (-square / 2.0).exp())
        .max(marginal(0))
        .max(marginal(1))
}

/// A funnel is skewed and has a varying curvature, so that errors in energy matter.
fn funnel_ks<T: Clone>(kernel: &(impl Kernel<Vec<f64>, T> + Clone), funnel: &T) -> f64 {
    let exact = |rng: &mut AnyRng<'_>| {
        let [v, z] = normal_pair(rng);
        vec![v, z * (v / 2.0).exp()]
    };
    let ends = end_points(kernel, funnel, exact, 3, CHAINS);
    let pairs: Vec<_> = ends
        .iter()
        .map(|x| [x[0], x[1] * (-x[0] / 2.0).exp()])
        .collect();
    worst_ks(&pairs)
}

/// The planted bug: it takes the end of every trajectory, with no regard for its energy.
#[derive(Clone)]
struct TakesEveryEnd<K>(K, fn(&K) -> Option<&[f64]>);

impl<K: Kernel<Vec<f64>, T>, T> Kernel<Vec<f64>, T> for TakesEveryEnd<K> {
    fn step(
        &mut self,
        target: &mut T,
        state: &mut Vec<f64>,
        rng: &mut AnyRng<'_>,
    ) -> Result<Step, Error> {
        self.0.step(target, state, rng)?;
        let end = self.1(&self.0).unwrap();
        if end.iter().all(|x| x.abs() < 20.0) {
            state.copy_from_slice(end);
        }
        Ok(Step::ACCEPTED)
    }
}

macro_rules! assert_invariant {
    ($kind:ident, $kernel:expr) => {{
        let (kernel, funnel) = ($kernel, density::from_target(funnel(2, 1.0)));
        let sound = funnel_ks(&kernel, &funnel);
        let planted = funnel_ks(&TakesEveryEnd(kernel, $kind::last_proposal), &funnel);
        assert!(
            sound < KS_LIMIT && planted > KS_LIMIT,
            "{sound} and, with the bug, {planted}"
        );
    }};
}

fn masses() -> [MassMatrix; 3] {
    [
        MassMatrix::default(),
        MassMatrix::diagonal(&[1.5, 0.8]).unwrap(),
        MassMatrix::dense(&[[1.5, 0.5], [0.5, 1.0]]).unwrap(),
    ]
}

#[test]
fn hmc() {
    for mass in masses() {
        assert_invariant!(Hmc, Hmc::new(0.8, 3).unwrap().with_mass_matrix(mass));
    }
    assert_invariant!(Hmc, Hmc::new(0.8, 5).unwrap().with_jitter());
}

#[test]
fn mala() {
    for mass in masses() {
        assert_invariant!(Mala, Mala::new(1.0).unwrap().with_mass_matrix(mass));
    }
}

#[test]
fn nuts() {
    for (mass, step_size) in masses().into_iter().zip([0.9, 0.2, 0.5]) {
        assert_invariant!(Nuts, Nuts::new(step_size).unwrap().with_mass_matrix(mass));
    }
    assert_invariant!(
        Nuts,
        Nuts::new(0.8).unwrap().with_max_tree_depth(2).unwrap()
    );
}

#[test]
fn riemannian_hmc() {
    // It depends on both coordinates and is not diagonal, so both equations are implicit.
    let metric = Metric::new(
        |x, mut g| {
            let mixed = 0.3 * x[1].sin() * (-x[0] / 2.0).exp();
            g.assign(&mc_mcmc::ndarray::arr2(&[
                [1.5, mixed],
                [mixed, (-x[0]).exp()],
            ]));
        },
        |x, mut dg| {
            let root = (-x[0] / 2.0).exp();
            for (i, j) in [(0, 1), (1, 0)] {
                dg[[0, i, j]] = -0.15 * x[1].sin() * root;
                dg[[1, i, j]] = 0.3 * x[1].cos() * root;
            }
            dg[[0, 1, 1]] = -root * root;
        },
    );
    assert_invariant!(RiemannianHmc, RiemannianHmc::new(metric, 1.1, 1).unwrap());
}

/// The planted bug: it keeps the density and gradient from before the other block moved.
#[derive(Clone)]
struct NeverRefreshed(Nuts);

impl<T: mc_mcmc::GradientDensity> Kernel<Vec<f64>, T> for NeverRefreshed {
    fn step(
        &mut self,
        target: &mut T,
        state: &mut Vec<f64>,
        rng: &mut AnyRng<'_>,
    ) -> Result<Step, Error> {
        self.0.step(target, state, rng)
    }
}

#[test]
fn nuts_in_a_gibbs_scan_over_correlated_blocks() {
    const CORRELATION: f64 = 0.8;
    const REST: f64 = 0.6;
    let target = chained(3, CORRELATION);
    let exact = |rng: &mut AnyRng<'_>| {
        let mut x = vec![rng.sample(StandardNormal)];
        for z in normal_pair(rng) {
            x.push(CORRELATION * x[x.len() - 1] + REST * z);
        }
        x
    };
    macro_rules! scan_ks {
        ($kernel:expr) => {{
            let scan = Gibbs::systematic()
                .block(Block::coordinates([0, 2], $kernel))
                .block(Block::coordinates([1], $kernel));
            let ends = end_points(&scan, &density::from_target(&target), exact, 6, CHAINS);
            let errors =
                |x: &Vec<f64>| [1, 2].map(|axis| (x[axis] - CORRELATION * x[axis - 1]) / REST);
            worst_ks(&ends.iter().map(errors).collect::<Vec<_>>())
        }};
    }
    let nuts = || Nuts::new(0.5).unwrap();
    let (sound, planted) = (scan_ks!(nuts()), scan_ks!(NeverRefreshed(nuts())));
    assert!(
        sound < KS_LIMIT && planted > KS_LIMIT,
        "{sound} and, with the bug, {planted}"
    );
}
