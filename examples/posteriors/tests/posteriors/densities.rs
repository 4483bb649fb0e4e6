//! Each model against finite differences, and against its definition written out plainly.

use mc_posteriors::{Data, Model, NAMES, Posterior};
use serde_json::json;

/// Numbers spread evenly over (−1, 1), different for each `seed`.
fn spread(seed: usize, count: usize) -> Vec<f64> {
    (0..count)
        .map(|i| ((seed * 977 + i * i + 1) as f64 * 0.618_033_988_749_895).fract() * 2.0 - 1.0)
        .collect()
}

/// Data that suit every model, in a count that fills no block exactly.
fn data() -> Data {
    const N: usize = 37;
    let whole = |seed, first: f64, count: f64| -> Vec<f64> {
        spread(seed, N)
            .iter()
            .map(|u| first + ((u + 1.0) / 2.0 * count).floor())
            .collect()
    };
    let rows: Vec<_> = (0..N).map(|row| spread(50 + row, 3)).collect();
    let mut fields = json!({
        "N": N, "T": N, "J": N, "D": 3, "K": 4, "sigma1": 0.5, "X": rows,
        "sigma": whole(1, 1.0, 9.0), "earn": whole(2, 1.0, 900.0), "switched": whole(3, 0.0, 2.0),
        "age_discrete": whole(4, 1.0, 4.0), "county_idx": whole(5, 1.0, 6.0),
    });
    let reals = "y kid_score mom_iq height partyid7 real_ideo race_adj educ1 gender income \
                 log_uppm floor_measure log_radon dist arsenic assoc educ";
    for (seed, key) in reals.split_whitespace().enumerate() {
        fields[key] = json!(spread(10 + seed, N));
    }
    fields.into()
}

fn models() -> Vec<(&'static str, Box<dyn Model>)> {
    let posteriors = NAMES.map(|name| Posterior {
        name,
        data: data(),
        reference: None,
    });
    posteriors
        .iter()
        .filter_map(|posterior| Some((posterior.name, posterior.hand_written().unwrap()?)))
        .collect()
}

fn evaluate(model: &dyn Model, x: &[f64]) -> (f64, Vec<f64>) {
    let mut gradient = vec![f64::NAN; x.len()];
    (model.log_density_and_gradient(x, &mut gradient), gradient)
}

#[test]
fn the_speed_set_has_ten_models_with_a_name_for_each_coordinate() {
    assert_eq!(models().len(), 10);
    for (name, model) in models() {
        assert_eq!(model.names().len(), model.dimension(), "{name}");
    }
}

#[test]
fn gradients_match_central_differences() {
    const STEP: f64 = 1e-5;
    for (name, model) in models() {
        for seed in 0..5 {
            let x = spread(seed, model.dimension());
            let (value, gradient) = evaluate(&*model, &x);
            for (axis, slope) in gradient.into_iter().enumerate() {
                let at = |step| {
                    let mut moved = x.clone();
                    moved[axis] += step;
                    evaluate(&*model, &moved).0
                };
                let difference = (at(STEP) - at(-STEP)) / (2.0 * STEP);
                // Truncation is near STEP² and rounding near ε/STEP, both relative to the value.
                let allowed = 1e-8 * (1.0 + value.abs());
                assert!(
                    (slope - difference).abs() < allowed,
                    "{name}, axis {axis}: {slope} for {difference}"
                );
            }
        }
    }
}

fn normal(x: f64, mean: f64, sd: f64) -> f64 {
    -0.5 * ((x - mean) / sd).powi(2) - sd.ln()
}

fn half_cauchy(x: f64, scale: f64) -> f64 {
    -(x / scale).powi(2).ln_1p()
}

fn total(count: usize, term: impl FnMut(usize) -> f64) -> f64 {
    (0..count).map(term).sum()
}

