//! Gradients of random expressions, and what must stay out of them.

use mc_model::prelude::*;
use mc_model::{Law, Target};
use mc_rng::prelude::*;
use quickcheck::{Gen, QuickCheck};

use crate::support::*;

/// A prior with each kind of constraint, some of them bounded by an earlier parameter.
fn constrained<'m>(kind: usize, edge: Var<'m>) -> Law<'m> {
    match kind {
        0 => normal(edge, 1.5),
        1 => gamma_rate(edge.exp() + 1.0, 2.0),
        2 => normal(0.0, 2.0).below(edge),
        3 => beta(2.0, edge.exp()),
        4 => uniform(edge - 1.0, edge.exp() + 1.0),
        5 => logistic(0.0, 2.0).ordered(),
        6 => flat().above(edge).ordered(),
        7 => laplace(edge, 3.0).below(1.0).ordered(),
        8 => cauchy(0.0, 1.0).between(edge - 2.0, edge + 1.0).ordered(),
        9 => dirichlet(edge.exp() + 1.0),
        _ => student_t(edge.exp() + 2.0, 0.0, 1.0).above(-1.0),
    }
}

const CONSTRAINTS: usize = 11;
const OPERATIONS: usize = 50;

/// One operation on the vectors `a` and `b`, whose values are of modest size, and on `factor`.
fn operation<'m>(
    m: &'m Model,
    kind: usize,
    [a, b, factor]: [Var<'m>; 3],
    rng: &mut SimdRng,
) -> Var<'m> {
    let len = a.len();
    let (data, positive) = (spread(rng.random(), len), b.square() + 0.5);
    let mut indices = |count: usize, below: usize| {
        (0..count)
            .map(|_| rng.random_range(0..below))
            .collect::<Vec<_>>()
    };
    let (three, square) = (
        a.take(&indices(3, len)),
        b.take(&indices(9, len)).reshape(3, 3),
    );
    let (back, shuffled) = (indices(len, 3), indices(len, len));
    let tall = m.stack([a, b, a * b]).transpose();
    match kind {
        0 => a + b,
        1 => a - b.at(0),
        2 => a * b,
        3 => a / positive,
        4 => -a * &data + b.at(1) * &data - 2.0,
        5 => (a - 0.123).abs(),
        6 => positive.sqrt(),
        7 => a.exp(),
        8 => a.exp_m1(),
        9 => positive.ln(),
        10 => positive.ln_1p(),
        11 => a.sin() * b.cos(),
        12 => (a * 0.1).tan() + b.atan(),
        13 => a.sinh() - b.cosh(),
        14 => a.powi(3) + positive.powi(-2),
        15 => positive.powf(a),
        16 => a.logistic() + (1.0 / (positive + 1.0)).logit(),
        17 => a.softplus(),
        18 => a.log_add_exp(b),
        19 => positive.ln_gamma(),
        20 => a.normal_cdf() + b.normal_ln_cdf(),
        21 => a.max(b + 0.01) + a.min(0.321),
        22 => (a.less(0.05) & !b.greater(0.07) | a.equal(9.0)).select(a.square(), b),
        23 => a.at(0).greater_equal(0.011).select(a, b.sin()),
        24 => a.take(&shuffled),
        25 => m.concat([a.slice(1..), b.at(len - 1)]),
        26 => m.stack(a.iter().rev()),
        27 => a * b.sum() / len,
        28 => a - a.mean() + a.dot(b) / len,
        29 => a - b.log_sum_exp(),
        30 => a.softmax() * len,
        31 => a.cumulative_sum() / len,
        32 => tall.row_sums(),
        33 => tall.log_sum_exp(),
        34 => (tall * three).softmax().column(1),
        35 => (tall * a.as_column()).cumulative_sum().column(2),
        36 => tall.matmul(three),
        37 => a.matmul(tall).take(&back) / len,
        38 => tall.matmul(square).column(0),
        39 => m.concat([spread(1, 3 * len)]).reshape(len, 3).matmul(three),
        40 => m
            .concat([spread(2, 3 * len)])
            .reshape(len, 3)
            .matmul(square)
            .column(1),
        41 => (square.matmul(square.transpose()) + m.identity(3))
            .cholesky()
            .matmul(three)
            .take(&back),
        42 => (square + 9.0 * m.identity(3))
            .solve_lower(tall.transpose())
            .at(2),
        43 => factor.solve_lower_transposed(three).take(&back),
        44 => factor.matmul(square).diagonal().take(&back),
        45 => a.map(libm::erf, |x| {
            (-x * x).exp() * std::f64::consts::FRAC_2_SQRT_PI
        }),
        46 => three
            .apply(2, |x, values, jacobian| {
                values.copy_from_slice(&[x[0] * x[1], x[2].sin()]);
                jacobian.copy_from_slice(&[x[1], x[0], 0.0, 0.0, 0.0, x[2].cos()]);
                Ok(())
            })
            .take(&indices(len, 2)),
        47 => a + (three.take(&back) * &data + b.at(0) - &data).square().sum() / len,
        48 => m.log_density(
            a,
            mixture([
                (b.logistic(), normal(b, positive)),
                (positive, gumbel(0.0, 2.0)),
            ]),
        ),
        _ => m.stack(a.iter().scan(b.at(0), |state, x| {
            *state = (*state * b.at(1) * 0.3 + x).sin();
            Some(*state)
        })),
    }
}

