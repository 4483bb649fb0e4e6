//! Kernels on a standard normal, stepped by hand and by the driver.

use std::hint::black_box;

use mc_mcmc::prelude::*;

use crate::{figure, row};

/// Two acceptance rates, or mean squares, from a run each.
const NOISE: f64 = 0.1;

pub fn compare() {
    for dimension in black_box([1, 3, 10, 24, 100, 10_000]) {
        let steps = (400_000 / (dimension + 3)).max(400);
        walks(dimension, steps);
        trajectories(dimension, steps);
        if dimension <= 100 {
            scans(dimension, steps);
        }
    }
    for (chains, draws) in [(4, 1000), (4, 100_000), (1, 3_000_000)] {
        keeping_draws(chains, draws);
    }
    [1, 10].into_iter().for_each(black_box_sampler);
}

fn log_density(x: &[f64]) -> f64 {
    -0.5 * x.iter().map(|x| x * x).sum::<f64>()
}

fn with_gradient(x: &[f64], gradient: &mut [f64]) -> f64 {
    let mut squares = 0.0;
    for (x, slope) in x.iter().zip(gradient) {
        (*slope, squares) = (-x, squares + x * x);
    }
    -0.5 * squares
}

fn rng() -> SimdRng {
    SimdRng::seed_from_u64(1)
}

#[inline(always)]
fn normal(rng: &mut impl Rng) -> f64 {
    rng.sample(StandardNormal)
}

/// The mean over some steps of what `watch` sees.
#[inline(never)]
fn stepped<T>(
    mut kernel: impl Kernel<Vec<f64>, T>,
    target: &mut T,
    (dimension, steps): (usize, usize),
    watch: impl Fn(Step, &[f64]) -> f64,
) -> f64 {
    let (mut rng, mut x, mut total) = (AnyRng::from(rng()), vec![0.3; dimension], 0.0);
    for _ in 0..steps {
        let step = kernel.step(target, &mut x, &mut rng).unwrap();
        total += watch(step, black_box(&x));
    }
    total / steps as f64
}

fn acceptance(step: Step, _: &[f64]) -> f64 {
    step.acceptance_probability
}

fn first_square(_: Step, x: &[f64]) -> f64 {
    x[0] * x[0]
}

/// Random-walk Metropolis. Returns the acceptance rate, and shows `keep` each draw with its log
/// density and acceptance probability.
#[inline(never)]
fn hand_walk(
    (dimension, steps): (usize, usize),
    mut log_density: impl FnMut(&[f64]) -> f64,
    mut keep: impl FnMut(&[f64], [f64; 2]),
) -> f64 {
    let (mut rng, mut x, mut y) = (rng(), vec![0.3; dimension], vec![0.0; dimension]);
    let (size, mut here, mut total) = (walk_size(dimension), log_density(&x), 0.0);
    for _ in 0..steps {
        y.iter_mut()
            .zip(&x)
            .for_each(|(y, x)| *y = x + size * normal(&mut rng));
        let there = log_density(&y);
        let chance = (there - here).exp().min(1.0);
        if rng.random::<f64>() < chance {
            std::mem::swap(&mut x, &mut y);
            here = there;
        }
        total += chance;
        keep(black_box(&x), [here, chance]);
    }
    total / steps as f64
}

fn walk_size(dimension: usize) -> f64 {
    2.4 / (dimension as f64).sqrt()
}

