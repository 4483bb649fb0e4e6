//! Problems with known answers.

use mc_is::prelude::*;
use mc_is::special::{gamma_survival, normal_cdf, normal_survival};
use serde_json::Value;

pub type Function = Box<dyn Fn(&[f64]) -> f64 + Sync>;

pub struct Problem {
    pub name: String,
    pub dimension: usize,
    pub function: Function,
    pub exact: f64,
}

fn problem(
    name: &str,
    dimension: usize,
    exact: f64,
    function: impl Fn(&[f64]) -> f64 + Sync + 'static,
) -> Problem {
    Problem {
        name: name.into(),
        dimension,
        function: Box::new(function),
        exact,
    }
}

impl Problem {
    /// As a limit state of standard normals.
    pub fn event(&self) -> RareEvent<'_> {
        rare_event(
            Independent::new(StandardNormal, self.dimension),
            &self.function,
        )
    }

    /// As an integrand on the unit cube.
    pub fn integral(&self) -> Vegas<'_> {
        vegas(&vec![(0.0, 1.0); self.dimension], &self.function)
    }
}

pub fn squares(x: &[f64]) -> f64 {
    x.iter().map(|x| x * x).sum()
}

/// The mean of `function` of a standard normal, by the midpoint rule.
pub fn normal_mean(function: impl Fn(f64) -> f64) -> f64 {
    let points = (0..24_000).map(|index| (f64::from(index) + 0.5) / 1000.0 - 12.0);
    points
        .map(|z| function(z) * StandardNormal.log_density(z).exp() / 1000.0)
        .sum()
}

/// A half-space in 100 dimensions, four separate regions, and a narrow one.
pub fn standard_events() -> [Problem; 3] {
    [
        problem("normal_sum", 100, 9.865_876_450_376_98e-10, |x| {
            60.0 - x.iter().sum::<f64>()
        }),
        problem("four_branch", 2, 4.771_136_955_820_138e-7, |x| {
            let (u, v) = ((x[0] + x[1]) / 2f64.sqrt(), (x[0] - x[1]) / 2f64.sqrt());
            (5.0 + 0.2 * v * v - u.abs()).min(5.25 - v.abs())
        }),
        problem("paraboloid", 10, 1.460_264_508_373_774e-7, |x| {
            4.0 + 0.25 * squares(&x[1..]) - x[0]
        }),
    ]
}

/// Events of shapes that are known to mislead one method or another.
pub fn other_events() -> Vec<Problem> {
    let tail = normal_survival;
    let largest = |x: &[f64]| x.iter().copied().fold(f64::MIN, f64::max);
    let any_of = |count: f64, each: f64| -(count * (-each).ln_1p()).exp_m1();
    let hidden = move |x: &[f64]| (5.0 - x[0]).min(20.0 * (4.7 + x[1]));
    let within = |x: f64, radius: f64| (radius * radius - x * x).max(0.0).sqrt();
    vec![
        problem("both ends", 1, 2.0 * tail(5.0), |x| 5.0 - x[0].abs()),
        problem("both ends of a sum", 100, 2.0 * tail(5.0), |x| {
            50.0 - x.iter().sum::<f64>().abs()
        }),
        problem("any of 5 in 100", 100, any_of(5.0, tail(5.0)), move |x| {
            5.0 - largest(&x[..5])
        }),
        problem("any of 20", 20, any_of(20.0, tail(5.0)), move |x| {
            5.0 - largest(x)
        }),
        problem("any of 100", 100, any_of(100.0, tail(5.0)), move |x| {
            5.0 - largest(x)
        }),
        problem("all of 6", 6, tail(1.8).powi(6), |x| {
            1.8 - x.iter().copied().fold(f64::MAX, f64::min)
        }),
        problem("a steep branch", 2, tail(5.0) + tail(4.7), hidden),
        problem("a steep branch in 100", 100, tail(5.0) + tail(4.7), hidden),
        problem("outside a circle", 2, gamma_survival(15.0, 1.0), |x| {
            30.0 - squares(x)
        }),
        problem("outside a sphere", 10, gamma_survival(25.0, 5.0), |x| {
            50.0 - squares(x)
        }),
        problem(
            "outside a sphere in 100",
            100,
            gamma_survival(90.0, 50.0),
            |x| 180.0 - squares(x),
        ),
        problem(
            "concave",
            50,
            normal_mean(|z| tail(5.5 - 0.2 * z * z)),
            |x| 5.5 - 0.2 * x[1] * x[1] - x[0],
        ),
        problem("a product", 2, normal_mean(|z| tail(14.0 / z.abs())), |x| {
            14.0 - x[0] * x[1]
        }),
        problem(
            "waves",
            2,
            normal_mean(|z| tail(5.0 + (3.0 * z).sin())),
            |x| 5.0 + (3.0 * x[1]).sin() - x[0],
        ),
        problem(
            "a small disc",
            2,
            normal_mean(|z| tail(3.0 - within(z, 0.1)) - tail(3.0 + within(z, 0.1))),
            |x| (x[0] - 3.0).hypot(x[1]) - 0.1,
        ),
        problem(
            "a thin slab",
            5,
            normal_cdf(3.001) - normal_cdf(2.999),
            |x| (x[0] - 3.0).abs() - 0.001,
        ),
        problem("an exponential load", 10, tail(5.0), |x| {
            15f64.exp() - (3.0 * x[0]).exp()
        }),
        problem("yes or no", 3, 2.0 * tail(4.5), |x| {
            f64::from(x[0].abs() < 4.5)
        }),
        problem("often yes", 3, tail(3.0), |x| f64::from(x[0] < 3.0)),
        problem("whole numbers", 10, tail(5.0), |x| (5.0 - x[0]).ceil()),
        problem("far out", 10, tail(15.0), |x| 15.0 - x[0]),
        problem("not so rare", 10, tail(2.0), |x| 2.0 - x[0]),
    ]
}

