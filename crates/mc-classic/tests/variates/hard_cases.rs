//! Inputs on which other libraries have hung, given NaN or drifted.

use mc_classic::Error;
use mc_classic::prelude::*;
use mc_testing::Stuck;

use crate::checks::{assert_frequency, assert_mean, both_ways, matches_law, rng};

const DRAWS: usize = 200_000;

#[test]
fn extreme_words_never_reach_the_logarithm_of_zero() -> Result<(), Error> {
    fn check(law: impl BulkDistribution<f64>) {
        for word in [0, u64::MAX] {
            let mut draws = [law.sample(&mut Stuck(word)); 41];
            law.fill(&mut Stuck(word), &mut draws[1..]);
            assert!(draws.iter().all(|x| x.is_finite()), "{draws:?}");
        }
    }
    check(StandardNormal);
    check(Exp1);
    check(mc_classic::samplers::BoxMuller);
    check(Gumbel::new(0.0, 1.0)?);
    check(Frechet::new(0.0, 1.0, 1.0)?);
    check(Weibull::new(1.0, 1.0)?);
    check(Pareto::new(1.0, 1.0)?);
    check(Logistic::new(0.0, 1.0)?);
    check(Cauchy::new(0.0, 1.0)?);
    Ok(())
}

#[test]
fn normals_from_a_31_bit_generator_are_normal() -> Result<(), Error> {
    let mut minstd = Lcg::minstd(1)?;
    let mut draws: Vec<f64> = StandardNormal
        .sample_iter(&mut minstd)
        .take(DRAWS)
        .collect();
    matches_law(&draws, &StandardNormal).unwrap();
    StandardNormal.fill(&mut minstd, &mut draws);
    matches_law(&draws, &StandardNormal).unwrap();
    Ok(())
}

#[test]
fn normals_fill_f32() -> Result<(), Error> {
    for draws in both_ways(&Normal::new(1.0f32, 2.0)?, DRAWS) {
        let wide: Vec<f64> = draws.into_iter().map(f64::from).collect();
        matches_law(&wide, &Normal::new(1.0, 2.0)?).unwrap();
    }
    assert!(Normal::new(0.0, f32::MAX).is_err());
    Ok(())
}

#[test]
fn tiny_shapes_keep_their_mass() -> Result<(), Error> {
    for draws in both_ways(&Beta::new(1e-4, 1e-4)?, DRAWS) {
        assert_frequency(&draws, |&x| x < 1e-50, 0.494_276_56);
        assert!(draws.iter().all(|x| (0.0..=1.0).contains(x)));
    }
    for draws in both_ways(&Dirichlet::new(&[1e-3; 5])?, 20_000) {
        assert!(
            draws
                .iter()
                .all(|shares| (shares.iter().sum::<f64>() - 1.0).abs() < 1e-15)
        );
    }
    for draws in both_ways(&LogGamma::new(1e-3, 1.0)?, DRAWS) {
        assert_mean(draws.into_iter(), -1000.5756, 1000.0);
    }
    Ok(())
}

#[test]
fn extreme_counts_have_their_means() -> Result<(), Error> {
    fn check(law: impl BulkDistribution<u64>, mean: f64, variance: f64) {
        for draws in both_ways(&law, DRAWS) {
            assert_mean(draws.iter().map(|&k| k as f64), mean, variance.sqrt());
        }
    }
    check(
        Binomial::new(16_000_000, 3.144_475_314_855_856_6e-10)?,
        0.005_031_16,
        0.005,
    );
    check(Binomial::new(1 << 61, 1e-18)?, 2.305_843, 2.3);
    check(Geometric::new(5e-17)?, 2e16, 4e32);
    for draws in both_ways(&Binomial::new(1 << 62, 0.5)?, DRAWS) {
        assert_frequency(&draws, |k| k % 2 == 1, 0.5);
    }
    for draws in both_ways(&Poisson::new(1e16)?, DRAWS) {
        let squares = draws
            .iter()
            .map(|&k| ((k as i64 - 10i64.pow(16)) as f64).powi(2));
        assert_mean(squares, 1e16, 2f64.sqrt() * 1e16);
    }
    Ok(())
}

#[test]
fn heavy_tails_stay_in_their_support() -> Result<(), Error> {
    for draws in both_ways(&InverseGaussian::new(1e8, 2.25)?, DRAWS) {
        assert!(draws.iter().all(|&x| x > 0.0));
    }
    let law = StudentT::new(0.01)?;
    let beyond = 2.0 * law.survival(f64::MAX);
    assert!((beyond - 8e-4).abs() < 1e-5);
    for draws in both_ways(&law, 5 * DRAWS) {
        assert!(draws.iter().all(|x| !x.is_nan()));
        assert_frequency(&draws, |x| x.is_infinite(), beyond);
    }
    Ok(())
}

