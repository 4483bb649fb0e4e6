//! Random variates beside rand_distr on xoshiro256++, NumPy, MKL and SciPy.
//!
//! Each figure is nanoseconds for a draw into a reused array of 65,536. A case with several
//! settings reports, for each peer, the one where we do worst, and lists all on standard error.

use std::cell::{LazyCell, RefCell};
use std::hint::black_box;

use harness::{Better, Python, json, race, report, timed, wanted};
use mc_classic::prelude::*;
use mc_classic::samplers::NumericalInversion;
use rand_distr as peer;
use rand_xoshiro::Xoshiro256PlusPlus;

const SIZE: usize = 1 << 16;
const TIMES: usize = 16;

const GAMMAS: [f64; 3] = [0.3, 2.5, 100.0];
const BETAS: [(f64, f64); 3] = [(0.3, 0.6), (2.0, 5.0), (200.0, 300.0)];
const POISSONS: [f64; 3] = [0.8, 30.0, 1e6];
const BINOMIALS: [(u64, f64); 3] = [(10, 0.2), (100, 0.4), (10_000_000, 0.3)];
const CATEGORIES: [usize; 2] = [10, 100_000];

trait Draw: Copy + Default {
    fn value(self) -> f64;
}

macro_rules! draws {
    ($($type:ty),*) => {$(
        impl Draw for $type {
            fn value(self) -> f64 {
                self as f64
            }
        }
    )*};
}

draws!(f64, u64, usize);

/// A law, as the Python side names it, with the mean and variance that draws must show.
struct Setting {
    law: &'static str,
    parameters: Vec<f64>,
    moments: [f64; 2],
}

impl Setting {
    fn new(law: &'static str, parameters: &[f64]) -> Self {
        let moments = match (law, parameters) {
            ("uniform", _) => [0.5, 1.0 / 12.0],
            ("exponential", _) => [1.0, 1.0],
            ("normal" | "bell", _) => [0.0, 1.0],
            ("skewed", _) => [3.0, 3.0],
            ("heavy", _) => [0.0, 3.0],
            ("gamma" | "poisson", &[mean]) => [mean, mean],
            ("beta", &[a, b]) => [a / (a + b), a * b / ((a + b) * (a + b) * (a + b + 1.0))],
            ("binomial", &[n, p]) => [n * p, n * p * (1.0 - p)],
            ("categorical", &[count]) => {
                let weights = weights(count as usize);
                let sum = |power| {
                    (0..)
                        .zip(&weights)
                        .map(|(k, w)| f64::from(k).powi(power) * w)
                        .sum::<f64>()
                };
                [sum(1) / sum(0), sum(2) / sum(0) - (sum(1) / sum(0)).powi(2)]
            }
            _ => unreachable!("an unknown law"),
        };
        Self {
            law,
            parameters: parameters.to_vec(),
            moments,
        }
    }

    /// Nanoseconds for each draw, once the draws' mean and variance have been checked.
    fn checked(&self, seconds: f64, [mean, variance]: [f64; 2]) -> f64 {
        let [true_mean, true_variance] = self.moments;
        assert!(
            (mean - true_mean).abs() < 6.0 * (true_variance / SIZE as f64).sqrt(),
            "{}",
            self.law
        );
        // The heavy law's fourth moment is infinite.
        assert!(
            (variance / true_variance - 1.0).abs() < 0.12 || self.law == "heavy",
            "{}",
            self.law
        );
        seconds * 1e9 / (SIZE * TIMES) as f64
    }

    /// Times `fill` with a generator of type `R`.
    fn time<R: SeedableRng, T: Draw>(&self, seed: u64, fill: impl Fn(&mut R, &mut [T])) -> f64 {
        let (mut rng, mut out) = (R::seed_from_u64(seed), vec![T::default(); SIZE]);
        fill(&mut rng, &mut out);
        let (seconds, ()) = timed(|| (0..TIMES).for_each(|_| fill(&mut rng, black_box(&mut out))));
        let mean = out.iter().map(|x| x.value()).sum::<f64>() / SIZE as f64;
        let variance = out.iter().map(|x| (x.value() - mean).powi(2)).sum::<f64>() / SIZE as f64;
        self.checked(seconds, [mean, variance])
    }

