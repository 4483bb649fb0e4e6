//! The same bits in any lane, at any instruction level and on any number of threads.

use mc_model::Target;
use mc_model::prelude::*;
use mc_simd::at_each_level;
use ndarray::Array2;

use crate::support::*;

fn model() -> CompiledModel {
    let (x, y) = (spread(1, 150), spread(2, 150));
    compiled(|m| {
        let (b, share) = (
            m.sample_vector("b", 3, normal(0.0, 1.0)),
            m.sample("share", dirichlet([2.0, 3.0])),
        );
        let line = b.at(0) + b.at(1) * &x + b.at(2) * &y;
        m.observe("plain", &y, normal(b.at(0) + b.at(1) * &x, share.at(0)));
        m.observe(
            "mixed",
            &x,
            mixture(share.iter().map(|share| {
                (
                    share,
                    student_t(3.0, line, (line * 30.0 * share).exp() + 1e-30),
                )
            })),
        );
    })
}

fn bits(values: &[f64]) -> Vec<u64> {
    values.iter().map(|value| value.to_bits()).collect()
}

/// Every kind of step, on vectors of `len` elements.
fn mixed_model(len: usize) -> CompiledModel {
    let design = Array2::from_shape_vec((len, 3), spread(1, 3 * len)).unwrap();
    let (y, groups) = (
        spread(2, len),
        Vec::from_iter((0..len).map(|row| row * row % 5)),
    );
    let outcomes = Vec::from_iter(y.iter().map(|&y| y > 0.0));
    compiled(|m| {
        let slopes = m.sample_vector("slope", 3, normal(0.0, 1.0));
        let effects = m.sample_vector("effect", 5, normal(0.0, 1.0));
        let own = m.sample_vector("own", len + 1, normal(0.0, 1.0)).slice(1..);
        let line = m.data("design", &design).matmul(slopes) + effects.take(&groups);
        m.observe("outcome", &outcomes, bernoulli_logit(line + own));
        let level = own.cumulative_sum() + line.log_sum_exp() + line.map(|x| x * x, |x| 2.0 * x);
        m.observe("y", &y, normal(level, (own * slopes.at(0)).exp() + 0.5));
    })
}

#[test]
fn a_point_has_the_same_bits_in_any_block() {
    const POINTS: usize = 16;
    // Either side of a group of lanes and of a tile.
    let lengths = [2, 7, 8, 9, 63, 64, 65, 71, 72, 131, 3000];
    for model in lengths.map(mixed_model).into_iter().chain([model()]) {
        let points = spread(3, POINTS * model.dimension());
        let (values, gradients) = with_gradients(&model, &points);
        assert!(
            values
                .iter()
                .chain(&gradients)
                .all(|value| value.is_finite())
        );
        at_each_level(|| {
            for count in [1, 2, 3, 5, 9, 10] {
                let pick = |all: &[f64]| {
                    let last = all.chunks(POINTS).flat_map(|row| &row[POINTS - count..]);
                    Vec::from_iter(last.copied())
                };
                let fewer = with_gradients(&model, &pick(&points));
                assert!(
                    bits(&fewer.0) == bits(&pick(&values)),
                    "{model:?} at {count}"
                );
                assert!(
                    bits(&fewer.1) == bits(&pick(&gradients)),
                    "{model:?} at {count}"
                );
            }
        });
    }
}

#[test]
fn results_are_pinned_at_every_level_and_thread_count() {
    let results = at_each_level(|| {
        let model = model();
        let (value, gradient) = with_gradients(&model, &[0.1, 0.2, -0.3, 0.4]);
        let draws = [1, 2, 7].map(|threads| {
            model
                .prior_predictive(50)
                .seed(5)
                .threads(threads)
                .run()
                .unwrap()
        });
        assert!(draws[0] == draws[1] && draws[0] == draws[2]);
        bits(&[
            value[0],
            gradient[1],
            gradient[3],
            draws[0].pooled()[[49, 4]],
            draws[0].pooled()[[49, 300]],
        ])
    });
    for result in results {
        assert_eq!(
            result,
            [
                13872483770792964022,
                13872655165251490760,
                4638332963623096370,
                4598679904173927142,
                13827895599088527916
            ]
        );
    }
}