/// A model of random operations that include `first`, on vectors of some length.
fn random_model(seed: u64, first: usize, len: usize) -> CompiledModel {
    let mut rng = SimdRng::seed_from_u64(seed);
    compiled(|m| {
        let edge = m.sample("edge", normal(0.0, 1.0));
        let factor = m.sample_matrix("factor", 3, 3, lkj_cholesky(edge.exp()));
        let few = m.sample_vector("few", 4, constrained(first % CONSTRAINTS, edge));
        let rows = m.sample_matrix(
            "rows",
            2,
            3,
            constrained(rng.random_range(0..CONSTRAINTS), edge),
        );
        let start = [few, m.concat([rows])].map(|values| {
            let places: Vec<_> = (0..len)
                .map(|_| rng.random_range(0..values.len()))
                .collect();
            (values.take(&places) * 0.5 + spread(rng.random(), len)).sin()
        });
        let mut values = start.to_vec();
        for step in 0..rng.random_range(1..6) {
            let [a, b] =
                [values.len() - 1, rng.random_range(0..values.len())].map(|place| values[place]);
            let kind = if step == 0 {
                first
            } else {
                rng.random_range(0..OPERATIONS)
            };
            let raw = operation(m, kind, [a, b, factor], &mut rng);
            if rng.random() {
                m.add_log_prior(&format!("term {step}"), raw * edge);
            }
            values.push(raw.tanh());
        }
        m.observe(
            "y",
            spread(seed, len),
            normal(values[values.len() - 1], edge.exp()),
        );
    })
}

/// Lengths below, at and beyond a tile.
const LENGTHS: [usize; 6] = [2, 5, 20, 64, 65, 150];

#[test]
fn every_operation_and_constraint_has_the_right_gradient() {
    for (first, len) in (0..OPERATIONS).flat_map(|first| LENGTHS.map(|len| (first, len))) {
        let model = random_model((first * len) as u64, first, len);
        let error = gradient_error(&model, &spread(len as u64, model.dimension()));
        assert!(
            error < 1e-6,
            "operation {first} at length {len} is off by {error:e}"
        );
    }
}

#[test]
fn random_expressions_have_the_right_gradient() {
    fn property(seed: u64, first: usize, len: usize) -> bool {
        let model = random_model(seed, first % OPERATIONS, LENGTHS[len % LENGTHS.len()]);
        gradient_error(&model, &spread(seed, model.dimension())) < 1e-6
    }
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(100, 1))
        .tests(500)
        .quickcheck(property as fn(_, _, _) -> _);
}

#[test]
fn vectors_too_long_to_store_have_the_right_gradient() {
    for first in [18, 27, 29, 30, 47] {
        let model = random_model(7, first, 17_000);
        assert_gradient(&model, &spread(7, model.dimension()));
    }
}

#[test]
fn the_check_catches_a_wrong_derivative() {
    let model = compiled(|m| {
        m.add_log_prior(
            "term",
            m.sample("x", flat()).map(f64::sin, |x| 1.0001 * x.cos()),
        )
    });
    assert!(gradient_error(&model, &[0.3]) > 1e-5);
}

#[test]
fn a_nan_on_the_unchosen_side_stays_out() {
    type Side = for<'m> fn(&'m Model, Var<'m>, Var<'m>) -> Var<'m>;
    // Each is NaN or infinite where x is negative, or where s is.
    let sides: [Side; 8] = [
        |_, x, _| x.sqrt(),
        |_, x, s| x.ln() * s.square() + s,
        |_, x, s| x * s.sqrt(),
        |_, x, s| s / (x + x.abs()),
        |_, x, _| x.ln().sum() * x,
        |_, x, _| x.sqrt().cumulative_sum().exp(),
        |m, x, _| (m.identity(x.len()) * x).cholesky().solve_lower(x),
        |m, x, s| m.log_density(x, gamma_rate(s, 1.0)),
    ];
    for (side, len) in sides
        .into_iter()
        .flat_map(|side| [1, 3, 70].map(|len| (side, len)))
    {
        let model = compiled(|m| {
            let (x, s) = (m.sample_vector("x", len, flat()), m.sample("s", flat()));
            m.add_log_prior("by element", x.greater(0.0).select(side(m, x, s), 2.0 * x));
            m.add_log_prior("as a whole", s.less(0.0).select(x + s, side(m, x, s)));
        });
        let (value, gradient) = with_gradients(&model, &vec![-1.0; len + 1]);
        assert_eq!(value, [-4.0 * len as f64]);
        assert_eq!(gradient, [vec![3.0; len], vec![len as f64]].concat());
    }
}

#[test]
fn a_nan_in_an_unused_element_stays_out() {
    let model = compiled(|m| m.add_log_prior("term", m.sample_vector("x", 3, flat()).sqrt().at(1)));
    assert_eq!(
        with_gradients(&model, &[-1.0, 4.0, 0.0]),
        (vec![2.0], vec![0.0, 0.25, 0.0])
    );
}