/// The log density of the reported parameters `p`, plus the log Jacobian of the map to them.
fn by_definition(name: &str, p: &[f64]) -> f64 {
    let data = data();
    let n = data.count("N").unwrap();
    let at = |key, row: usize| data.vector(key, "N").unwrap()[row];
    let sigma = p[p.len() - 1];
    let centred = |count: usize, sd| total(count, |k| normal(p[k], 0.0, sd));
    let fit = |y: &dyn Fn(usize) -> f64, mean: &dyn Fn(usize) -> f64| {
        total(n, |i| normal(y(i), mean(i), sigma)) + sigma.ln()
    };
    match name.split('-').next().unwrap() {
        "eight_schools" => {
            let school = |j| {
                normal(p[j], p[n], sigma) + sigma.ln() + normal(at("y", j), p[j], at("sigma", j))
            };
            total(n, school) + normal(p[n], 0.0, 5.0) + half_cauchy(sigma, 5.0) + sigma.ln()
        }
        "kidiq" => {
            fit(&|i| at("kid_score", i), &|i| p[0] + p[1] * at("mom_iq", i))
                + half_cauchy(sigma, 2.5)
        }
        "earnings" => fit(&|i| at("earn", i).ln(), &|i| p[0] + p[1] * at("height", i)),
        "sblrc" => {
            let x = data.matrix("X", "N", "D").unwrap();
            fit(&|i| at("y", i), &|i| total(3, |k| p[k] * x[i][k])) + centred(4, 10.0)
        }
        "nes2000" => fit(&|i| at("partyid7", i), &|i| {
            let age = [0.0, p[3], p[4], p[5]][at("age_discrete", i) as usize - 1];
            let slopes = [
                (1, "real_ideo"),
                (2, "race_adj"),
                (6, "educ1"),
                (7, "gender"),
                (8, "income"),
            ];
            p[0] + age + slopes.map(|(k, key)| p[k] * at(key, i)).iter().sum::<f64>()
        }),
        "arK" => {
            let mean = |t: usize| p[0] + total(4, |k| p[k + 1] * at("y", t - k - 1));
            total(n - 4, |i| normal(at("y", i + 4), mean(i + 4), sigma))
                + (centred(5, 10.0) + half_cauchy(sigma, 2.5) + sigma.ln())
        }
        "garch" => {
            let mut sd = 0.5;
            let likelihood = total(n, |t| {
                let term = normal(at("y", t), p[0], sd);
                sd = (p[1] + p[2] * (at("y", t) - p[0]).powi(2) + p[3] * sd * sd).sqrt();
                term
            });
            likelihood + (p[1] * p[2] * p[3] * (1.0 - p[2] - p[3])).ln()
        }
        "low_dim_gauss_mix" => {
            let density = |i, k: usize| normal(at("y", i), p[k], p[k + 2]).exp();
            total(n, |i| {
                (p[4] * density(i, 0) + (1.0 - p[4]) * density(i, 1)).ln()
            }) + centred(4, 2.0)
                + ((p[1] - p[0]) * p[2] * p[3] * (p[4] * (1.0 - p[4])).powi(5)).ln()
        }
        "radon_all" => {
            let mean = |i| {
                p[at("county_idx", i) as usize - 1]
                    + p[n] * at("log_uppm", i)
                    + p[n + 1] * at("floor_measure", i)
            };
            fit(&|i| at("log_radon", i), &mean)
                + total(n, |j| normal(p[j], p[n + 2], p[n + 3]) + p[n + 3].ln())
                + total(5, |k| normal(p[n + k], 0.0, if k < 3 { 10.0 } else { 1.0 }))
                + p[n + 3].ln()
        }
        "wells_data" => total(n, |i| {
            let deviation = |key| at(key, i) - total(n, |i| at(key, i)) / n as f64;
            let (d, a) = (deviation("dist") / 100.0, deviation("arsenic"));
            let row = [1.0, d, a, d * a, at("assoc", i), at("educ", i) / 4.0];
            let chance = 1.0 / (1.0 + (-total(6, |k| p[k] * row[k])).exp());
            if at("switched", i) == 1.0 {
                chance.ln()
            } else {
                (1.0 - chance).ln()
            }
        }),
        other => panic!("no definition of {other}"),
    }
}

#[test]
fn log_densities_match_their_definitions_up_to_a_constant() {
    for (name, model) in models() {
        let gap = |seed| {
            let x = spread(seed, model.dimension());
            let mut natural = vec![f64::NAN; x.len()];
            model.to_natural(&x, &mut natural);
            evaluate(&*model, &x).0 - by_definition(name, &natural)
        };
        for seed in 1..5 {
            assert!(
                (gap(seed) - gap(0)).abs() < 1e-9,
                "{name}: {} and {}",
                gap(seed),
                gap(0)
            );
        }
    }
}

#[test]
fn far_points_stay_finite() {
    for (name, model) in models() {
        for far in [-50.0, 50.0] {
            let (value, gradient) = evaluate(&*model, &vec![far; model.dimension()]);
            assert!(
                gradient.iter().chain([&value]).all(|x| x.is_finite()),
                "{name} at {far}"
            );
        }
    }
}

#[test]
fn compiled_models_have_the_hand_written_gradients() {
    use mc_model::{GradientTarget, Points, Target};
    for (name, by_hand) in models() {
        let posterior = Posterior {
            name,
            data: data(),
            reference: None,
        };
        let (model, x) = (
            posterior.compiled().unwrap(),
            spread(7, by_hand.dimension()),
        );
        let mut gradient = x.clone();
        model
            .log_density_and_gradient(
                &mut model.workspace(),
                Points::single(&x),
                &mut [0.0],
                &mut gradient,
            )
            .unwrap();
        for (found, expected) in gradient.iter().zip(evaluate(&*by_hand, &x).1) {
            assert!(
                (found - expected).abs() < 1e-10 * (1.0 + expected.abs()),
                "{name}: {found} against {expected}"
            );
        }
    }
}
