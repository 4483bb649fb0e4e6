//! Each kernel keeps exact draws exact, and the same check catches a planted bug.

use mc_mcmc::classic::special::normal_cdf;
use mc_mcmc::prelude::*;

use crate::normal;
use crate::support::{KS_LIMIT, end_points, ks};

const CHAINS: usize = 20_000;

/// Whether three steps leave a curved, correlated pair as it was: x₀ and x₁ − x₀ − x₀²/2 are
/// independent standard normals.
fn keeps_banana<T: Clone>(kernel: &(impl Kernel<Vec<f64>, T> + Clone), target: &T) -> bool {
    let exact = |rng: &mut AnyRng<'_>| {
        let x = normal(rng);
        vec![x, bend(x) + normal(rng)]
    };
    let points = end_points(kernel, target, exact, 3, CHAINS);
    let standard = |x: &Vec<f64>| [x[0], x[1] - bend(x[0])];
    let distances = [
        ks(points.iter().map(|x| standard(x)[0]), normal_cdf),
        ks(points.iter().map(|x| standard(x)[1]), normal_cdf),
        ks(
            points.iter().map(|x| -crate::standard_normal(&standard(x))),
            |energy| 1.0 - (-energy).exp(),
        ),
    ];
    distances.iter().all(|&distance| distance < KS_LIMIT)
}

fn bend(x: f64) -> f64 {
    x + x * x / 2.0
}

fn banana(x: &[f64]) -> f64 {
    crate::standard_normal(&[x[0], x[1] - bend(x[0])])
}

/// A planted bug: the kernel never hears that another block has moved.
#[derive(Clone)]
struct Deaf<K>(K);

impl<T, K: Kernel<Vec<f64>, T>> Kernel<Vec<f64>, T> for Deaf<K> {
    fn step(
        &mut self,
        target: &mut T,
        x: &mut Vec<f64>,
        rng: &mut AnyRng<'_>,
    ) -> Result<Step, Error> {
        self.0.step(target, x, rng)
    }
}

fn check_tuned_kernel<K>(kernel: K)
where
    K: Clone + Send + Kernel<Vec<f64>, Power>,
{
    let fit = Driver::new(kernel, Power(1.0), vec![vec![0.0; 2]; 4])
        .draws(0)
        .run()
        .unwrap();
    assert!(keeps_banana(fit.tuned(), &Power(1.0)));
    assert!(
        !keeps_banana(fit.tuned(), &Power(1.2)),
        "a wrong log ratio went unseen"
    );
}

/// The banana to a power.
#[derive(Clone)]
struct Power(f64);

impl Density<Vec<f64>> for Power {
    fn log_density(&mut self, x: &Vec<f64>) -> Result<f64, Failure> {
        Ok(self.0 * banana(x))
    }
}

#[test]
fn random_walk() {
    check_tuned_kernel(RandomWalk::adaptive());
}

#[test]
fn slice() {
    check_tuned_kernel(Slice::adaptive());
    // So narrow an interval runs into the limit on stepping out.
    assert!(keeps_banana(&Slice::new(0.03).unwrap(), &Power(1.0)));
}

#[test]
fn adaptive_mixture() {
    check_tuned_kernel(AdaptiveMixture::new());
    assert!(keeps_banana(&AdaptiveMixture::new(), &Power(1.0)));
}

/// Whether ten steps leave an exponential law as it was.
fn keeps_exponential<T: Clone>(kernel: &(impl Kernel<Vec<f64>, T> + Clone), target: &T) -> bool {
    let points = end_points(kernel, target, |rng| vec![rng.sample(Exp1)], 10, CHAINS);
    ks(points.iter().map(|x| x[0]), |x| 1.0 - (-x).exp()) < KS_LIMIT
}

#[test]
fn metropolis_hastings_under_each_rule() {
    let target = density::from_fn(|x: &[f64]| -x[0]);
    let own = Acceptance::from_fn(|_, _, log_ratio: f64| (log_ratio / 2.0 - log_ratio.abs()).exp());
    for rule in [Acceptance::Metropolis, Acceptance::Barker, own] {
        for has_correction in [true, false] {
            let kernel = Metropolis::hastings(move |x: &Vec<f64>, y, rng| {
                let log_factor = normal(rng);
                y[0] = x[0] * log_factor.exp();
                if has_correction { log_factor } else { 0.0 }
            });
            assert_eq!(
                keeps_exponential(&kernel.with_acceptance(rule.clone()), &target),
                has_correction
            );
        }
    }
}

