//! Identities that hold for any parameters.

use std::fmt::Debug;

use mc_classic::Error;
use mc_classic::distr::weighted::{AliasColumn, build_alias, pick_alias};
use mc_classic::prelude::*;
use mc_classic::samplers::*;
use mc_classic::special::{beta_cdf, gamma_cdf, gamma_survival};
use quickcheck::{Gen, QuickCheck, Testable};

use crate::checks::rng;

fn check(property: impl Testable) {
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(60, 1))
        .tests(300)
        .quickcheck(property);
}

/// A value in (0, 1) from any word.
fn unit(word: u32) -> f64 {
    (f64::from(word) + 0.5) / 2f64.powi(32)
}

/// A value from 10⁻³ to 10⁵.
fn size(word: u32) -> f64 {
    10f64.powf(8.0 * unit(word) - 3.0)
}

#[test]
fn incomplete_functions_obey_their_recurrences() {
    check(
        (|a, b, p| {
            let (a, b) = (size(a), size(b));
            let x = Gamma::new(a, 1.0).unwrap().quantile(unit(p));
            let step = Gamma::new(a + 1.0, 1.0).unwrap().log_density(x).exp();
            let y = Beta::new(a, b).unwrap().quantile(unit(p));
            let mixed = (a * beta_cdf(y, a + 1.0, b) + b * beta_cdf(y, a, b + 1.0)) / (a + b);
            (gamma_cdf(x, a) + gamma_survival(x, a + 1.0) - step - 1.0).abs() < 1e-10
                && (mixed - beta_cdf(y, a, b)).abs() < 1e-10
        }) as fn(u32, u32, u32) -> bool,
    );
}

#[test]
fn a_count_is_the_quantile_of_its_own_cdf() {
    fn holds(law: impl Cdf<u64> + Quantile<u64>, p: f64) -> bool {
        let k = law.quantile(p);
        law.cdf(k) == 1.0
            || (law.quantile(law.cdf(k)) == k && law.upper_quantile(law.survival(k)) <= k)
    }
    check(
        (|mean, n: u16, chance, p| {
            holds(Poisson::new(size(mean)).unwrap(), unit(p))
                && holds(Binomial::new(n.into(), unit(chance)).unwrap(), unit(p))
                && holds(
                    NegativeBinomial::new(size(mean), unit(chance)).unwrap(),
                    unit(p),
                )
        }) as fn(u32, u16, u32, u32) -> bool,
    );
}

#[test]
fn the_inverse_of_a_cdf_is_at_most_x_just_when_u_is_at_most_the_cdf() {
    check(
        (|mut atoms: Vec<i16>, u, x: i16| {
            atoms.push(x / 2);
            let cdf = |x: f64| {
                atoms.iter().filter(|&&atom| f64::from(atom) <= x).count() as f64
                    / atoms.len() as f64
            };
            let inverse = CdfInversion::new(cdf, f64::NEG_INFINITY, f64::INFINITY)
                .unwrap()
                .quantile(unit(u));
            atoms.contains(&(inverse as i16)) && (inverse <= x.into()) == (unit(u) <= cdf(x.into()))
        }) as fn(Vec<i16>, u32, i16) -> bool,
    );
}

#[test]
fn an_alias_table_holds_each_weight_to_rounding() {
    check(
        (|words: Vec<u32>| {
            let weights: Vec<f64> = words
                .iter()
                .map(|&word| size(word) * f64::from(word % 3))
                .chain([1.0])
                .collect();
            let mut columns = vec![AliasColumn::default(); weights.len()];
            build_alias(&weights, &mut columns, &mut Vec::new());
            // Within a column the words pick its own index and then its alias; find where they switch.
            let (n, mut shares) = (weights.len() as u128, vec![0u128; weights.len()]);
            for column in 0..n {
                let [first, end] = [column, column + 1].map(|edge| (edge << 64).div_ceil(n));
                let (mut low, mut high) = (first, end);
                while low < high {
                    let middle = low.midpoint(high);
                    match pick_alias(&columns, middle as u64) as u128 == column {
                        true => low = middle + 1,
                        false => high = middle,
                    }
                }
                shares[column as usize] += low - first;
                shares[pick_alias(&columns, (end - 1) as u64)] += end - low;
            }
            let total: f64 = weights.iter().sum();
            weights.iter().zip(shares).all(|(weight, share)| {
                let exact = weight / total;
                (share as f64 / 2f64.powi(64) - exact).abs() <= 1e-14 * exact + 1e-17 * exact.ceil()
            })
        }) as fn(Vec<u32>) -> bool,
    );
}

/// Values that constructors meet by mistake, and a few ordinary ones.
const AWKWARD: [f64; 13] = [
    f64::NAN,
    f64::NEG_INFINITY,
    f64::MIN,
    -1.0,
    -0.0,
    0.0,
    5e-324,
    1e-300,
    0.5,
    1.0,
    3.0,
    f64::MAX,
    f64::INFINITY,
];

fn awkward_triples() -> impl Iterator<Item = [f64; 3]> {
    AWKWARD.into_iter().flat_map(|a| {
        AWKWARD
            .into_iter()
            .flat_map(move |b| AWKWARD.map(|c| [a, b, c]))
    })
}

/// An accepted law draws no NaN, and gives none for the density of its draws or for its median.
#[track_caller]
fn is_sound<T: Copy + Default + PartialEq + Debug, D>(law: Result<D, Error>, median: fn(&D) -> T)
where
    D: BulkDistribution<T> + LogDensity<T> + Debug,
{
    let Ok(law) = law else { return };
    let mut draws = [law.sample(&mut rng()); 26];
    law.fill(&mut rng(), &mut draws[2..]);
    draws[1] = median(&law);
    let copy = draws;
    assert!(
        draws == copy && draws[..3].iter().all(|&x| !law.log_density(x).is_nan()),
        "{law:?}: {draws:?}"
    );
}