    /// Times a loop of `sample`.
    fn time_singly<R: Rng + SeedableRng, T: Draw>(
        &self,
        seed: u64,
        law: &impl Distribution<T>,
    ) -> f64 {
        self.time(seed, |rng: &mut R, out| {
            each(rng, out, |rng, _| law.sample(rng))
        })
    }
}

#[inline(never)]
fn each<R, T>(rng: &mut R, out: &mut [T], draw: impl Fn(&mut R, usize) -> T) {
    for (index, value) in out.iter_mut().enumerate() {
        *value = draw(rng, index);
    }
}

fn weights(count: usize) -> Vec<f64> {
    (0..count)
        .map(|index| (1 + index * 7919 % 100) as f64)
        .collect()
}

/// The rows of the table: for each case and peer, the setting with the least ratio.
struct Table {
    python: LazyCell<RefCell<Python>>,
    rows: Vec<(&'static str, &'static str, [f64; 2])>,
}

impl Table {
    fn record(
        &mut self,
        case: &'static str,
        peer: &'static str,
        setting: &Setting,
        times: [f64; 2],
    ) {
        let (
            [ours, theirs],
            Setting {
                law, parameters, ..
            },
        ) = (times, setting);
        eprintln!(
            "{case}: {law} {parameters:?}: {ours:.2} ns, {peer} {theirs:.2} ns ({:.2})",
            theirs / ours
        );
        match self
            .rows
            .iter_mut()
            .find(|row| (row.0, row.1) == (case, peer))
        {
            Some((_, _, worst)) if theirs / ours < worst[1] / worst[0] => *worst = times,
            Some(_) => {}
            None => self.rows.push((case, peer, times)),
        }
    }

    fn race_python<T: Draw>(
        &mut self,
        case: &'static str,
        peer: &'static str,
        setting: &Setting,
        ours: &impl BulkDistribution<T>,
    ) {
        let request = json!({
            "peer": peer, "law": setting.law, "parameters": setting.parameters, "size": SIZE, "times": TIMES,
        });
        let times = race([
            &mut |seed| setting.time(seed, |rng: &mut SimdRng, out| ours.fill(rng, out)),
            &mut |_| {
                let (seconds, moments) = self.python.borrow_mut().call("fill", request.clone());
                setting.checked(
                    seconds,
                    [0, 1].map(|index| moments[index].as_f64().expect("a moment")),
                )
            },
        ]);
        self.record(case, peer, setting, times);
    }

    /// The law's own bulk case, and its part of `single-draws`.
    fn race_law<T: Draw, U: Draw>(
        &mut self,
        setting: Setting,
        ours: impl BulkDistribution<T>,
        theirs: impl Distribution<U>,
    ) {
        let (ours, theirs) = black_box((ours, theirs));
        let mut rand_distr = |seed| setting.time_singly::<Xoshiro256PlusPlus, _>(seed, &theirs);
        if wanted(setting.law) {
            let mut bulk = |seed| setting.time(seed, |rng: &mut SimdRng, out| ours.fill(rng, out));
            self.record(
                setting.law,
                "rand_distr",
                &setting,
                race([&mut bulk, &mut rand_distr]),
            );
            for peer in [
                "NumPy",
                if setting.law == "categorical" {
                    "SciPy"
                } else {
                    "MKL"
                },
            ] {
                self.race_python(setting.law, peer, &setting, &ours);
            }
        }
        if wanted("single-draws") {
            let mut single = |seed| setting.time_singly::<SimdRng, _>(seed, &ours);
            self.record(
                "single-draws",
                "rand_distr",
                &setting,
                race([&mut single, &mut rand_distr]),
            );
        }
    }

