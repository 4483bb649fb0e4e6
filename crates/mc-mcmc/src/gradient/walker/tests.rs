//! The walker against hand arithmetic and naive twins.

use faer::Mat;
use mc_classic::prelude::*;

use super::*;
use crate::gradient::MassMatrix;
use crate::gradient::mass::Correlation;

/// Gives every chain the same momentum and the same uniform, again and again.
struct Scripted<'a>(&'a [f64], f64);

impl Noise for Scripted<'_> {
    fn uniforms(&mut self, _: Layout, _: Set) -> Row {
        [self.1; 8]
    }

    fn normals(&mut self, layout: Layout, lanes: Set, vector: &mut [Row]) {
        for chain in members(layout.chains_in(lanes)) {
            layout.write(vector, chain, self.0);
        }
    }
}

/// V = Σ (1 + i) xᵢ² / 2.
fn bowl(x: &[f64]) -> (f64, Vec<f64>) {
    let gradient: Vec<f64> = (1..).zip(x).map(|(i, x)| -f64::from(i) * x).collect();
    (dot(x, &gradient) / 2.0, gradient)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn read(layout: Layout, rows: &[Row], chain: usize) -> Vec<f64> {
    let mut values = vec![0.0; layout.dimension];
    layout.read(rows, chain, &mut values);
    values
}

fn layouts(dimension: usize) -> [Layout; 2] {
    [false, true].map(|across_chains| Layout {
        dimension,
        across_chains,
    })
}

/// Follows one trajectory from `start` in the last chain, while the others run longer or shorter.
fn walk(
    layout: Layout,
    mass: &MassMatrix,
    rule: Rule,
    step: f64,
    start: &[f64],
    noise: &mut dyn Noise,
) -> (Transition, Vec<f64>, Vec<f64>) {
    let (mut walker, last) = (Walker::new(layout), layout.chains() - 1);
    let mass = mass.sized(start.len()).unwrap();
    let evaluate = |walker: &mut Walker| {
        let (positions, log_densities, gradients) = walker.request();
        for chain in 0..=last {
            let (log_density, gradient) = bowl(&read(layout, positions, chain));
            layout.set(log_densities, chain, log_density);
            layout.write(gradients, chain, &gradient);
        }
    };
    walker.configure(
        rule,
        &Arc::new(Factor::new(layout, &mass.correlation)),
        false,
    );
    for chain in 0..=last {
        walker.place(chain, start, &mass.scales);
        walker.set_step_size(chain, step * (1 + last - chain) as f64);
    }
    evaluate(&mut walker);
    walker.settle();
    let mut launched = ALL;
    loop {
        walker.drift(launched, noise);
        evaluate(&mut walker);
        launched = walker.absorb(noise);
        if launched >> last == 1 {
            let ends = [walker.heads(), &walker.momentum].map(|rows| read(layout, rows, last));
            let [position, momentum] = ends;
            return (walker.transition(last), position, momentum);
        }
    }
}

fn length(steps: usize) -> Rule {
    Rule::Length {
        steps,
        jitter: false,
    }
}

fn normals(count: usize, rng: &mut SimdRng) -> Vec<f64> {
    (0..count).map(|_| rng.sample(StandardNormal)).collect()
}

fn assert_close(found: &[f64], expected: &[f64]) {
    let is_close = found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() < 1e-11);
    assert!(is_close, "{found:?} is not {expected:?}");
}

#[test]
fn a_leapfrog_step_matches_hand_arithmetic() {
    for layout in layouts(1) {
        let (unit, noise) = (MassMatrix::default(), &mut Scripted(&[0.0], 0.5));
        let (transition, x, p) = walk(layout, &unit, length(1), 0.5, &[1.0], noise);
        assert_eq!((x[0], p[0]), (0.875, -0.46875));
        assert_eq!(transition.energy, (0.875 * 0.875 + 0.46875 * 0.46875) / 2.0);
    }
}

