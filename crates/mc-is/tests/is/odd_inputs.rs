//! Any input gives an error or a sound result, and never a panic.

use mc_is::Error;
use mc_is::ndarray::Array2;
use mc_is::prelude::*;
use quickcheck::{Arbitrary, Gen, QuickCheck, Testable};

use crate::methods::*;
use crate::support::*;

#[derive(Clone, Copy, Debug)]
struct Odd(f64);

impl Arbitrary for Odd {
    fn arbitrary(source: &mut Gen) -> Self {
        let sizes = [
            0.0,
            5e-324,
            1e-200,
            0.3,
            0.3,
            1.0,
            1.0,
            2.5,
            2.5,
            1e9,
            1e200,
            f64::MAX,
            f64::INFINITY,
            f64::NAN,
        ];
        Self(source.choose(&sizes).unwrap() * source.choose(&[1.0, 1.0, -1.0]).unwrap())
    }
}

fn check(tests: u64, property: impl Testable) {
    QuickCheck::new()
        .tests(tests)
        .rng(Gen::from_size_and_seed(4, 3))
        .quickcheck(property);
}

fn floats(odd: &[Odd]) -> Vec<f64> {
    odd.iter().map(|odd| odd.0).collect()
}

fn is_sound(found: Result<Estimate, Error>) -> bool {
    !found.is_ok_and(|estimate| estimate.value().is_nan() || estimate.standard_error().is_nan())
}

#[test]
fn any_values_from_a_function() {
    fn property(
        method: u8,
        values: [Odd; 2],
        rarity: u8,
        keep_going: bool,
        evaluations: u16,
    ) -> bool {
        let extra = |x: &[f64]| {
            let place = (x[0].to_bits() >> 20) % (u64::from(rarity) + 1);
            values.get(place as usize).map_or(0.0, |odd| odd.0)
        };
        let (method, evaluations) = (
            METHODS[usize::from(method) % 8],
            u64::from(evaluations) % 3000,
        );
        is_sound(
            Run {
                extra: &extra,
                keep_going,
                evaluations,
                ..Run::new(method)
            }
            .run()
            .map(|found| found.0),
        )
    }
    check(1500, property as fn(u8, [Odd; 2], u8, bool, u16) -> bool);
}

#[test]
fn any_parameters() {
    fn property(first: Vec<Odd>, second: Vec<Odd>, Odd(number): Odd, count: u8) -> bool {
        let (first, second, count) = (floats(&first), floats(&second), usize::from(count % 4));
        let bounds: Vec<_> = first.iter().copied().zip(second.iter().copied()).collect();
        let weights = || Weights::new(first.clone());
        let mixture = Mixture::new(first.iter().map(|&share| (share, normal(0.0, 1.0, count))));
        let adaptive = adaptive_sample(first.len(), standard_log_density).start(&first, &second);
        let family = |theta: &[f64]| {
            Ok(Independent::new(
                Normal::new(theta.iter().sum(), 1.0)?,
                count,
            ))
        };
        let descent = descend(family, &first, standard_log_density, |x| x[0]).steps(count);
        let table = Array2::from_shape_fn((first.len(), second.len()), |(row, column)| {
            first[row] * second[column]
        });
        [
            weights().and_then(|weights| weights.smoothed().expectation(&second)),
            weights().and_then(|weights| weights.quantile(&second, number)),
            weights()
                .and_then(|weights| Ok(weights.with_relative_efficiency(number)?.normaliser())),
            mixture.and_then(|mixture| {
                Ok(importance_integral(mixture, |_| 1.0)
                    .evaluations(99)
                    .run()?
                    .estimate)
            }),
            vegas(&bounds, |_| 1.0)
                .evaluations(200)
                .run()
                .map(|found| found.estimate),
            (adaptive
                .components(count)
                .degrees_of_freedom(number)
                .evaluations(300)
                .run())
            .map(|found| found.sample.weights().normaliser()),
            descent
                .step_size(number)
                .evaluations(200)
                .run()
                .map(|found| found.estimate),
            leave_one_out(table.view()).run().map(|found| found.elpd),
        ]
        .into_iter()
        .all(is_sound)
    }
    check(4000, property as fn(Vec<Odd>, Vec<Odd>, Odd, u8) -> bool);
}

#[test]
fn sizes_past_the_limits_are_refused_at_once() {
    for method in METHODS {
        for evaluations in [0, u64::MAX] {
            assert_refused(
                Run {
                    evaluations,
                    ..Run::new(method)
                }
                .run(),
                "evaluations",
            );
        }
        assert_refused(
            Run {
                threads: 0,
                ..Run::new(method)
            }
            .run(),
            "threads",
        );
    }
    for dimension in [0, usize::MAX] {
        let law = || normal(0.0, 1.0, dimension);
        assert_refused(importance_integral(law(), |_| 1.0).run(), "the dimension");
        assert_refused(importance_sample(law(), |_| 1.0).run(), "the dimension");
        assert_refused(rare_event(law(), |_| 1.0).run(), "the dimension");
        assert_refused(adaptive_sample(dimension, |_| 1.0).run(), "the dimension");
    }
    let line = || integrand::from_fn(1, |x| x[0]);
    assert_refused(
        Importance::integral(normal(0.0, 1.0, 2), line()).run(),
        "must be 2, got 1",
    );
    assert_refused(
        Vegas::new(&[(0.0, 1.0); 2], line()).run(),
        "must be 2, got 1",
    );
    assert_refused(
        RareEvent::new(normal(0.0, 1.0, 2), line()).run(),
        "must be 2, got 1",
    );
    let one = Weights::new([0.0]).unwrap();
    assert_refused(
        one.resample(
            Resampling::Systematic,
            usize::MAX,
            &mut SimdRng::seed_from_u64(0),
        ),
        "to pick",
    );
}
