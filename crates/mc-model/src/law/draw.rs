//! One draw from a law of `mc-classic`, between two bounds.

use mc_classic::distr::{Cdf, Distribution, Normal, Open01, Quantile, StandardNormal};
use mc_rng::SimdRng;
use num_traits::AsPrimitive;

/// Each method gives `None` if the law's arguments were refused or it has no mass in the bounds.
pub struct Draw<'a> {
    pub rng: &'a mut SimdRng,
    pub bounds: [f64; 2],
}

impl Draw<'_> {
    /// A draw of `location` + `scale` × `law`.
    pub fn shifted<D: Distribution<f64> + Cdf + Quantile, E>(
        self,
        law: Result<D, E>,
        location: f64,
        scale: f64,
    ) -> Option<f64> {
        let bounds = self.bounds.map(|bound| (bound - location) / scale);
        let standard = Draw { bounds, ..self }.real(law).filter(|_| scale > 0.0)?;
        Some(location + scale * standard)
    }

    /// The commonest draw, which checks its arguments only if the result is amiss.
    #[inline]
    pub fn normal(self, mean: f64, std_dev: f64) -> Option<f64> {
        let ([lower, upper], z): (_, f64) = (self.bounds, StandardNormal.sample(self.rng));
        // A half normal need not reject its other half.
        let plain = mean + std_dev * if lower == mean { z.abs() } else { z };
        if std_dev >= 0.0 && (lower..=upper).contains(&plain) {
            return Some(plain);
        }
        let law = Normal::new(mean, std_dev).ok().filter(|_| std_dev >= 0.0)?;
        self.again(&law, Some(lower), upper)
    }

    /// A draw of 1/`law`, for a positive law.
    pub fn reciprocal<D: Distribution<f64> + Cdf + Quantile, E>(
        self,
        law: Result<D, E>,
    ) -> Option<f64> {
        let [upper, lower] = self.bounds.map(|bound| 1.0 / bound.max(0.0));
        Draw {
            bounds: [lower, upper],
            ..self
        }
        .real(law)
        .map(f64::recip)
    }

    #[inline]
    pub fn real<D: Distribution<f64> + Cdf + Quantile, E>(self, law: Result<D, E>) -> Option<f64> {
        let [lower, upper] = self.bounds;
        self.within(&law.ok()?, Some(lower), upper)
    }

    pub fn count<D: Distribution<u64> + Cdf<u64> + Quantile<u64>, E>(
        self,
        law: Result<D, E>,
    ) -> Option<f64> {
        let [lower, upper] = self.bounds.map(|bound| bound as u64);
        self.within(&law.ok()?, lower.checked_sub(1), upper)
    }

    /// A plain draw if it is in bounds, as it mostly is; that is after `before` and up to `last`.
    #[inline]
    fn within<T: AsPrimitive<f64>>(
        self,
        law: &(impl Distribution<T> + Cdf<T> + Quantile<T>),
        before: Option<T>,
        last: T,
    ) -> Option<f64> {
        let plain = law.sample(self.rng).as_();
        if (self.bounds[0]..=self.bounds[1]).contains(&plain) {
            return Some(plain);
        }
        self.again(law, before, last)
    }

    /// A few more tries, then inversion in the smaller tail.
    #[inline(never)]
    fn again<T: AsPrimitive<f64>>(
        self,
        law: &(impl Distribution<T> + Cdf<T> + Quantile<T>),
        before: Option<T>,
        last: T,
    ) -> Option<f64> {
        const TRIES: usize = 3;
        let [lower, upper] = self.bounds;
        if let Some(plain) = (0..TRIES)
            .map(|_| law.sample(self.rng).as_())
            .find(|x| (lower..=upper).contains(x))
        {
            return Some(plain);
        }
        let uniform: f64 = Open01.sample(self.rng);
        let between = |low: f64, high: f64| (low < high).then_some(low + uniform * (high - low));
        let drawn =
            match before.map_or((0.0, 1.0), |before| (law.cdf(before), law.survival(before))) {
                (_, above @ ..0.5) => law.upper_quantile(between(law.survival(last), above)?),
                (below, _) => law.quantile(between(below, law.cdf(last))?),
            };
        Some(drawn.as_().max(lower).min(upper))
    }
}
