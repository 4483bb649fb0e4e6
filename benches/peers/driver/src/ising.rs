//! Metropolis sweeps of a lattice, row by row, recording energy and magnetisation after each.

use std::hint::black_box;

use harness::{Better, race, report, timed, wanted};
use mc_mcmc::prelude::{BulkDistribution, StandardUniform};
use mc_mcmc::{Driver, InPlace, Kernel, Update};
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

/// A sweep of the user's own, with the same table, that draws a row's numbers in bulk.
fn own_sweep(beta: f64) -> impl Kernel<Lattice> + Clone + Send {
    let table = acceptance_table(beta).map(|limit| (limit >> 32) as u32);
    Update::from_fn(move |lattice: &mut Lattice, rng| {
        let mut words = [0u32; SIDE];
        for row in 0..SIDE {
            StandardUniform.fill(rng, &mut words);
            for (column, &word) in words.iter().enumerate() {
                let alignment = lattice.alignment(row, column);
                if word <= table[(alignment + 4) as usize % 16] {
                    lattice.flip(row, column, alignment);
                }
            }
        }
    })
}

/// Flips that only state their log ratio, and leave the acceptance to the library.
fn in_place(beta: f64) -> impl Kernel<Lattice> + Clone + Send {
    InPlace::sweep(
        (0..SIDE).flat_map(|row| (0..SIDE).map(move |column| (row, column))),
        move |lattice: &Lattice, (row, column), _| {
            let alignment = lattice.alignment(row, column);
            ((row, column, alignment), -2.0 * beta * f64::from(alignment))
        },
        |lattice, &(row, column, alignment)| lattice.flip(row, column, alignment),
    )
}

fn through_the_driver(
    sweep: impl Kernel<Lattice> + Clone + Send,
    start: Lattice,
    seed: u64,
) -> (Lattice, f64) {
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

/// The usual loop, which draws only for a flip that costs energy, or one that always draws and so
/// has one branch fewer.
fn by_hand<const ALWAYS_DRAWS: bool>(mut lattice: Lattice, beta: f64, seed: u64) -> f64 {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let table = acceptance_table(beta);
    let mut draws = Vec::new();
    for _ in 0..SWEEPS {
        for row in 0..SIDE {
            for column in 0..SIDE {
                let alignment = lattice.alignment(row, column);
                if (!ALWAYS_DRAWS && alignment <= 0)
                    || rng.next_u64() <= table[(alignment + 4) as usize % 16]
                {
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
        through_the_driver(own_sweep(beta), lattice, seed).0
    });
    let cost = |run: &dyn Fn(Lattice) -> f64| {
        let (seconds, energy) = timed(|| run(start.clone()));
        assert!((energy - ENERGY).abs() < 0.015, "the energy is {energy}");
        seconds * 1e9 / (SWEEPS * SIDE * SIDE) as f64
    };
    let [ours, moves, usual, always] = race([
        &mut |seed| cost(&|start| through_the_driver(own_sweep(beta), start, seed).1),
        &mut |seed| cost(&|start| through_the_driver(in_place(beta), start, seed).1),
        &mut |seed| cost(&|start| by_hand::<false>(start, beta, seed)),
        &mut |seed| cost(&|start| by_hand::<true>(start, beta, seed)),
    ]);
    eprintln!(
        "ising: the hand loop takes {usual:.2} ns if it draws when it must, and {always:.2} if always"
    );
    for (case, ours) in [("ising", ours), ("ising-in-place", moves)] {
        if wanted(case) {
            report(
                case,
                ours,
                usual.min(always),
                "ns/site",
                "hand loop on rand",
                Better::Lower,
            );
        }
    }
}
