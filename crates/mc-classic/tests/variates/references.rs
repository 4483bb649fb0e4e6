//! Densities, tails and quantiles against SciPy, and draws of the laws that have no CDF.

use std::collections::HashMap;

use mc_classic::prelude::*;

use crate::checks::{assert_close, assert_frequency, both_ways};

/// Rows of x, the log density, the CDF and the survival function.
fn rows(name: &str) -> Vec<[f64; 4]> {
    let tables: HashMap<String, Vec<[f64; 4]>> =
        serde_json::from_str(include_str!("../fixtures/distributions.json")).unwrap();
    tables[name].clone()
}

fn check_density<T: Copy>(name: &str, law: &dyn LogDensity<T>, value: fn(f64) -> T) {
    let rows = rows(name);
    let points: Vec<T> = rows.iter().map(|row| value(row[0])).collect();
    let mut sums = vec![1.0; points.len()];
    law.add_log_densities(&points, &mut sums);
    for ([x, expected, ..], sum) in rows.into_iter().zip(sums) {
        assert_close(law.log_density(value(x)), expected, 1e-11, (name, x));
        assert_close(sum - 1.0, expected, 1e-11, (name, x));
    }
}

fn check_floats(name: &str, law: impl LogDensity + Cdf + Quantile) {
    check_density(name, &law, |x| x);
    for [x, _, cdf, survival] in rows(name) {
        assert_close(law.cdf(x), cdf, 1e-10, (name, x));
        assert_close(law.survival(x), survival, 1e-10, (name, x));
        let (mut from_uniform, mut from_normal) = ([cdf], [StandardNormal.quantile(cdf)]);
        law.quantiles(&mut from_uniform);
        law.at_normal_scores(&mut from_normal);
        for ours in [
            law.quantile(cdf),
            law.upper_quantile(survival),
            from_uniform[0],
            from_normal[0],
        ] {
            assert_close(ours, x, 1e-10, name);
        }
    }
    let mut outside = [-0.1, 1.1, f64::NAN];
    law.quantiles(&mut outside);
    assert!(outside.iter().all(|x| x.is_nan()), "{name}");
    assert!(
        law.cdf(f64::NAN).is_nan() && law.log_density(f64::NAN).is_nan(),
        "{name}"
    );
}

fn check_counts(name: &str, law: impl LogDensity<u64> + Cdf<u64> + Quantile<u64>) {
    check_density(name, &law, |x| x as u64);
    for [x, _, cdf, survival] in rows(name) {
        assert_close(law.cdf(x as u64), cdf, 1e-10, (name, x));
        assert_close(law.survival(x as u64), survival, 1e-10, (name, x));
    }
}

#[test]
fn laws_of_floats_match_scipy() -> Result<(), mc_classic::Error> {
    check_floats("normal", Normal::new(1.0, -2.0)?);
    check_floats("log_normal", LogNormal::new(1.0, 0.7)?);
    check_floats("exp", Exp::new(4.0)?);
    check_floats("gamma", Gamma::new(2.5, 3.0)?);
    check_floats("large_gamma", Gamma::new(5000.0, 3.0)?);
    check_floats("log_gamma", LogGamma::new(0.3, 1.0)?);
    check_floats("chi_squared", ChiSquared::new(7.0)?);
    check_floats("beta", Beta::new(0.4, 3.0)?);
    check_floats("large_beta", Beta::new(3000.0, 500.0)?);
    check_floats("pert", Pert::new(1.0, 9.0).with_mode(3.0)?);
    check_floats("pert", Pert::new(1.0, 9.0).with_mean(11.0 / 3.0)?);
    check_floats("triangular", Triangular::new(1.0, 9.0, 3.0)?);
    check_floats("student_t", StudentT::new(3.5)?);
    check_floats("fisher_f", FisherF::new(3.0, 7.0)?);
    check_floats("cauchy", Cauchy::new(1.0, 2.0)?);
    check_floats("laplace", Laplace::new(1.0, 2.0)?);
    check_floats("logistic", Logistic::new(1.0, 2.0)?);
    check_floats("gumbel", Gumbel::new(1.0, 2.0)?);
    check_floats("frechet", Frechet::new(1.0, 2.0, 3.0)?);
    check_floats("weibull", Weibull::new(2.0, 3.0)?);
    check_floats("pareto", Pareto::new(2.0, 3.0)?);
    check_floats("inverse_gaussian", InverseGaussian::new(2.0, 3.0)?);
    check_floats(
        "truncated_normal",
        TruncatedNormal::new(1.0, 2.0, 0.0, 5.0)?,
    );
    check_floats("uniform", Uniform::new(1.0, 3.0)?);
    Ok(())
}