fn walks(dimension: usize, steps: usize) {
    let (size, run) = (walk_size(dimension), (dimension, steps));
    let (target, walk) = (
        &mut density::from_fn(log_density),
        RandomWalk::new(size).unwrap(),
    );
    let hand = || hand_walk(run, log_density, |_, _| {});
    let ours = || stepped(walk.clone(), target, run, acceptance);
    row(&format!("RandomWalk {dimension}"), NOISE, ours, hand);

    let metropolis = Metropolis::new(move |_: &Vec<f64>, y, rng| {
        y.iter_mut().for_each(|y| *y += size * normal(rng));
    });
    let ours = || stepped(metropolis.clone(), target, run, acceptance);
    row(&format!("Metropolis {dimension}"), NOISE, ours, hand);

    let bounded = Block::bounded(vec![(-1.0, 2.0); dimension], walk.clone());
    let ours = || stepped(bounded.clone(), target, run, acceptance);
    row(&format!("bounded {dimension}"), NOISE, ours, || {
        // The shift starts it at 0.3 on the bounded scale, as ours does.
        let (mut x, shift) = (vec![0.0; dimension], 0.3 - f64::ln(1.3 / 1.7));
        let on_the_line = |free: &[f64]| {
            let mut log_jacobian = 0.0;
            for (x, free) in x.iter_mut().zip(free) {
                let share = 1.0 / (1.0 + (shift - free).exp());
                *x = 3.0 * share - 1.0;
                log_jacobian += (share * (1.0 - share)).ln();
            }
            log_jacobian + log_density(&x)
        };
        hand_walk(run, on_the_line, |_, _| {})
    });

    let target = target::from_fn(dimension, log_density);
    let ours = || {
        let driver = Driver::on_target(walk.clone(), &target).starts([vec![0.3; dimension]]);
        let fit = driver.warmup(0).draws(steps).threads(1).run().unwrap();
        fit.trace("accept_stat__").unwrap().mean().unwrap()
    };
    row(&format!("kept walk {dimension}"), NOISE, ours, || {
        let mut rows = Vec::new();
        let rate = hand_walk(run, log_density, |x, statistics| {
            rows.extend(statistics);
            rows.extend_from_slice(x);
        });
        figure(rows, |_| rate)
    });
}

fn trajectories(dimension: usize, gradients: usize) {
    let target = &mut density::from_target(target::from_gradient_fn(dimension, with_gradient));
    let size = 0.8 / (dimension as f64).powf(0.25);
    for length in black_box([1, 10]) {
        let (run, kernel) = (
            (dimension, gradients / length),
            Hmc::new(size, length).unwrap(),
        );
        let ours = || stepped(kernel.clone(), target, run, acceptance);
        let name = format!("Hmc of {length} in {dimension}");
        row(&name, NOISE, ours, || hand_hmc(run, size, length));
    }
}

#[inline(never)]
fn hand_hmc((dimension, steps): (usize, usize), size: f64, length: usize) -> f64 {
    let [mut x, mut x_force, mut y, mut y_force, mut momentum] =
        [(); 5].map(|()| vec![0.3; dimension]);
    let (mut rng, mut here, mut total) = (rng(), with_gradient(&x, &mut x_force), 0.0);
    for _ in 0..steps {
        y.copy_from_slice(&x);
        y_force.copy_from_slice(&x_force);
        momentum.fill_with(|| normal(&mut rng));
        let (start, mut there) = (here + log_density(&momentum), here);
        for _ in 0..length {
            for ((p, y), force) in momentum.iter_mut().zip(&mut y).zip(&y_force) {
                *p += 0.5 * size * force;
                *y += size * *p;
            }
            there = with_gradient(&y, &mut y_force);
            momentum
                .iter_mut()
                .zip(&y_force)
                .for_each(|(p, force)| *p += 0.5 * size * force);
        }
        let chance = (there + log_density(&momentum) - start).exp().min(1.0);
        if rng.random::<f64>() < chance {
            std::mem::swap(&mut x, &mut y);
            std::mem::swap(&mut x_force, &mut y_force);
            here = there;
        }
        total += chance;
        black_box(&mut x);
    }
    total / steps as f64
}

fn scans(dimension: usize, steps: usize) {
    const WIDTH: f64 = 3.0;
    let (target, run) = (&mut density::from_fn(log_density), (dimension, steps / 3));
    let slice = |axis| Block::coordinates([axis], Slice::new(WIDTH).unwrap());
    let scan = Gibbs::systematic().blocks((0..dimension).map(slice));
    let ours = || stepped(scan.clone(), target, run, first_square);
    row(
        &format!("slice scan {dimension}"),
        3.0 * NOISE,
        ours,
        || hand_slices(run, WIDTH),
    );

    #[inline(always)]
    fn redraw(x: &mut [f64], axis: usize, rng: &mut impl Rng) {
        x[axis] = 0.5 * x[axis.checked_sub(1).unwrap_or(x.len() - 1)] + normal(rng);
    }
    let update = |axis| Update::from_fn(move |x: &mut Vec<f64>, rng| redraw(x, axis, rng));
    let (scan, steps) = (
        Gibbs::random().blocks((0..dimension).map(update)),
        steps * dimension,
    );
    let ours = || stepped(scan.clone(), &mut (), (dimension, steps), first_square);
    row(
        &format!("random scan {dimension}"),
        2.0 * NOISE,
        ours,
        || {
            let (mut rng, mut x, mut total) = (rng(), vec![0.3; dimension], 0.0);
            for _ in 0..steps {
                redraw(&mut x, rng.random_range(0..dimension), &mut rng);
                total += black_box(&mut x)[0].powi(2);
            }
            total / steps as f64
        },
    );
}

