//! Densities, CDFs and quantiles of the uniform laws.

use core::f64::consts::LN_2;

use mc_simd::ln;

use super::derive::{cdf_and_quantile, same_law};
use super::traits::add_each;
use super::{LogDensity, Open01, OpenClosed01, StandardUniform, Uniform, formula};
use crate::special::tails::Tails;

/// The uniform law on a closed interval, whose width may overflow.
struct Interval {
    low: f64,
    high: f64,
}

impl Interval {
    const UNIT: Self = Self {
        low: 0.0,
        high: 1.0,
    };

    /// 1, or ½ where lengths must be halved to stay finite.
    fn shrink(&self) -> f64 {
        if (self.high - self.low).is_finite() {
            1.0
        } else {
            0.5
        }
    }

    fn length(&self, from: f64, to: f64) -> f64 {
        to * self.shrink() - from * self.shrink()
    }

    fn tails(&self, x: f64) -> Tails {
        if x < self.low || x >= self.high {
            return Tails::outside(x < self.low);
        }
        let width = self.length(self.low, self.high);
        Tails {
            lower: self.length(self.low, x) / width,
            upper: self.length(x, self.high) / width,
        }
    }

    #[inline]
    fn point(&self, wanted: Tails) -> f64 {
        let (width, stretch) = (self.length(self.low, self.high), 1.0 / self.shrink());
        if wanted.is_in_upper_half() {
            self.high - wanted.upper * width * stretch
        } else {
            self.low + wanted.lower * width * stretch
        }
    }

    fn log_density_function(&self) -> impl Fn(f64) -> f64 {
        let shrink = self.shrink();
        let shrunk = formula::uniform(self.low * shrink, self.high * shrink);
        let offset = if shrink == 1.0 { 0.0 } else { -LN_2 };
        move |x| {
            if x.is_nan() {
                x
            } else {
                shrunk(x * shrink) + offset
            }
        }
    }
}

impl LogDensity for Interval {
    fn log_density(&self, x: f64) -> f64 {
        self.log_density_function()(x)
    }

    fn add_log_densities(&self, points: &[f64], sums: &mut [f64]) {
        add_each(points, sums, self.log_density_function());
    }
}

cdf_and_quantile!(Interval);
same_law!(Uniform<f64>, f64, |law| Interval {
    low: law.low(),
    high: law.high()
});
same_law!(StandardUniform, f64, |_law| Interval::UNIT);
same_law!(Open01, f64, |_law| Interval::UNIT);
same_law!(OpenClosed01, f64, |_law| Interval::UNIT);

/// The uniform law on the `count` integers from `low`.
struct Integers {
    low: i128,
    count: i128,
}

impl Integers {
    /// The least member at which the CDF reaches `p`, or with `upper` the survival falls to it.
    fn point(&self, p: f64, upper: bool) -> i128 {
        let share = |members: i128| members as f64 / self.count as f64;
        let reached = |members: i128| match upper {
            true => share(self.count - members) <= p,
            false => share(members) >= p,
        };
        let scaled = (p.clamp(0.0, 1.0) * self.count as f64) as i128;
        let near = if upper { self.count - scaled } else { scaled };
        let members = (near - 1..=near).find(|&members| reached(members));
        self.low + members.unwrap_or(near + 1).clamp(1, self.count) - 1
    }

    fn members_up_to(&self, x: i128) -> i128 {
        (x - self.low + 1).clamp(0, self.count)
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl From<&Uniform<$integer>> for Integers {
            fn from(law: &Uniform<$integer>) -> Self {
                let (low, high) = (law.low() as i128, law.high() as i128);
                Self { low, count: high - low + i128::from(law.is_inclusive()) }
            }
        }

        impl LogDensity<$integer> for Uniform<$integer> {
            #[inline]
            fn log_density(&self, x: $integer) -> f64 {
                let Integers { low, count } = self.into();
                if (low..low + count).contains(&(x as i128)) { -ln(count as f64) } else { f64::NEG_INFINITY }
            }
        }

        impl super::Cdf<$integer> for Uniform<$integer> {
            #[inline]
            fn cdf(&self, x: $integer) -> f64 {
                let law = Integers::from(self);
                law.members_up_to(x as i128) as f64 / law.count as f64
            }

            #[inline]
            fn survival(&self, x: $integer) -> f64 {
                let law = Integers::from(self);
                (law.count - law.members_up_to(x as i128)) as f64 / law.count as f64
            }
        }

        impl super::Quantile<$integer> for Uniform<$integer> {
            #[inline]
            fn quantile(&self, p: f64) -> $integer {
                Integers::from(self).point(p, false) as $integer
            }

            #[inline]
            fn upper_quantile(&self, q: f64) -> $integer {
                Integers::from(self).point(q, true) as $integer
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
