//! The same bits in any lane, at any instruction level and on any number of threads.

use mc_model::Target;
use mc_model::prelude::*;
use mc_simd::at_each_level;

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

#[test]
fn a_point_has_the_same_bits_in_any_block() {
    let model = model();
    let points = spread(3, 19 * model.dimension());
    let (values, gradients) = with_gradients(&model, &points);
    for (index, value) in values.iter().enumerate() {
        let pick = |all: &[f64]| all[index..].iter().step_by(19).copied().collect::<Vec<_>>();
        let alone = with_gradients(&model, &pick(&points));
        assert_eq!(
            (bits(&alone.0), bits(&alone.1)),
            (bits(&[*value]), bits(&pick(&gradients)))
        );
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
