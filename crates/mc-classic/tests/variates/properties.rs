//! Identities that hold for any parameters.

use mc_classic::distr::weighted::{AliasColumn, build_alias, pick_alias};
use mc_classic::prelude::*;
use mc_classic::samplers::CdfInversion;
use mc_classic::special::{beta_cdf, gamma_cdf, gamma_survival};
use quickcheck::{Gen, QuickCheck, Testable};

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