#[test]
fn moves_in_place_singly_and_in_sweeps() {
    for (rule, moves) in [
        (Acceptance::Metropolis, 1),
        (Acceptance::Metropolis, 16),
        (Acceptance::Lazy, 16),
        (Acceptance::Barker, 16),
    ] {
        for power in [1.0, 1.2] {
            let kernel = InPlace::sweep(0..moves, move |x: &mut Vec<f64>, _, rng, trial| {
                let shift = normal(rng);
                if x[0] + shift > 0.0 && trial.accepts(-power * shift) {
                    x[0] += shift;
                }
            });
            assert_eq!(
                keeps_exponential(&kernel.with_acceptance(rule.clone()), &()),
                power == 1.0
            );
        }
    }
}

#[test]
fn bounds_of_each_kind() {
    // Uniform on (2, 5), and exponential above 1 and below −1.
    let bounds = [(2.0, 5.0), (1.0, f64::INFINITY), (f64::NEG_INFINITY, -1.0)];
    let kernel = Block::bounded(bounds, Slice::adaptive());
    let exact = |rng: &mut AnyRng<'_>| {
        vec![
            2.0 + 3.0 * rng.sample::<f64, _>(Open01),
            1.0 + rng.sample::<f64, _>(Exp1),
            -1.0 - rng.sample::<f64, _>(Exp1),
        ]
    };
    for jacobian_dropped in [0.0, 0.2] {
        let target = density::from_fn(|x: &[f64]| {
            let log_jacobian = ((x[0] - 2.0) * (5.0 - x[0]) * (x[1] - 1.0) * (-1.0 - x[2])).ln();
            x[2] - x[1] - jacobian_dropped * log_jacobian
        });
        let points = end_points(&kernel, &target, exact, 2, CHAINS);
        let distances = [
            ks(points.iter().map(|x| x[0]), |x| (x - 2.0) / 3.0),
            ks(points.iter().map(|x| x[1]), |x| 1.0 - (1.0 - x).exp()),
            ks(points.iter().map(|x| x[2]), |x| (x + 1.0).exp()),
        ];
        assert_eq!(
            distances.map(|distance| distance < KS_LIMIT),
            [jacobian_dropped == 0.0; 3]
        );
    }
}

#[test]
fn scans_of_every_kind_of_block() {
    let target = Power(1.0);
    let conditional = Update::from_fn(|x: &mut Vec<f64>, rng| x[1] = bend(x[0]) + normal(rng));
    let metropolis = Metropolis::new(|_: &Vec<f64>, y, rng| y[0] += normal(rng));
    let slice = Block::coordinates([0], Slice::adaptive());
    let mixture = Block::coordinates([1], AdaptiveMixture::new());
    let field = Block::field(
        |x: &Vec<f64>| &x[..1],
        |x| &mut x[..1],
        |x, first| banana(&[first[0], x[1]]),
        RandomWalk::adaptive(),
    );

    assert!(keeps_banana(
        &Gibbs::systematic()
            .block(conditional.clone())
            .block(metropolis.clone()),
        &target
    ));
    assert!(keeps_banana(
        &Gibbs::systematic()
            .block(slice.clone())
            .block(mixture.clone())
            .block(field),
        &target
    ));
    let weighted = Gibbs::weighted([1.0, 2.0, 3.0]).unwrap();
    assert!(keeps_banana(
        &weighted
            .block(metropolis.clone())
            .block(mixture)
            .block(slice),
        &target
    ));

    assert!(!keeps_banana(
        &Gibbs::systematic()
            .block(conditional)
            .block(Deaf(metropolis)),
        &target
    ));
    let both_from_old_values = Update::from_fn(|x: &mut Vec<f64>, rng| {
        (x[0], x[1]) = (normal(rng), bend(x[0]) + normal(rng))
    });
    assert!(!keeps_banana(&both_from_old_values, &target));
}