/// Genz's six families, in 2, 8 and 20 dimensions.
pub fn genz() -> Vec<Problem> {
    let cases: Value = serde_json::from_str(include_str!("../fixtures/genz.json")).unwrap();
    let case = |case: &Value| {
        let list = |key: &str| serde_json::from_value::<Vec<f64>>(case[key].clone()).unwrap();
        let (family, a, u) = (case["family"].as_str().unwrap(), list("a"), list("u"));
        let (dimension, first, second) = (a.len(), u[0], u[1]);
        let sum = move |x: &[f64], term: fn(f64, f64, f64) -> f64| {
            x.iter()
                .zip(&a)
                .zip(&u)
                .map(|((x, a), u)| term(*x, *a, *u))
                .sum::<f64>()
        };
        let function: Function = match family {
            "oscillatory" => {
                Box::new(move |x| (std::f64::consts::TAU * first + sum(x, |x, a, _| a * x)).cos())
            }
            "product_peak" => {
                let (a, u) = (list("a"), list("u"));
                Box::new(move |x| {
                    (0..x.len())
                        .map(|i| a[i].powi(-2) + (x[i] - u[i]).powi(2))
                        .product::<f64>()
                        .recip()
                })
            }
            "corner_peak" => {
                Box::new(move |x| (1.0 + sum(x, |x, a, _| a * x)).powi(-1 - x.len() as i32))
            }
            "gaussian" => Box::new(move |x| (-sum(x, |x, a, u| (a * (x - u)).powi(2))).exp()),
            "continuous" => Box::new(move |x| (-sum(x, |x, a, u| a * (x - u).abs())).exp()),
            _ => Box::new(move |x| {
                f64::from(x[0] <= first && x[1] <= second) * sum(x, |x, a, _| a * x).exp()
            }),
        };
        Problem {
            name: format!("{family} in {dimension}"),
            dimension,
            function,
            exact: case["value"].as_f64().unwrap(),
        }
    };
    cases["genz"].as_array().unwrap().iter().map(case).collect()
}

/// The log density of a round Gaussian whose centre has the coordinates `centre(axis)`.
fn bump(x: &[f64], centre: impl Fn(usize) -> f64, deviation: f64) -> f64 {
    let squares: f64 = x
        .iter()
        .enumerate()
        .map(|(axis, x)| (x - centre(axis)).powi(2))
        .sum();
    -0.5 * squares / (deviation * deviation)
        - x.len() as f64 * (deviation * std::f64::consts::TAU.sqrt()).ln()
}

fn log_sum(logs: &[f64]) -> f64 {
    let most = logs.iter().copied().fold(f64::MIN, f64::max);
    most + logs.iter().map(|log| (log - most).exp()).sum::<f64>().ln()
}

/// Three far modes of unequal masses and widths in ten dimensions; the log density of a mass of 10.
pub fn three_modes() -> Problem {
    problem("three modes", 10, 10.0, |x| {
        log_sum(&[
            5f64.ln() + bump(x, |_| -3.0, 1.0),
            3f64.ln() + bump(x, |_| 3.0, 0.8),
            2f64.ln() + bump(x, |axis| if axis % 2 == 0 { 3.0 } else { -3.0 }, 1.2),
        ])
    })
}

/// Log densities of other shapes, with their masses.
pub fn other_targets() -> Vec<Problem> {
    let unit = |z: f64| StandardNormal.log_density(z);
    vec![
        problem("unlike modes", 10, 3.0, |x| {
            log_sum(&[
                bump(x, |_| -4.0, 0.7),
                bump(x, |_| 0.0, 1.0),
                bump(x, |axis| 5.0 - axis as f64, 0.8),
            ])
        }),
        problem("five modes", 6, 5.0, |x| {
            log_sum(&[0, 1, 2, 3, 4].map(|mode| bump(x, |axis| 8.0 * f64::from(axis == mode), 0.6)))
        }),
        problem("a banana", 4, 1.0, move |x| {
            bump(&x[..1], |_| 0.0, 3.0) + unit(x[1] - 0.3 * x[0] * x[0]) + unit(x[2]) + unit(x[3])
        }),
        problem("far and narrow", 5, 1.0, |x| {
            bump(x, |axis| 100.0 * axis as f64, 0.01)
        }),
        problem("unlike scales", 3, 1.0, move |x| {
            unit(x[0] * 1e3) + unit(x[1] / 1e3) + unit(x[2])
        }),
        problem("a ridge", 2, 1e-5, move |x| {
            unit(x[0]) + unit((x[1] - x[0]) / 1e-5)
        }),
        problem("a cube", 4, 1.0, |x| {
            f64::from(x.iter().all(|x| (0.0..1.0).contains(x))).ln()
        }),
        problem("exponentials", 8, 1.0, |x| {
            f64::from(x.iter().all(|&x| x > 0.0)).ln() - x.iter().sum::<f64>()
        }),
        problem("thirty dimensions", 30, 1.0, move |x| {
            unit(x[0]) + x.windows(2).map(|x| unit(x[1] - 0.8 * x[0])).sum::<f64>()
        }),
    ]
}