    /// `new` and one `sample`, where a factor very near 1 changes the parameters at each draw.
    fn race_changing<T: Draw, U: Draw, A: Distribution<T>, B: Distribution<U>>(
        &mut self,
        setting: Setting,
        ours: impl Fn(f64) -> A,
        theirs: impl Fn(f64) -> B,
    ) {
        if !wanted("changing-parameters") {
            return;
        }
        let factors: Vec<f64> = (0..SIZE)
            .map(|index| 1.0 + (index * 7919 % 1000) as f64 * 1e-10)
            .collect();
        let times = race([
            &mut |seed| {
                setting.time(seed, |rng: &mut SimdRng, out| {
                    each(rng, out, |rng, index| ours(factors[index]).sample(rng))
                })
            },
            &mut |seed| {
                setting.time(seed, |rng: &mut Xoshiro256PlusPlus, out| {
                    each(rng, out, |rng, index| theirs(factors[index]).sample(rng))
                })
            },
        ]);
        self.record("changing-parameters", "rand_distr", &setting, times);
    }
}

fn main() {
    let python = || {
        RefCell::new(Python::start(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/variates.py"
        )))
    };
    let mut table = Table {
        python: LazyCell::new(python),
        rows: Vec::new(),
    };

    /// Races the type of this name in both crates, with fixed and with changing parameters.
    macro_rules! both {
        ($setting:expr, |$factor:ident| $law:ident($($argument:expr),*)) => {{
            let ours = |$factor: f64| $law::new($($argument),*).unwrap();
            let theirs = |$factor: f64| peer::$law::new($($argument),*).unwrap();
            table.race_law($setting, ours(1.0), theirs(1.0));
            table.race_changing($setting, ours, theirs);
        }};
    }

    table.race_law::<f64, f64>(
        Setting::new("uniform", &[]),
        StandardUniform,
        peer::StandardUniform,
    );
    table.race_law::<f64, f64>(Setting::new("exponential", &[]), Exp1, peer::Exp1);
    both!(Setting::new("normal", &[]), |factor| Normal(
        factor - 1.0,
        factor
    ));
    for shape in black_box(GAMMAS) {
        both!(Setting::new("gamma", &[shape]), |factor| Gamma(
            shape * factor,
            factor
        ));
    }
    for (a, b) in black_box(BETAS) {
        both!(Setting::new("beta", &[a, b]), |factor| Beta(
            a * factor,
            b * factor
        ));
    }
    for mean in black_box(POISSONS) {
        both!(Setting::new("poisson", &[mean]), |factor| Poisson(
            mean * factor
        ));
    }
    for (n, p) in black_box(BINOMIALS) {
        both!(Setting::new("binomial", &[n as f64, p]), |factor| Binomial(
            n,
            p * factor
        ));
    }
    for count in CATEGORIES {
        let ours = WeightedAliasIndex::new(weights(count)).unwrap();
        let theirs = peer::weighted::WeightedAliasIndex::new(weights(count)).unwrap();
        table.race_law(Setting::new("categorical", &[count as f64]), ours, theirs);
    }
    if wanted("numeric-inversion") {
        let mut race_density = |law, density: fn(f64) -> f64, low| {
            let ours = NumericalInversion::new(density, low, f64::INFINITY).unwrap();
            table.race_python("numeric-inversion", "SciPy", &Setting::new(law, &[]), &ours);
        };
        race_density("bell", |x| (-x * x / 2.0).exp(), f64::NEG_INFINITY);
        race_density("skewed", |x| x * x * (-x).exp(), 0.0);
        race_density("heavy", |x| (1.0 + x * x / 3.0).powi(-2), f64::NEG_INFINITY);
    }
    for (case, peer, [ours, theirs]) in table.rows {
        report(case, ours, theirs, "ns/draw", peer, Better::Lower);
    }
}
