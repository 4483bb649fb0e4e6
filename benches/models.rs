//! Building models, and their gradients at eight points.

use criterion::{Criterion, Throughput};
use mc_model::prelude::*;
use mc_model::{GradientTarget, Points, Target};
use mc_rng::prelude::*;

/// A statement about the data `x` and `y`, with two real parameters and a positive one.
type Likelihood = for<'m> fn(&'m Model, [Var<'m>; 2], [Var<'m>; 3]);

const LIKELIHOODS: [(&str, Likelihood); 4] = [
    ("normal", |m, [x, y], [a, b, s]| {
        m.observe("out", y, normal(a + b * x, s))
    }),
    ("logistic", |m, [x, y], [a, b, _]| {
        m.observe(
            "out",
            y.greater(0.5).select(1, 0),
            bernoulli_logit(a + b * x),
        )
    }),
    ("mixture", |m, [_, y], [a, b, s]| {
        m.observe(
            "out",
            y,
            mixture([(0.3, normal(a, s)), (0.7, normal(b, s))]),
        )
    }),
    ("recursion", |m, [x, y], [a, b, s]| {
        let levels = x.iter().scan(a, |level, x| {
            *level = b * *level + x;
            Some(*level)
        });
        m.observe("out", y, normal(m.stack(levels), s));
    }),
];

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut rng = SimdRng::seed_from_u64(1);
    for (name, likelihood) in LIKELIHOODS {
        let mut group = criterion.benchmark_group(name);
        for rows in [10, 10_000] {
            let [x, y] = [(); 2].map(|()| (0..rows).map(|_| rng.random()).collect::<Vec<f64>>());
            let build = || {
                let m = Model::new();
                let parameters = [
                    m.sample("a", flat()),
                    m.sample("b", flat()),
                    m.sample("s", half_normal(1.0)),
                ];
                likelihood(&m, [m.data("x", &x), m.data("y", &y)], parameters);
                m.compile().expect("the model is valid")
            };
            group.throughput(Throughput::Elements(rows));
            group.bench_function(format!("build/{rows}"), |bencher| bencher.iter(build));

            let model = build();
            let (mut workspace, mut values, mut gradients) =
                (model.workspace(), [0.0; 8], [0.0; 24]);
            group.bench_function(format!("gradient/{rows}"), |bencher| {
                bencher.iter(|| {
                    model.log_density_and_gradient(
                        &mut workspace,
                        Points::new(&[0.1; 24], 3),
                        &mut values,
                        &mut gradients,
                    )
                });
            });
        }
    }
    criterion.final_summary();
}
