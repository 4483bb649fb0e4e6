//! One seed, one answer: pinned, at every SIMD level, and on any number of threads.

use mc_classic::Error;
use mc_classic::prelude::*;
use mc_classic::samplers::{BoxMuller, NumericalInversion};
use mc_classic::simd::{at_each_level, exp};

use crate::checks::both_ways;
use crate::rejection::narrower_normal;

/// A hash of draws by `sample` and by `fill`, which must be the same at every level.
fn digest<T: Copy + Default>(law: impl BulkDistribution<T>, bits: fn(T) -> u64) -> u32 {
    let digests = at_each_level(|| {
        let mix = |hash: u64, draw: T| {
            (hash ^ bits(draw))
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .rotate_left(29)
        };
        both_ways(&law, 3000).concat().into_iter().fold(0, mix) as u32
    });
    assert!(
        digests.iter().all(|&digest| digest == digests[0]),
        "{digests:?}"
    );
    digests[0]
}

#[test]
fn seeded_draws_are_pinned() -> Result<(), Error> {
    let (float, count) = (f64::to_bits, |k: u64| k);
    let digests = [
        digest(Normal::new(1.0, 2.0)?, float),
        digest(Exp::new(3.0)?, float),
        digest(Gamma::new(0.4, 2.0)?, float),
        digest(Gamma::new(7.0, 2.0)?, float),
        digest(Beta::new(0.4, 2.0)?, float),
        digest(StudentT::new(3.0)?, float),
        digest(Weibull::new(1.0, 2.0)?, float),
        digest(InverseGaussian::new(1.0, 2.0)?, float),
        digest(Triangular::new(0.0, 3.0, 1.0)?, float),
        digest(TruncatedNormal::new(0.0, 1.0, 2.0, 9.0)?, float),
        digest(BoxMuller, float),
        digest(NumericalInversion::new(|x| exp(-x * x), -3.0, 3.0)?, float),
        digest(Poisson::new(2.0)?, count),
        digest(Poisson::new(1e4)?, count),
        digest(Binomial::new(100, 0.7)?, count),
        digest(Geometric::new(0.1)?, count),
        digest(WeightedAliasIndex::new(vec![1, 2, 3])?, |index| {
            index as u64
        }),
    ];
    assert_eq!(
        digests,
        [
            2003889002, 2328707140, 1071917591, 3386390233, 1144468788, 2779929211, 3418925233,
            1892208485, 3411510082, 2006121028, 3288819700, 4143915807, 2189975444, 113050451,
            1857313903, 2693374645, 2161061764
        ]
    );
    Ok(())
}

#[test]
fn rejection_ignores_threads_and_levels_and_extends_its_draws() -> Result<(), Error> {
    let run = |draws, threads| {
        narrower_normal(0.7, 4)
            .draws(draws)
            .seed(3)
            .threads(threads)
            .run()
            .unwrap()
    };
    let first = run(5000, 1);
    assert!([2, 7].iter().all(|&threads| run(5000, threads) == first));
    assert!(
        at_each_level(|| run(5000, 2))
            .iter()
            .all(|draws| *draws == first)
    );
    assert_eq!(run(10, 2).points().row(9), first.points().row(9));
    Ok(())
}