#[test]
fn the_error_is_cubic_in_a_step_and_quadratic_over_a_trajectory() {
    let error = |step: f64, steps: usize| {
        let (unit, noise) = (MassMatrix::default(), &mut Scripted(&[0.5], 0.5));
        let (_, x, p) = walk(Layout::along(1), &unit, length(steps), step, &[1.0], noise);
        let (sin, cos) = mc_simd::sin_cos(step * steps as f64);
        [x[0] - (cos + 0.5 * sin), p[0] - (0.5 * cos - sin)]
    };
    for part in 0..2 {
        assert!((error(0.02, 1)[part] / error(0.01, 1)[part] - 8.0).abs() < 0.1);
        assert!((error(0.02, 50)[part] / error(0.01, 100)[part] - 4.0).abs() < 0.01);
    }
}

/// A diagonal, a low-rank and a dense matrix, each with its L.
fn masses(dimension: usize, rng: &mut SimdRng) -> Vec<(MassMatrix, Mat<f64>)> {
    let scales: Vec<f64> = (0..dimension).map(|_| 0.2 + rng.random::<f64>()).collect();
    let random = Mat::from_fn(dimension, dimension, |_, _| rng.random::<f64>() - 0.5);
    let identity = Mat::<f64>::identity(dimension, dimension);
    let directions = random.subcols(0, dimension.min(2)).qr().compute_thin_Q();
    let gains = &[2.0, -0.5][..directions.ncols()];
    let low_rank = &identity + crate::gradient::mass::along(&directions, gains);
    let variances = gains
        .iter()
        .map(|gain| (gain + 1.0) * (gain + 1.0))
        .collect();
    let lower = Mat::from_fn(dimension, dimension, |i, j| {
        identity[(i, j)] + f64::from(j < i) * random[(i, j)]
    });
    let pairs = [
        (Correlation::None, identity.clone()),
        (
            Correlation::LowRank {
                directions,
                variances,
            },
            low_rank,
        ),
        (
            Correlation::Dense {
                lower: lower.clone(),
            },
            lower,
        ),
    ];
    let scaled = |(correlation, inner): (Correlation, Mat<f64>)| {
        let root = Mat::from_fn(dimension, dimension, |i, j| scales[i] * inner[(i, j)]);
        (MassMatrix::new(scales.clone(), correlation), root)
    };
    pairs.map(scaled).into()
}

/// A position and a whitened momentum.
type Point = [Vec<f64>; 2];

fn naive_leapfrog(root: &Mat<f64>, step: f64, [mut x, mut p]: Point) -> Point {
    let kick = |x: &[f64], p: &mut [f64]| {
        for (axis, p) in p.iter_mut().enumerate() {
            *p += step / 2.0 * dot(root.col_as_slice(axis), &bowl(x).1);
        }
    };
    kick(&x, &mut p);
    for (axis, x) in x.iter_mut().enumerate() {
        *x += step * (0..p.len()).map(|at| root[(axis, at)] * p[at]).sum::<f64>();
    }
    kick(&x, &mut p);
    [x, p]
}

#[test]
fn every_form_matches_a_naive_leapfrog_and_is_reversible() {
    let rng = &mut SimdRng::seed_from_u64(1);
    for dimension in [1, 3, 8, 9, 21] {
        for (mass, root) in masses(dimension, rng) {
            let covariance = &root * root.transpose();
            let (whole, variances) = (mass.covariance().unwrap(), mass.variances());
            assert!(
                whole
                    .diag()
                    .iter()
                    .zip(variances)
                    .all(|(entry, variance)| (entry / variance - 1.0).abs() < 1e-12)
            );
            for ((i, j), entry) in whole.indexed_iter() {
                assert_close(&[*entry], &[covariance[(i, j)]]);
            }
            let start = [normals(dimension, rng), normals(dimension, rng)];
            let naive = (0..5).fold(start.clone(), |point, _| naive_leapfrog(&root, 0.05, point));
            for layout in layouts(dimension) {
                let follow = |[x, p]: [&[f64]; 2]| {
                    walk(layout, &mass, length(5), 0.05, x, &mut Scripted(p, 0.5))
                };
                let (_, x, p) = follow([&start[0], &start[1]]);
                assert_close(&x, &naive[0]);
                assert_close(&p, &naive[1]);
                let (_, back, _) = follow([&x, &p.iter().map(|p| -p).collect::<Vec<_>>()]);
                assert_close(&back, &start[0]);
            }
        }
    }
}