/// Slice sampling along each axis in turn. Returns the first coordinate's mean square.
#[inline(never)]
fn hand_slices((dimension, steps): (usize, usize), width: f64) -> f64 {
    let (mut rng, mut x) = (rng(), vec![0.3; dimension]);
    let (mut here, mut total) = (log_density(&x), 0.0);
    for _ in 0..steps {
        for axis in 0..dimension {
            let (level, start) = (here - rng.sample::<f64, _>(Exp1), x[axis]);
            let mut at = |value| {
                x[axis] = value;
                log_density(&x)
            };
            let mut left = start - width * rng.random::<f64>();
            let mut right = left + width;
            while at(left) >= level {
                left -= width;
            }
            while at(right) >= level {
                right += width;
            }
            here = loop {
                let value = left + (right - left) * rng.random::<f64>();
                match at(value) {
                    there if there >= level => break there,
                    _ if value < start => left = value,
                    _ => right = value,
                }
            };
        }
        total += black_box(&mut x)[0].powi(2);
    }
    total / steps as f64
}

fn keeping_draws(chains: usize, draws: usize) {
    let kernel = Metropolis::new(|_: &f64, y, rng| *y += 2.4 * normal(rng));
    let target = density::from_fn(|x: &f64| -0.5 * x * x);
    let ours = || {
        let driver = Driver::new(kernel.clone(), target.clone(), [0.0]).chains(chains);
        let fit = driver.warmup(0).draws(draws).threads(1).run().unwrap();
        fit.trace("accept_stat__")
            .unwrap()
            .pooled()
            .iter()
            .take(1000)
            .sum::<f64>()
            / 1000.0
    };
    row(
        &format!("kept scalar {chains}x{draws}"),
        NOISE,
        ours,
        || {
            let mut rng = rng();
            let chain = |_| {
                let (mut x, mut here, mut rows) = (0.0, 0.0, Vec::new());
                for _ in 0..draws {
                    let y = x + 2.4 * normal(&mut rng);
                    let chance = (-0.5 * y * y - here).exp().min(1.0);
                    if rng.random::<f64>() < chance {
                        (x, here) = (y, -0.5 * y * y);
                    }
                    rows.push([here, chance, x]);
                }
                rows
            };
            figure(Vec::from_iter((0..chains).map(chain)), |chains| {
                chains[0][..1000].iter().map(|row| row[1]).sum::<f64>() / 1000.0
            })
        },
    );
}

/// The loop is told the best proposal, needs no warm-up, and runs to the same least ESS.
fn black_box_sampler(dimension: usize) {
    let sample = || {
        let parameters = (0..dimension).map(|axis| Parameter::real(format!("x{axis}")));
        sample_fn(parameters, log_density).threads(1).run().unwrap()
    };
    let walk = |steps| {
        let mut rows = Vec::new();
        hand_walk((dimension, steps), log_density, |x, _| {
            rows.extend_from_slice(x)
        });
        rows
    };
    const TRIAL: usize = 100_000;
    let trial = Draws::new((0..dimension).map(|axis| axis.to_string()), [walk(TRIAL)]);
    let ess = |draws: &Draws| draws.summary().least_ess().unwrap();
    let steps = TRIAL as f64 * ess(&sample()) / ess(&trial.unwrap());
    let ours = || sample().trace("x0").unwrap().mean().unwrap();
    row(&format!("sample_fn {dimension}"), 2.0 * NOISE, ours, || {
        walk(steps as usize).iter().step_by(dimension).sum::<f64>() / steps
    });
}
