use mc_rng::prelude::*;

use crate::{check, looks_uniform};

#[test]
fn a_small_generator_gives_the_textbook_sequence() {
    let expected = [
        14, 55, 12, 29, 58, 51, 24, 57, 38, 47, 36, 21, 18, 43, 48, 49, 62, 39, 60, 13,
    ];
    let cycle: Vec<f64> = Lcg::new(13, 1, 64, 1).unwrap().take(128).collect();
    assert_eq!(cycle[..20], expected.map(|state| f64::from(state) / 64.0));
    assert_eq!(cycle[..64], cycle[64..]);
    assert_eq!(cycle.iter().filter(|&&u| u == 0.0).count(), 2);
}

#[test]
fn presets_give_their_known_outputs() {
    let mut minstd = Lcg::minstd(1).unwrap();
    minstd.jump(10_000);
    assert_eq!(minstd.state(), 1_043_618_065);

    let mut randu = Lcg::randu(1).unwrap();
    assert_eq!(
        [(); 3].map(|()| randu.next_state()),
        [65_539, 393_225, 1_769_499]
    );

    // What the C library gives after srand48(0).
    assert_eq!(
        Lcg::drand48(0x330E).unwrap().next(),
        Some(0.170_828_036_106_289_72)
    );
    assert!(Lcg::mmix(0).has_full_period() && Lcg::drand48(0).unwrap().has_full_period());
    assert!(!randu.has_full_period() && !minstd.has_full_period());
}

#[test]
fn the_full_period_check_matches_counting() {
    for modulus in 2..=72u64 {
        for (multiplier, increment) in (0..modulus).flat_map(|a| (0..modulus).map(move |c| (a, c)))
        {
            let mut lcg = Lcg::new(multiplier, increment, modulus.into(), 1).unwrap();
            let period = (1..=modulus).find(|_| lcg.next_state() == 1);
            assert_eq!(lcg.has_full_period(), period == Some(modulus), "{lcg:?}");
        }
    }
}

#[test]
fn jumping_equals_stepping_for_moduli_near_the_top() {
    fn property(multiplier: u64, increment: u64, seed: u64, below_top: u8, steps: u8) -> bool {
        let modulus = (1 << 64) - u128::from(below_top);
        let reduced = |value: u64| (u128::from(value) % modulus) as u64;
        let mut stepped = Lcg::new(
            reduced(multiplier),
            reduced(increment),
            modulus,
            reduced(seed).max(1),
        )
        .unwrap();
        let mut jumped = stepped.clone();
        jumped.jump(steps.into());
        stepped
            .by_ref()
            .take(steps.into())
            .all(|u| (0.0..1.0).contains(&u))
            && stepped == jumped
    }
    check(property as fn(_, _, _, _, _) -> _);
}

#[test]
fn the_largest_state_stays_below_one() {
    assert!(
        Lcg::new(1, 1, 1 << 64, u64::MAX - 1)
            .unwrap()
            .next()
            .unwrap()
            < 1.0
    );
}

#[test]
fn every_part_of_a_packed_word_is_uniform() {
    for mut lcg in [
        Lcg::minstd(1).unwrap(),
        Lcg::drand48(1).unwrap(),
        Lcg::mmix(1),
    ] {
        let words: Vec<u64> = (0..20_000).map(|_| lcg.next_u64()).collect();
        for shift in [0, 16, 32, 48] {
            assert!(looks_uniform(
                words
                    .iter()
                    .map(|word| f64::from((word >> shift) as u16) / 65_536.0)
                    .collect()
            ));
        }
    }
    // Unpacked, the 31 bits of a step leave the top of the word empty.
    let mut minstd = Lcg::minstd(1).unwrap();
    assert!(!looks_uniform(
        (0..20_000)
            .map(|_| minstd.next_state() as f64 / f64::from(u32::MAX))
            .collect()
    ));
}

#[test]
fn bad_parameters_are_named() {
    let message = |a, c, m, seed| Lcg::new(a, c, m, seed).unwrap_err().to_string();
    assert_eq!(message(0, 0, 1, 0), "modulus must be from 2 to 2^64, got 1");
    assert_eq!(
        message(5, 64, 64, 0),
        "increment must be below the modulus 64, got 64"
    );
    assert_eq!(Lcg::minstd(0), Err(mc_rng::Error::ZeroSeed));
}