#[test]
fn far_truncations_have_their_means() -> Result<(), Error> {
    for (low, high, mean) in [
        (10.0, 11.0, 10.098_068_374_933),
        (38.0, f64::INFINITY, 38.026_279_466_576),
    ] {
        let law = TruncatedNormal::new(0.0, 1.0, low, high)?;
        assert!((law.mean() - mean).abs() < 1e-12);
        for draws in both_ways(&law, DRAWS) {
            assert_mean(draws.into_iter(), mean, 1.0 / low);
        }
    }
    Ok(())
}

#[test]
fn refusals_name_the_parameter_the_rule_and_the_value() {
    fn message<T>(result: Result<T, Error>) -> String {
        result.err().expect("the input is refused").to_string()
    }
    let inf = f64::INFINITY;
    for (ours, expected) in [
        (
            message(Poisson::new(inf)),
            "lambda must be from 0 to 1.844e19, got inf",
        ),
        (
            message(Normal::new(f64::NAN, 1.0)),
            "mean must be finite, got NaN",
        ),
        (
            message(Normal::new(0.0, 1e308)),
            "std_dev must be small enough that draws do not overflow, got 1e308",
        ),
        (
            message(Gamma::new(-1.0, 1.0)),
            "shape must be finite and positive, got -1.0",
        ),
        (
            message(Gamma::new(1.0, inf)),
            "scale must be finite and positive, got inf",
        ),
        (message(Exp::new(0.0)), "lambda must be positive, got 0.0"),
        (
            message(Binomial::new(3, 1.5)),
            "p must be from 0 to 1, got 1.5",
        ),
        (
            message(Geometric::new(0.0)),
            "p must be large enough that draws do not overflow, got 0.0",
        ),
        (
            message(Zeta::new(1.01)),
            "s must be large enough that draws do not overflow, got 1.01",
        ),
        (
            message(Hypergeometric::new(5, 2, 6)),
            "sample_size must be from 0 to 5, got 6",
        ),
        (
            message(Triangular::new(0.0, 1.0, 2.0)),
            "mode must be from min to max, got 2.0",
        ),
        (
            message(TruncatedNormal::new(0.0, 1.0, 2.0, 2.0)),
            "(low, high) must be a range that ends above its start, got (2.0, 2.0)",
        ),
        (
            message(Dirichlet::new(&[1.0, 0.0])),
            "alpha[1] must be finite and positive, got 0.0",
        ),
        (
            message(WeightedAliasIndex::new(vec![1.0, f64::NAN])),
            "weights[1] must be finite and not negative, got NaN",
        ),
        (
            message(WeightedIndex::new([1, 2, -3])),
            "weights[2] must be finite and not negative, got -3.0",
        ),
        (
            message(Multinomial::new(1, &[0.0; 3])),
            "at least one weight must be positive, got 3 that are all 0",
        ),
    ] {
        assert_eq!(ours, expected);
    }
}

#[test]
fn weights_of_any_size_are_kept_and_zeros_never_drawn() -> Result<(), Error> {
    fn check(law: impl BulkDistribution<usize> + LogDensity<usize>, shares: &[f64]) {
        let mut both = both_ways(&law, 50_000);
        both[0].extend([0, u64::MAX].map(|word| law.sample(&mut Stuck(word))));
        for draws in both {
            assert!(draws.iter().all(|&index| shares[index] > 0.0));
            for (index, &share) in shares.iter().enumerate() {
                assert_frequency(&draws, |&draw| draw == index, share);
                assert!((law.log_density(index).exp() - share).abs() < 1e-12);
            }
        }
    }
    for (weights, shares) in [
        (vec![f64::MAX, f64::MAX], vec![0.5, 0.5]),
        (vec![5e-324, 0.0, 15e-324], vec![0.25, 0.0, 0.75]),
        (vec![0.0, 0.1, 0.7, 0.2, 0.0], vec![0.0, 0.1, 0.7, 0.2, 0.0]),
        (vec![3.0], vec![1.0]),
    ] {
        check(WeightedIndex::new(&weights)?, &shares);
        check(WeightedTreeIndex::new(&weights)?, &shares);
        check(WeightedAliasIndex::new(weights)?, &shares);
    }
    Ok(())
}

#[test]
fn changed_weights_leave_no_trace() -> Result<(), Error> {
    let mut tree = WeightedTreeIndex::new([1e-20, 3e-20])?;
    tree.push(f64::MAX)?;
    tree.push(f64::MAX)?;
    tree.update(2, 0.0)?;
    assert_eq!(tree.pop(), Some(f64::MAX));
    assert_frequency(&both_ways(&tree, 50_000)[0], |&index| index == 0, 0.25);
    assert!(tree.update(3, 1.0).is_err());
    assert!(
        WeightedTreeIndex::<f64>::default()
            .try_sample(&mut rng())
            .is_err()
    );

    let mut index = WeightedIndex::new([1u32, 2])?;
    assert!(index.update_weights(&[(0, &0), (1, &0)]).is_err());
    assert_eq!(index.weights().collect::<Vec<_>>(), [1, 2]);
    index.update_weights(&[(0, &5)])?;
    assert_eq!(index.total_weight(), 7);
    Ok(())
}