#[test]
fn distributions_refuse_awkward_parameters_or_give_numbers() {
    macro_rules! with_quantiles {
        ($($law:expr),* $(,)?) => { $(is_sound($law, |law| law.quantile(0.5));)* };
    }
    for [a, b, c] in awkward_triples() {
        let [n, m, k] = [a, b, c].map(|size| size as u64);
        with_quantiles!(
            Frechet::new(a, b, c),
            Triangular::new(a, b, c),
            Pert::new(a, b).with_mode(c),
            Pert::new(0.0, a).with_shape(b).with_mean(c),
            TruncatedNormal::new(a, 1.0, b, c),
            TruncatedNormal::new(0.5, a, b, c),
        );
        is_sound(SkewNormal::new(a, b, c), |_| 0.0);
        is_sound(Hypergeometric::new(n, m, k), |_| 0);
        is_sound(WeightedAliasIndex::new(vec![a, b, c]), |_| 0);
        is_sound(WeightedIndex::new([a, b, c]), |_| 0);
        if let Ok(law) = Dirichlet::new(&[a, b, c]) {
            let shares = law.sample(&mut rng());
            assert!(
                (shares.iter().sum::<f64>() - 1.0).abs() < 1e-15
                    && !law.log_density(&shares).is_nan(),
                "{law:?}"
            );
        }
        if let Ok(law) = Multinomial::new(n, &[b, c]) {
            assert!(
                law.log_density(&law.sample(&mut rng())) > f64::MIN,
                "{law:?}"
            );
        }
        if c != 1.0 {
            continue;
        }
        with_quantiles!(
            Normal::new(a, b),
            Normal::from_mean_cv(a, b),
            LogNormal::new(a, b),
            LogNormal::from_mean_cv(a, b),
            Gamma::new(a, b),
            LogGamma::new(a, b),
            Beta::new(a, b),
            FisherF::new(a, b),
            Cauchy::new(a, b),
            Laplace::new(a, b),
            Logistic::new(a, b),
            Gumbel::new(a, b),
            Weibull::new(a, b),
            Pareto::new(a, b),
            InverseGaussian::new(a, b),
            Exp::new(a),
            ChiSquared::new(a),
            StudentT::new(a),
            Poisson::new(a),
            Binomial::new(n, b),
            NegativeBinomial::new(a, b),
            Geometric::new(a),
            Zipf::new(a, b),
            Zeta::new(a),
            Bernoulli::new(a),
            Bernoulli::from_ratio(a as u32, b as u32),
        );
        is_sound(NormalInverseGaussian::new(a, b), |_| 0.0);
    }
    assert!(Dirichlet::new(&[]).is_err() && Multinomial::new(1, &[]).is_err());
    assert!(WeightedAliasIndex::<f64>::new(Vec::new()).is_err());
    assert!(
        [0, usize::MAX]
            .iter()
            .all(|&size| Ball::new(size).is_err() && Sphere::new(size).is_err())
    );
}

#[test]
fn samplers_refuse_awkward_ranges_or_stay_inside_them() {
    for [low, high, value] in awkward_triples() {
        let check = |x: f64| assert!(low <= x && x <= high, "{x} for {:?}", [low, high, value]);
        let mut rng = rng();
        let tent = |x: f64| -(x - 0.7).abs();
        let _ = AdaptiveRejection::new(tent, low, high, value)
            .and_then(|mut law| law.sample(&mut rng))
            .map(check);
        let _ = TableInversion::interpolated(&[low, high], &[value, 1.0])
            .map(|law| check(law.sample(&mut rng)));
        let _ = CdfInversion::new(|x| f64::from(x >= value), low, high)
            .map(|law| check(law.sample(&mut rng)));
        if let Ok(law) = TableInversion::discrete(&[low, high], &[value, 1.0]) {
            assert!([low, high].contains(&law.sample(&mut rng)));
        }
        if value == 1.0 {
            let _ = NumericalInversion::new(|_| value, low, high)
                .map(|law| check(law.sample(&mut rng)));
            let law = Independent::new(Open01, high as usize);
            let _ = rejection_sample(law, |_| 0.0, low)
                .draws(1)
                .max_proposals(9)
                .run();
        }
    }
}

#[test]
fn quantiles_of_counts_are_the_same_in_bulk_as_singly() -> Result<(), Error> {
    let laws: [&dyn Quantile<u64>; 7] = [
        &Binomial::new(1, 0.05)?,
        &Binomial::new(40, 0.9)?,
        &Binomial::new(7, 1.0)?,
        &Poisson::new(30.0)?,
        &NegativeBinomial::new(2.5, 0.4)?,
        &Geometric::new(0.3)?,
        &Poisson::new(1e9)?,
    ];
    let (mut rng, mut uniforms, mut scores) = (SimdRng::seed_from_u64(1), [0.0; 2000], [0.0; 2000]);
    Open01.fill(&mut rng, &mut uniforms);
    Normal::new(0.0, 3.0)?.fill(&mut rng, &mut scores);
    for law in laws {
        let mut bulk = uniforms;
        law.quantiles(&mut bulk);
        assert_eq!(bulk, uniforms.map(|p| law.quantile(p) as f64));
        let (mut bulk, mut singly) = (scores, scores);
        law.at_normal_scores(&mut bulk);
        singly.chunks_mut(1).for_each(|z| law.at_normal_scores(z));
        assert_eq!(bulk, singly);
    }
    Ok(())
}
