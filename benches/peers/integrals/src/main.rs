//! Plain and quasi-Monte Carlo integrals beside a hand loop and SciPy.

use harness::{Better, Python, Value, json, median, race, report, timed, wanted};
use mc_classic::prelude::*;
use mc_classic::simd::slice;
use rand_xoshiro::Xoshiro256PlusPlus;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/integrals.py");

fn main() {
    if wanted("integrate-closure") {
        integrate_closure();
    }
    if wanted("sobol-integral") {
        sobol_integral();
    }
    if wanted("asian-option") {
        asian_option();
    }
}

fn integrate_closure() {
    const DRAWS: u64 = 10_000_000;
    let function = |x: &[f64]| x[0] * x[1] + x[2] * x[3] + x[4] * x[4];
    let per_draw = |(seconds, (mean, error)): (f64, (f64, f64))| {
        assert!((mean - 5.0 / 6.0).abs() < 5.0 * error && error < 2e-4);
        seconds * 1e9 / DRAWS as f64
    };
    let [ours, peer] = race([
        &mut |seed| {
            per_draw(timed(|| {
                let mean = integrate(&[(0.0, 1.0); 5], function)
                    .evaluations(DRAWS)
                    .seed(seed)
                    .threads(1)
                    .run()
                    .unwrap();
                (mean.value(), mean.standard_error())
            }))
        },
        &mut |seed| {
            per_draw(timed(|| {
                let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
                let (mut sum, mut squares, count) = (0.0, 0.0, DRAWS as f64);
                for _ in 0..DRAWS {
                    let value = function(&rng.random::<[f64; 5]>());
                    sum += value;
                    squares += value * value;
                }
                (
                    sum / count,
                    ((squares - sum * sum / count) / count / (count - 1.0)).sqrt(),
                )
            }))
        },
    ]);
    report(
        "integrate-closure",
        ours,
        peer,
        "ns/draw",
        "rand loop",
        Better::Lower,
    );
}

/// Reports the time that each side takes to reach the error that the peer has at `points`.
///
/// Ours runs at half, once and twice as many points, and its time is read off the least-squares
/// line through them in logarithms.
fn to_equal_error(
    case: &str,
    exact: f64,
    points: u64,
    ours: impl Fn(u64, u64) -> f64,
    function: &str,
    mut arguments: Value,
) {
    const SEEDS: u64 = 40;
    let sizes = [points / 2, points, 2 * points];
    let mut python = Python::start(SCRIPT);
    arguments["points"] = json!(points);
    let mut runs: [Vec<(f64, f64)>; 4] = Default::default();
    for seed in 0..SEEDS {
        for (runs, size) in runs.iter_mut().zip(sizes) {
            runs.push(timed(|| ours(size, seed)));
        }
        arguments["seed"] = json!(seed);
        let (seconds, value) = python.call(function, arguments.clone());
        runs[3].push((seconds, value.as_f64().unwrap()));
    }
    let [ours @ .., (peer_time, peer_error)] = runs.map(|runs| {
        let error = (runs
            .iter()
            .map(|(_, value)| (value - exact).powi(2))
            .sum::<f64>()
            / SEEDS as f64)
            .sqrt();
        assert!(error < 1e-3 * exact);
        let seconds = median(runs.iter().map(|run| run.0).collect());
        eprintln!("{case}: {seconds:.4} s for an error of {error:.2e}");
        (seconds.ln(), error.ln())
    });
    let mean = |term: &dyn Fn(&(f64, f64)) -> f64| ours.iter().map(term).sum::<f64>() / 3.0;
    let (time, error) = (mean(&|run| run.0), mean(&|run| run.1));
    let slope = mean(&|run| (run.0 - time) * (run.1 - error)) / mean(&|run| (run.0 - time).powi(2));
    let our_time = time + (peer_error - error) / slope;
    report(
        case,
        our_time.exp() * 1e3,
        peer_time.exp() * 1e3,
        "ms",
        "SciPy",
        Better::Lower,
    );
}

fn sobol_integral() {
    let a = [0.345, 1.227, 0.507, 1.251, 0.497, 0.81, 1.115, 1.276];
    let u = [0.238, 0.623, 0.398, 0.7, 0.65, 0.435, 0.219, 0.65];
    let side = |(a, u): (&f64, f64)| {
        let mass = StandardNormal.cdf(2f64.sqrt() * a * (1.0 - u))
            - StandardNormal.cdf(-2f64.sqrt() * a * u);
        std::f64::consts::PI.sqrt() / a * mass
    };
    let ours = |points, seed| {
        let bump = integrand::from_block_fn(8, |x, values| {
            for ((x, a), u) in x.coordinates().zip(a).zip(u) {
                values
                    .iter_mut()
                    .zip(x)
                    .for_each(|(value, x)| *value -= (a * (x - u)).powi(2));
            }
            slice::exp(values);
        });
        let run = MonteCarlo::over(&[(0.0, 1.0); 8], bump).method(Method::Sobol);
        run.evaluations(points)
            .seed(seed)
            .threads(1)
            .run()
            .unwrap()
            .value()
    };
    to_equal_error(
        "sobol-integral",
        a.iter().zip(u).map(side).product(),
        1 << 19,
        ours,
        "smooth",
        json!({"a": a, "u": u}),
    );
}

fn asian_option() {
    const DATES: usize = 252;
    let (rate, volatility) = (0.05, 0.2);
    let price = |points, seed| {
        let times: Vec<f64> = (1..=DATES).map(|date| date as f64 / DATES as f64).collect();
        let payoff = integrand::from_block_fn(DATES, |paths, payoffs| {
            let mut growth = vec![0.0; paths.len()];
            for (motion, time) in paths.coordinates().zip(&times) {
                let drift = (rate - volatility * volatility / 2.0) * time;
                growth
                    .iter_mut()
                    .zip(motion)
                    .for_each(|(growth, w)| *growth = drift + volatility * w);
                slice::exp(&mut growth);
                payoffs
                    .iter_mut()
                    .zip(&growth)
                    .for_each(|(sum, growth)| *sum += growth);
            }
            let scale = 100.0 * f64::exp(-rate);
            payoffs
                .iter_mut()
                .for_each(|sum| *sum = scale * (*sum / DATES as f64 - 1.0).max(0.0));
        });
        let run = MonteCarlo::under(Brownian::new(&times).unwrap(), payoff).method(Method::Sobol);
        run.evaluations(points)
            .seed(seed)
            .threads(1)
            .run()
            .unwrap()
            .value()
    };
    // There is no closed form. This reference has about a twentieth of the error being compared.
    let exact = price(1 << 22, u64::MAX);
    to_equal_error(
        "asian-option",
        exact,
        1 << 15,
        price,
        "asian",
        json!({"dates": DATES, "rate": rate, "volatility": volatility}),
    );
}
