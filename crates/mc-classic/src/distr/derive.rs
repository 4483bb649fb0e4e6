//! Macros that implement the public traits from what is particular to each law.

/// Implements `Cdf` and `Quantile` from the methods `tails(x) -> Tails` and `point(Tails) -> f64`,
/// which never see a NaN. Faster slice methods of `Quantile` may follow.
macro_rules! cdf_and_quantile {
    ($law:ty $(, $faster:item)*) => {
        impl $crate::distr::Cdf for $law {
            fn cdf(&self, x: f64) -> f64 {
                if x.is_nan() { x } else { self.tails(x).lower }
            }

            fn survival(&self, x: f64) -> f64 {
                if x.is_nan() { x } else { self.tails(x).upper }
            }
        }

        impl $crate::distr::Quantile for $law {
            fn quantile(&self, p: f64) -> f64 {
                let wanted = $crate::special::tails::Tails::from_lower(p);
                if wanted.is_valid() { self.point(wanted) } else { f64::NAN }
            }

            fn upper_quantile(&self, q: f64) -> f64 {
                let wanted = $crate::special::tails::Tails::from_upper(q);
                if wanted.is_valid() { self.point(wanted) } else { f64::NAN }
            }

            $($faster)*
        }
    };
}

/// Implements `LogDensity`, singly and in lanes, from a function of `formula` and its parameters.
/// Where the condition after `unless` holds, the method `careful_log_density` serves instead.
macro_rules! log_density {
    ($law:ty, |$this:ident| $formula:ident($($parameter:expr),*) $(unless $careful:expr)?) => {
        impl $crate::distr::LogDensity for $law {
            #[inline]
            fn log_density(&self, x: f64) -> f64 {
                let $this = self;
                $(if $careful {
                    return self.careful_log_density(x);
                })?
                $crate::distr::formula::$formula($($parameter),*)(x)
            }

            fn add_log_densities(&self, points: &[f64], sums: &mut [f64]) {
                use mc_simd::{LANES, Lanes};
                let $this = self;
                $(if $careful {
                    let term = |x| self.careful_log_density(x);
                    return $crate::distr::traits::add_each(points, sums, term);
                })?
                $crate::distr::traits::assert_a_sum_each(points, sums);
                mc_simd::dispatch!(simd => {
                    let term = $crate::distr::formula::$formula($(Lanes::splat(simd, $parameter)),*);
                    for (points, sums) in points.chunks(LANES).zip(sums.chunks_mut(LANES)) {
                        let terms = term(Lanes::load(simd, points, points[0]));
                        (Lanes::load(simd, sums, 0.0) + terms).store(sums);
                    }
                });
            }
        }
    };
}

/// Implements `LogDensity`, `Cdf` and `Quantile` by asking another distribution.
macro_rules! same_law {
    ($law:ty, $value:ty, |$this:ident| $other:expr) => {
        const _: () = {
            use $crate::distr::{Cdf, LogDensity, Quantile};

            fn other($this: &$law) -> impl LogDensity<$value> + Cdf<$value> + Quantile<$value> {
                $other
            }

            impl LogDensity<$value> for $law {
                fn log_density(&self, x: $value) -> f64 {
                    other(self).log_density(x)
                }

                fn add_log_densities(&self, points: &[$value], sums: &mut [f64]) {
                    other(self).add_log_densities(points, sums);
                }
            }

            impl Cdf<$value> for $law {
                fn cdf(&self, x: $value) -> f64 {
                    other(self).cdf(x)
                }

                fn survival(&self, x: $value) -> f64 {
                    other(self).survival(x)
                }
            }

            impl Quantile<$value> for $law {
                fn quantile(&self, p: f64) -> $value {
                    other(self).quantile(p)
                }

                fn upper_quantile(&self, q: f64) -> $value {
                    other(self).upper_quantile(q)
                }

                fn quantiles(&self, probabilities: &mut [f64]) {
                    other(self).quantiles(probabilities);
                }

                fn at_normal_scores(&self, scores: &mut [f64]) {
                    other(self).at_normal_scores(scores);
                }
            }
        };
    };
}

/// Implements `Cdf` and `Quantile` for a [`CountLaw`](super::count_law::CountLaw), or for a type
/// with one in this field.
macro_rules! count_cdf_and_quantile {
    ($law:ty $(, $field:ident)?) => {
        const _: () = {
            use $crate::distr::count_law::{quantile, quantiles, tails};
            use $crate::distr::traits::at_normal_score;
            use $crate::special::tails::Tails;

            impl $crate::distr::Cdf<u64> for $law {
                fn cdf(&self, k: u64) -> f64 {
                    tails(&(*self)$(.$field)?, k).lower
                }

                fn survival(&self, k: u64) -> f64 {
                    tails(&(*self)$(.$field)?, k).upper
                }
            }

            impl $crate::distr::Quantile<u64> for $law {
                fn quantile(&self, p: f64) -> u64 {
                    quantile(&(*self)$(.$field)?, p, false)
                }

                fn upper_quantile(&self, q: f64) -> u64 {
                    quantile(&(*self)$(.$field)?, q, true)
                }

                fn quantiles(&self, probabilities: &mut [f64]) {
                    let single = |p| self.quantile(p);
                    quantiles(&(*self)$(.$field)?, probabilities, &single, |tails| tails.lower);
                }

                fn at_normal_scores(&self, scores: &mut [f64]) {
                    let single = |z| at_normal_score(self, z);
                    quantiles(&(*self)$(.$field)?, scores, &single, Tails::normal_score);
                }
            }
        };
    };
}

/// Implements `BulkDistribution<f64>` from the method `fill_block(rng, out, scratch)`, which gets
/// two slices of one length.
macro_rules! fill_by_blocks {
    ($law:ty) => {
        impl $crate::distr::BulkDistribution<f64> for $law {
            fn fill<R: rand::Rng + ?Sized>(&self, mut rng: &mut R, out: &mut [f64]) {
                if out.len() < $crate::distr::bulk::SHORT {
                    return out.fill_with(|| $crate::distr::Distribution::sample(self, rng));
                }
                $crate::distr::bulk::in_blocks(out, &mut |out, scratch| {
                    self.fill_block(&mut rng, out, scratch);
                });
            }
        }
    };
}

pub(crate) use {cdf_and_quantile, count_cdf_and_quantile, fill_by_blocks, log_density, same_law};
