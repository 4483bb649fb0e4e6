//! Shared birthdays, a rod broken at random, and a sequence from an old Fortran program.

use mc_rng::prelude::*;

const TRIALS: u32 = 20_000;

/// The share of rooms of 23 in which two people have one birthday.
fn shared_birthdays(mut rng: SimdRng) -> Result<f64, mc_rng::Error> {
    let day = Uniform::new_inclusive(1_u16, 365)?;
    let (mut room, mut shared) = ([0; 23], 0);
    for _ in 0..TRIALS {
        day.fill(&mut rng, &mut room);
        room.sort_unstable();
        shared += u32::from(room.windows(2).any(|pair| pair[0] == pair[1]));
    }
    Ok(f64::from(shared) / f64::from(TRIALS))
}

/// Whether the three pieces of a rod that breaks in two places make a triangle.
fn makes_triangle(rng: &mut impl Rng) -> bool {
    let (a, b): (f64, f64) = rng.random();
    a.min(b) < 0.5 && a.max(b) > 0.5 && (a - b).abs() < 0.5
}

fn check(share: f64, exact: f64) {
    println!("{share:.4}, and exactly {exact:.4}");
    let standard_error = (exact * (1.0 - exact) / f64::from(TRIALS)).sqrt();
    assert!((share - exact).abs() < 5.0 * standard_error);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let stream = SimdRng::stream(2, &[0]);
    let copy = stream.clone();
    let elsewhere = std::thread::spawn(move || shared_birthdays(copy));
    let share = shared_birthdays(stream)?;
    assert_eq!(share, elsewhere.join().expect("the thread ends")?);
    let distinct: f64 = (0..23).map(|k| 1.0 - f64::from(k) / 365.0).product();
    check(share, 1.0 - distinct);

    let mut rng = SimdRng::stream(2, &[1]);
    let triangles = (0..TRIALS).filter(|_| makes_triangle(&mut rng)).count();
    check(triangles as f64 / f64::from(TRIALS), 0.25);

    // The modulus is prime, so by Fermat's little theorem the seed returns after m − 1 steps.
    let mut old = Lcg::minstd(12_345)?;
    old.jump((1 << 31) - 3);
    assert_eq!(old.next_state(), 12_345);
    Ok(())
}