#[test]
fn laws_of_counts_match_scipy() -> Result<(), mc_classic::Error> {
    check_counts("poisson", Poisson::new(37.5)?);
    check_counts("binomial", Binomial::new(100, 0.7)?);
    check_counts("negative_binomial", NegativeBinomial::new(2.5, 0.1)?);
    check_counts("geometric", Geometric::new(0.05)?);
    check_counts("zipf", Zipf::new(1000.0, 0.8)?);
    check_counts("zeta", Zeta::new(2.5)?);
    Ok(())
}

#[test]
fn laws_without_a_cdf_match_scipy() -> Result<(), mc_classic::Error> {
    fn check<T: Copy + Default + PartialOrd>(
        name: &str,
        law: impl BulkDistribution<T> + LogDensity<T>,
        value: fn(f64) -> T,
    ) {
        check_density(name, &law, value);
        for draws in both_ways(&law, 200_000) {
            for [x, _, cdf, _] in rows(name) {
                assert_frequency(&draws, |&draw| draw <= value(x), cdf);
            }
        }
    }
    check("skew_normal", SkewNormal::new(1.0, 2.0, -3.0)?, |x| x);
    check(
        "normal_inverse_gaussian",
        NormalInverseGaussian::new(2.0, 1.0)?,
        |x| x,
    );
    check(
        "hypergeometric",
        Hypergeometric::new(1000, 700, 600)?,
        |x| x as u64,
    );
    Ok(())
}

#[test]
fn truncated_normal_moments_match_mpmath() {
    for row @ [low, high, log_mass, mean, variance] in crate::special::table("truncated_normal") {
        let law = TruncatedNormal::new(0.0, 1.0, low, high).unwrap();
        assert_close(law.log_mass(), log_mass, 1e-12, row);
        assert_close(law.mean(), mean, 1e-12, row);
        assert_close(law.variance(), variance, 1e-10, row);
    }
}

#[test]
fn uniform_integers_and_coins_have_exact_tails() -> Result<(), mc_classic::Error> {
    let die = Uniform::new_inclusive(1u8, 6)?;
    for face in 1..=6 {
        assert_eq!(die.cdf(face), f64::from(face) / 6.0);
        assert_eq!(die.quantile(die.cdf(face)), face);
        assert_eq!(die.upper_quantile(die.survival(face)), face);
    }
    assert_eq!(
        (die.log_density(7), die.log_density(6)),
        (f64::NEG_INFINITY, -(6f64.ln()))
    );

    let coin = Bernoulli::from_ratio(1, 4)?;
    assert_eq!(
        (coin.cdf(false), coin.quantile(0.75), coin.quantile(0.76)),
        (0.75, false, true)
    );
    assert_eq!(
        (coin.upper_quantile(0.25), coin.upper_quantile(0.24)),
        (false, true)
    );
    for p in [0.0, 1e-3, 0.25, 1.0] {
        for flips in both_ways(&Bernoulli::new(p)?, 100_000) {
            assert_frequency(&flips, |&flip| flip, p);
        }
    }
    Ok(())
}

#[test]
fn code_written_for_rand_distr_keeps_its_meaning() -> Result<(), Box<dyn std::error::Error>> {
    struct Model {
        rate: Gamma<f64>,
        choice: weighted::WeightedAliasIndex<u32>,
    }
    let model = Model {
        rate: Gamma::<f64>::new(2.0, 5.0)?,
        choice: weighted::WeightedAliasIndex::new([0, 3].into_iter().collect())?,
    };
    let mut rng = crate::checks::rng();
    let arrivals: Poisson<f64> = Poisson::new(rng.sample(model.rate))?;
    assert!(arrivals.sample_iter(&mut rng).take(10).sum::<u64>() > 0);
    assert_eq!(model.choice.sample(&mut rng), 1);
    let (dirichlet, mut shares): (multi::Dirichlet<f64>, _) =
        (Dirichlet::new(&[1.0, 2.0])?, [0.0; 2]);
    dirichlet.sample_to_slice(&mut rng, &mut shares);
    assert!(shares[0] > 0.0);
    assert_eq!(Normal::from_mean_cv(10.0, 0.5)?.from_zscore(2.0), 20.0);
    let log_normal = LogNormal::from_mean_cv(2.0, 3f64.sqrt())?;
    assert_close(log_normal.from_zscore(0.0), 1.0, 1e-15, "the median");
    Ok(())
}
