use std::collections::HashSet;

use mc_rng::prelude::*;
use mc_rng::{AnyRng, fill_words};

use crate::{check, looks_uniform};

fn words(mut rng: impl Rng, count: usize) -> Vec<u64> {
    let mut words = vec![0; count];
    fill_words(&mut rng, &mut words);
    words
}

#[test]
fn pinned_outputs_hold_at_every_level() {
    for outputs in mc_simd::at_each_level(|| {
        let mut rng = SimdRng::stream(1, &[2, 3]);
        let (mut floats, mut singles, mut integers) = ([0.0f64; 99], [0.0f32; 99], [0i32; 99]);
        Open01.fill(&mut rng, &mut floats);
        Uniform::new(-1.0, 2.0)
            .unwrap()
            .fill(&mut rng, &mut singles);
        Uniform::new(-500, 500)
            .unwrap()
            .fill(&mut rng, &mut integers);
        (
            words(SimdRng::seed_from_u64(0), 1000)[999],
            floats[98],
            singles[98],
            integers[98],
        )
    }) {
        assert_eq!(
            outputs,
            (
                17_254_470_300_712_695_262,
                0.967_132_276_832_419_2,
                1.159_892_6,
                -392
            )
        );
    }
}

#[test]
fn the_words_do_not_depend_on_how_they_are_read() {
    fn property(seed: u64, lengths: Vec<u8>) -> bool {
        let mut rng = SimdRng::seed_from_u64(seed);
        let mut single = AnyRng::from(rng.clone());
        lengths.iter().all(|&length| {
            let mut bytes = vec![0; usize::from(length) * 9];
            rng.fill_bytes(&mut bytes);
            bytes
                .chunks(8)
                .all(|chunk| single.next_u64().to_le_bytes().starts_with(chunk))
        })
    }
    check(property as fn(_, _) -> _);
}

#[test]
fn similar_keys_and_seeds_give_different_healthy_streams() {
    let keys: [&[u64]; 7] = [&[], &[0], &[0, 0], &[1 << 32], &[0, 1], &[1, 0], &[1]];
    let mut seen = HashSet::new();
    for (seed, key) in [0, 1]
        .into_iter()
        .flat_map(|seed| keys.map(|key| (seed, key)))
    {
        let words = words(SimdRng::stream(seed, key), 4096);
        assert!(looks_uniform(
            words
                .iter()
                .map(|&word| word as f64 / u64::MAX as f64)
                .collect()
        ));
        assert!(words.into_iter().all(|word| seen.insert(word)));
    }
    assert!(
        words(SimdRng::from_seed([0; 32]), 64)
            .into_iter()
            .all(|word| seen.insert(word))
    );
}

#[test]
fn neighbouring_streams_and_lanes_start_independently() {
    let starts: Vec<Vec<u64>> = (0..20_000)
        .map(|number| words(SimdRng::stream(0, &[number]), 2))
        .collect();
    let difference = |a: u64, b: u64| a.wrapping_sub(b) as f64 / u64::MAX as f64;
    assert!(looks_uniform(
        starts
            .windows(2)
            .map(|pair| difference(pair[0][0], pair[1][0]))
            .collect()
    ));
    assert!(looks_uniform(
        starts
            .iter()
            .map(|lanes| difference(lanes[0], lanes[1]))
            .collect()
    ));
}
