use mc_rng::prelude::*;
use mc_testing::Stuck;

use crate::{check, looks_uniform};

/// `count` draws in bulk, followed by as many single ones.
fn draws<T: Default + Clone>(
    law: impl BulkDistribution<T>,
    mut rng: impl Rng,
    count: usize,
) -> Vec<T> {
    let mut values = vec![T::default(); count];
    law.fill(&mut rng, &mut values);
    values.extend((0..count).map(|_| law.sample(&mut rng)));
    values
}

fn extremes<T: Default + Clone>(law: impl BulkDistribution<T>) -> Vec<T> {
    [0, u64::MAX]
        .into_iter()
        .flat_map(|word| draws(&law, Stuck(word), 20))
        .collect()
}

#[test]
fn extreme_words_never_give_an_excluded_bound() {
    macro_rules! check_type {
        ($float:ty) => {
            assert!(
                extremes::<$float>(StandardUniform)
                    .iter()
                    .all(|&u| (0.0..1.0).contains(&u))
            );
            assert!(
                extremes::<$float>(Open01)
                    .iter()
                    .all(|&u| u > 0.0 && u < 1.0)
            );
            assert!(
                extremes::<$float>(OpenClosed01)
                    .iter()
                    .all(|&u| u > 0.0 && u <= 1.0)
            );
            let (one, tiny) = (1.0 as $float, <$float>::from_bits(1));
            for (low, high) in [
                (1.0, 2.0),
                (one, one.next_up()),
                (0.0, tiny),
                (-1.0, 0.0),
                (<$float>::MIN, <$float>::MAX),
            ] {
                assert!(
                    extremes(Uniform::new(low, high).unwrap())
                        .iter()
                        .all(|x| (low..high).contains(x))
                );
                assert!(
                    extremes(Uniform::new_inclusive(low, high).unwrap())
                        .iter()
                        .all(|x| (low..=high).contains(x))
                );
            }
        };
    }
    check_type!(f64);
    check_type!(f32);
    assert!(
        extremes(Uniform::new(-3, 4).unwrap())
            .iter()
            .all(|x| [-3, 3].contains(x))
    );
}

#[test]
fn floats_are_uniform() {
    let rng = || SimdRng::seed_from_u64(1);
    assert!(looks_uniform(draws(StandardUniform, rng(), 50_000)));
    assert!(looks_uniform(draws(Open01, rng(), 50_000)));
    assert!(looks_uniform(
        draws::<f32>(OpenClosed01, rng(), 50_000)
            .into_iter()
            .map(f64::from)
            .collect()
    ));
    let widest = draws(Uniform::new(f64::MIN, f64::MAX).unwrap(), rng(), 50_000);
    assert!(looks_uniform(
        widest.iter().map(|x| x / f64::MAX / 2.0 + 0.5).collect()
    ));
}

#[test]
fn integers_have_no_bias_where_a_remainder_would() {
    let count = 3 << 62;
    let values = draws(
        Uniform::new(0u64, count).unwrap(),
        SimdRng::seed_from_u64(2),
        50_000,
    );
    assert!(looks_uniform(
        values.iter().map(|&x| x as f64 / count as f64).collect()
    ));
    // Scaling without rejection would give one residue half of the draws.
    for residue in 0..3 {
        let share = values.iter().filter(|&x| x % 3 == residue).count() as f64 / 1e5;
        assert!((share - 1.0 / 3.0).abs() < 5.0 * (2.0 / 9.0 / 1e5f64).sqrt());
    }
    let mut rng = SimdRng::seed_from_u64(2);
    assert!(!looks_uniform(
        (0..50_000)
            .map(|_| (rng.next_u64() % count) as f64 / count as f64)
            .collect()
    ));

    let narrow = draws(Uniform::new(-500_000, 500_001).unwrap(), rng, 50_000);
    assert!(looks_uniform(
        narrow.iter().map(|&x| f64::from(x) / 1e6 + 0.5).collect()
    ));
}

#[test]
fn small_ranges_reach_both_ends() {
    let values = draws(
        Uniform::new_inclusive(i8::MIN, i8::MAX).unwrap(),
        SimdRng::seed_from_u64(3),
        10_000,
    );
    for half in values.chunks(10_000) {
        assert!((i8::MIN..=i8::MAX).all(|value| half.contains(&value)));
    }
}

#[test]
fn any_range_is_refused_or_respected() {
    fn respected<T: mc_rng::UniformNumber + Default>(low: T, high: T) -> bool {
        let inside = |law| {
            draws(law, SimdRng::seed_from_u64(4), 40)
                .iter()
                .all(|x| (low..high).contains(x))
        };
        Uniform::new(low, high).map_or(
            !(low < high && low.as_().is_finite() && high.as_().is_finite()),
            inside,
        )
    }
    check(respected as fn(f64, f64) -> _);
    check(respected as fn(f32, f32) -> _);
    check(respected as fn(i64, i64) -> _);
    check(respected as fn(u8, u8) -> _);
}

#[test]
fn bad_ranges_are_named() {
    assert_eq!(
        Uniform::new(0.0, f64::NAN).unwrap_err().to_string(),
        "high must be finite, got NaN"
    );
    assert_eq!(
        Uniform::new_inclusive(3, 2).unwrap_err().to_string(),
        "low must be at most high, got 3 and 2"
    );
}
