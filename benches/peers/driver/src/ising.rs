//! Metropolis sweeps of a lattice, row by row, recording energy and magnetisation after each.

use std::hint::{black_box, select_unpredictable};

use harness::{Better, race, report, timed};
use mc_mcmc::{Acceptance, Driver, InPlace};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const SIDE: usize = 1024;
const SWEEPS: usize = 40;
const BETA: f64 = 0.4;
/// Onsager's energy of a site at that temperature.
const ENERGY: f64 = -1.106;

#[derive(Clone)]
struct Lattice {
    spins: Box<[[i8; SIDE]; SIDE]>,
    energy: i64,
    magnetisation: i64,
}

impl Lattice {
    fn ordered() -> Self {
        let (spins, sites) = (
            vec![[1; SIDE]; SIDE].try_into().expect("it is square"),
            (SIDE * SIDE) as i64,
        );
        Self {
            spins,
            energy: -2 * sites,
            magnetisation: sites,
        }
    }

    /// A spin times the sum of its neighbours: half of what a flip adds to the energy.
    #[inline]
    fn alignment(&self, row: usize, column: usize) -> i8 {
        let at = |row: usize, column: usize| self.spins[row % SIDE][column % SIDE];
        let field = at(row + 1, column)
            + at(row + SIDE - 1, column)
            + at(row, column + 1)
            + at(row, column + SIDE - 1);
        at(row, column) * field
    }

    #[inline]
    fn flip(&mut self, row: usize, column: usize, alignment: i8) {
        let spin = &mut self.spins[row % SIDE][column % SIDE];
        *spin = -*spin;
        self.magnetisation += 2 * i64::from(*spin);
        self.energy += 2 * i64::from(alignment);
    }

    #[inline]
    fn flip_if(&mut self, accepted: bool, row: usize, column: usize, alignment: i8) {
        let spin = &mut self.spins[row % SIDE][column % SIDE];
        let before = std::mem::replace(spin, select_unpredictable(accepted, -*spin, *spin));
        self.magnetisation += i64::from(*spin - before);
        self.energy += 2 * i64::from(alignment * i8::from(accepted));
    }

    fn observe(&self) -> [f64; 2] {
        [self.energy, self.magnetisation].map(|total| total as f64 / (SIDE * SIDE) as f64)
    }
}

/// The largest random word that flips a spin, by its alignment.
fn acceptance_table(beta: f64) -> [u64; 16] {
    std::array::from_fn(|index| {
        ((-2.0 * beta * (index as f64 - 4.0)).exp() * u64::MAX as f64) as u64
    })
}

/// The sweep as the docs of `InPlace` write it, under the hand loop's rule.
fn through_the_driver(start: Lattice, beta: f64, seed: u64) -> (Lattice, f64) {
    let sites = (0..SIDE * SIDE).map(|site| (site / SIDE, site % SIDE));
    let sweep = InPlace::sweep(sites, |lattice: &mut Lattice, (row, column), _, trial| {
        let alignment = lattice.alignment(row, column);
        lattice.flip_if(trial.accepts(-2 * alignment), row, column, alignment);
    })
    .with_acceptance(Acceptance::Metropolis)
    .with_inverse_temperature(beta)
    .expect("it is positive");
    let fit = Driver::new(sweep, (), [start])
        .record(["energy", "magnetisation"], |lattice, values| {
            values.copy_from_slice(&lattice.observe())
        })
        .warmup(0)
        .draws(SWEEPS)
        .seed(seed)
        .threads(1)
        .run()
        .expect("the run is valid");
    let energy = fit.trace("energy").expect("it is recorded").pooled()[SWEEPS - 1];
    (fit.states()[0].clone(), energy)
}

/// How a hand loop decides.
const DRAWS_WHEN_IT_MUST: u8 = 0;
const ALWAYS_DRAWS: u8 = 1;
const SELECTS: u8 = 2;

/// The usual loop, one that always draws and so has one branch fewer, or one with no branch.
fn by_hand<const WAY: u8>(mut lattice: Lattice, beta: f64, seed: u64) -> f64 {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let table = acceptance_table(beta);
    let mut draws = Vec::new();
    for _ in 0..SWEEPS {
        for row in 0..SIDE {
            for column in 0..SIDE {
                let alignment = lattice.alignment(row, column);
                let accepted = (WAY == DRAWS_WHEN_IT_MUST && alignment <= 0)
                    || rng.next_u64() <= table[(alignment + 4) as usize % 16];
                if WAY == SELECTS {
                    lattice.flip_if(accepted, row, column, alignment);
                } else if accepted {
                    lattice.flip(row, column, alignment);
                }
            }
        }
        draws.push(lattice.observe());
    }
    black_box(draws)[SWEEPS - 1][0]
}

pub fn compare() {
    let beta = black_box(BETA);
    let start = (100..105).fold(Lattice::ordered(), |lattice, seed| {
        through_the_driver(lattice, beta, seed).0
    });
    let cost = |run: &dyn Fn(Lattice) -> f64| {
        let (seconds, energy) = timed(|| run(start.clone()));
        assert!((energy - ENERGY).abs() < 0.015, "the energy is {energy}");
        seconds * 1e9 / (SWEEPS * SIDE * SIDE) as f64
    };
    let [ours, usual, always, selecting] = race([
        &mut |seed| cost(&|start| through_the_driver(start, beta, seed).1),
        &mut |seed| cost(&|start| by_hand::<DRAWS_WHEN_IT_MUST>(start, beta, seed)),
        &mut |seed| cost(&|start| by_hand::<ALWAYS_DRAWS>(start, beta, seed)),
        &mut |seed| cost(&|start| by_hand::<SELECTS>(start, beta, seed)),
    ]);
    eprintln!(
        "ising: the hand loop takes {usual:.2} ns if it draws when it must, {always:.2} if always, and {selecting:.2} with a select"
    );
    report(
        "ising",
        ours,
        usual.min(always).min(selecting),
        "ns/site",
        "hand loop on rand",
        Better::Lower,
    );
}
