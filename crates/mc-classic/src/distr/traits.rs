//! What a distribution can tell besides its draws.

use num_traits::AsPrimitive;

use crate::special::normal_survival;

/// A normalised density, or for counts a probability mass function, on the log scale.
pub trait LogDensity<T = f64> {
    /// The log density at `x`: −∞ outside the support, and +∞ where a law of floats has all its
    /// mass at `x`.
    fn log_density(&self, x: T) -> f64;

    /// Adds the log density at each of `points` to the matching element of `sums`.
    ///
    /// It agrees with [`log_density`](Self::log_density) to rounding, not bit for bit.
    ///
    /// # Panics
    ///
    /// If the lengths differ.
    fn add_log_densities(&self, points: &[T], sums: &mut [f64])
    where
        T: Copy,
    {
        add_each(points, sums, |x| self.log_density(x));
    }
}

pub(crate) fn assert_a_sum_each<T>(points: &[T], sums: &[f64]) {
    assert_eq!(points.len(), sums.len(), "each point needs one sum");
}

pub(crate) fn add_each<T: Copy>(points: &[T], sums: &mut [f64], term: impl Fn(T) -> f64) {
    assert_a_sum_each(points, sums);
    for (sum, &x) in sums.iter_mut().zip(points) {
        *sum += term(x);
    }
}

/// The two tails of a law on the line.
pub trait Cdf<T = f64> {
    /// P(X ≤ x).
    fn cdf(&self, x: T) -> f64;

    /// P(X > x), with all its digits where 1 − `cdf` would have none.
    fn survival(&self, x: T) -> f64;
}

/// The inverse of a CDF.
///
/// The probabilities 0 and 1 give the ends of the support. One outside \[0, 1\] gives NaN, or for
/// counts the nearer end.
pub trait Quantile<T = f64> {
    /// The least x with P(X ≤ x) ≥ `p`.
    fn quantile(&self, p: f64) -> T;

    /// The least x with P(X > x) ≤ `q`. It reaches tails too small for 1 − q to hold.
    fn upper_quantile(&self, q: f64) -> T;

    /// Replaces each probability by its quantile, which turns uniforms into draws.
    fn quantiles(&self, probabilities: &mut [f64])
    where
        T: AsPrimitive<f64>,
    {
        for p in probabilities {
            *p = self.quantile(*p).as_();
        }
    }

    /// Replaces each standard normal score z by the quantile at Φ(z). Both tails keep their
    /// digits.
    fn at_normal_scores(&self, scores: &mut [f64])
    where
        T: AsPrimitive<f64>,
    {
        for z in scores {
            *z = at_normal_score(self, *z).as_();
        }
    }
}

pub(crate) fn at_normal_score<T>(law: &(impl Quantile<T> + ?Sized), z: f64) -> T {
    let tail = normal_survival(z.abs()).max(f64::MIN_POSITIVE);
    if z < 0.0 {
        law.quantile(tail)
    } else {
        law.upper_quantile(tail)
    }
}

impl<T, D: LogDensity<T> + ?Sized> LogDensity<T> for &D {
    fn log_density(&self, x: T) -> f64 {
        (**self).log_density(x)
    }

    fn add_log_densities(&self, points: &[T], sums: &mut [f64])
    where
        T: Copy,
    {
        (**self).add_log_densities(points, sums);
    }
}

impl<T, D: Cdf<T> + ?Sized> Cdf<T> for &D {
    fn cdf(&self, x: T) -> f64 {
        (**self).cdf(x)
    }

    fn survival(&self, x: T) -> f64 {
        (**self).survival(x)
    }
}

impl<T, D: Quantile<T> + ?Sized> Quantile<T> for &D {
    fn quantile(&self, p: f64) -> T {
        (**self).quantile(p)
    }

    fn upper_quantile(&self, q: f64) -> T {
        (**self).upper_quantile(q)
    }

    fn quantiles(&self, probabilities: &mut [f64])
    where
        T: AsPrimitive<f64>,
    {
        (**self).quantiles(probabilities);
    }

    fn at_normal_scores(&self, scores: &mut [f64])
    where
        T: AsPrimitive<f64>,
    {
        (**self).at_normal_scores(scores);
    }
}