fn has_turned(points: &[Point]) -> bool {
    let along = |end: &Point| {
        points
            .iter()
            .map(|point| dot(&point[1], &end[1]))
            .sum::<f64>()
    };
    along(&points[0]) <= 0.0 || along(&points[points.len() - 1]) <= 0.0
}

/// The checks made when the halves of `points` are joined.
fn halves_have_turned(points: &[Point]) -> bool {
    let half = points.len() / 2;
    has_turned(points) || has_turned(&points[..=half]) || has_turned(&points[half - 1..])
}

/// The steps and doublings of NUTS, keeping every point. The digits of `turns` reverse it.
fn naive_tree(
    root: &Mat<f64>,
    mut step: f64,
    start: Point,
    mut turns: f64,
    max_depth: u32,
) -> (usize, u32) {
    let mut points = vec![start];
    for depth in 0..max_depth {
        let old = points.len();
        for count in 1..=old {
            points.push(naive_leapfrog(root, step, points[points.len() - 1].clone()));
            let mut sizes = (1..=count.trailing_zeros()).map(|level| 1 << level);
            if sizes.any(|size| halves_have_turned(&points[points.len() - size..])) {
                return (points.len() - 1, depth);
            }
        }
        if halves_have_turned(&points) {
            return (points.len() - 1, depth + 1);
        }
        if turns >= 0.5 {
            points.reverse();
            step = -step;
        }
        turns = (2.0 * turns).fract();
    }
    (points.len() - 1, max_depth)
}

#[test]
fn the_tree_stops_where_a_naive_one_does() {
    let rng = &mut SimdRng::seed_from_u64(2);
    let (mut cut_short, mut at_limit) = (0, 0);
    for dimension in [1, 2, 5, 11].repeat(25) {
        for (mass, root) in masses(dimension, rng) {
            let [x, p] = [normals(dimension, rng), normals(dimension, rng)];
            let (step, turns) = (0.01 + 0.08 * rng.random::<f64>(), rng.random());
            let (steps, depth) = naive_tree(&root, step, [x.clone(), p.clone()], turns, 6);
            cut_short += usize::from(steps + 1 != 1 << depth);
            at_limit += usize::from(depth == 6);
            for layout in layouts(dimension) {
                let (rule, noise) = (Rule::NoUTurn { max_depth: 6 }, &mut Scripted(&p, turns));
                let (found, ..) = walk(layout, &mass, rule, step, &x, noise);
                assert_eq!((found.steps, found.depth), (steps as f64, depth.into()));
            }
        }
    }
    assert!(
        cut_short > 10 && at_limit > 10,
        "{cut_short} and {at_limit}"
    );
}

#[test]
fn a_chain_among_eight_draws_what_it_would_alone() {
    let rules = [
        Rule::NoUTurn { max_depth: 10 },
        Rule::Length {
            steps: 9,
            jitter: true,
        },
    ];
    for (seed, rule) in (0..200).zip(rules.iter().cycle()) {
        // In one dimension the layouts sum in the same order, but may draw normals differently.
        struct SameMomentum(Vec<SimdRng>);
        impl Noise for SameMomentum {
            fn uniforms(&mut self, layout: Layout, lanes: Set) -> Row {
                Generators(&mut self.0[8 - layout.chains()..]).uniforms(layout, lanes)
            }

            fn normals(&mut self, layout: Layout, lanes: Set, vector: &mut [Row]) {
                Scripted(&[0.7], 0.0).normals(layout, lanes, vector);
            }
        }
        let [alone, among] = layouts(1).map(|layout| {
            let noise = &mut SameMomentum(
                (0..8)
                    .map(|chain| SimdRng::stream(seed, &[chain]))
                    .collect(),
            );
            let (transition, ..) = walk(layout, &MassMatrix::default(), *rule, 0.2, &[1.0], noise);
            format!("{transition:?}")
        });
        assert_eq!(alone, among);
    }
}
