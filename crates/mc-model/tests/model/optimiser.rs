//! Restructured models against the plain loops that they stand for.

use mc_model::Target;
use mc_model::prelude::*;

use crate::support::*;

const LENGTHS: [usize; 9] = [0, 1, 2, 7, 63, 64, 65, 200, 3000];

fn places(seed: u64, len: usize, groups: usize) -> Vec<usize> {
    spread(seed, len)
        .iter()
        .map(|x| (x.abs() * groups as f64) as usize)
        .collect()
}

#[test]
fn regressions_with_group_effects_match_a_loop() {
    for (len, groups) in LENGTHS
        .into_iter()
        .flat_map(|len| [2, 9, 100].map(|groups| (len, groups)))
    {
        let [x, w, y] = [1, 2, 3].map(|seed| spread(seed, len));
        let (first, second) = (places(4, len, groups), places(5, len, 3));
        let errors: Vec<f64> = w.iter().map(|w| 1.5 + w).collect();
        let model = compiled(|m| {
            let (b, crossed) = (
                m.sample_vector("b", 4, flat()),
                m.sample_vector("crossed", 3, flat()),
            );
            let [levels, slopes] =
                ["levels", "slopes"].map(|name| m.sample_vector(name, groups, flat()));
            // The column x enters twice, so the data have no full rank.
            let line = b.at(0) + b.at(1) * &x - (b.at(2) * &x + 0.5) / 4.0;
            let mean =
                line + levels.take(&first) + slopes.take(&first) * &w - crossed.take(&second);
            m.observe("y", &y, normal(mean, b.at(3).exp() * &errors));
            m.observe(
                "again",
                &y,
                normal(b.at(0) + b.at(1) * &w + levels.take(&first), b.at(3).exp()),
            );
        });
        let p = spread(6, model.dimension());
        let (levels, slopes) = p[7..].split_at(groups);
        let terms = (0..len).map(|i| {
            let mean = p[0] + p[1] * x[i] - (p[2] * x[i] + 0.5) / 4.0
                + levels[first[i]]
                + slopes[first[i]] * w[i]
                - p[4 + second[i]];
            ln_normal(y[i], mean, p[3].exp() * errors[i])
                + ln_normal(y[i], p[0] + p[1] * w[i] + levels[first[i]], p[3].exp())
        });
        assert_close(&[log_density(&model, &p)], &[terms.sum()], 1e-13);
        assert_gradient(&model, &p);
    }
}

#[test]
fn other_likelihoods_match_a_loop() {
    for len in LENGTHS {
        let (x, w, k) = (spread(1, len), spread(2, len), places(3, len, 6));
        let (odd, sizes): (Vec<bool>, Vec<f64>) = (
            k.iter().map(|k| k % 2 == 1).collect(),
            w.iter().map(|w| (60.0 * w).exp()).collect(),
        );
        let model = compiled(|m| {
            let [a, b, c] = ["a", "b", "c"].map(|name| m.sample(name, flat()));
            let eta = a + b * &x + c * &w;
            m.observe("logit", &odd, bernoulli_logit(eta));
            m.observe("coin", &odd, bernoulli(a.logistic()));
            m.observe("counts", &k, poisson_log(eta));
            m.observe("same", &k, poisson(b.exp()));
            m.observe("spread", &x, normal(a, eta.square() + 0.1));
            m.observe(
                "mixed",
                &x,
                mixture([(0.3, normal(a, 1.0)), (0.7, normal(b, c.exp()))]),
            );
            m.add_log_prior("logs", (a.square() + &sizes).ln() + (b.exp() * &sizes).ln());
        });
        let p @ [a, b, c] = [0.3, -0.8, 0.5f64];
        let terms = (0..len).map(|i| {
            let eta = a + b * x[i] + c * w[i];
            let coin = |eta: f64| f64::from(odd[i]) * eta - eta.exp().ln_1p();
            let count = |eta: f64| k[i] as f64 * eta - eta.exp() - libm::lgamma(k[i] as f64 + 1.0);
            let mixed =
                0.3 * ln_normal(x[i], a, 1.0).exp() + 0.7 * ln_normal(x[i], b, c.exp()).exp();
            coin(eta)
                + coin(a)
                + count(eta)
                + count(b)
                + ln_normal(x[i], a, eta * eta + 0.1)
                + mixed.ln()
                + (a * a + sizes[i]).ln()
                + b
                + sizes[i].ln()
        });
        assert_close(&[log_density(&model, &p)], &[terms.sum()], 1e-12);
        assert_gradient(&model, &p);
    }
}

#[test]
fn a_regression_on_data_near_a_million_keeps_its_digits() {
    const LEN: usize = 100_000;
    // Multiples of 2⁻²⁰, so that the residuals below are exact.
    let [dx, noise] = [1, 2].map(|seed| {
        spread(seed, LEN)
            .iter()
            .map(|x| (x * 1.7 * 1048576.0).round() / 1048576.0)
            .collect::<Vec<_>>()
    });
    let x: Vec<f64> = dx.iter().map(|dx| 1e6 + dx).collect();
    let y: Vec<f64> = x
        .iter()
        .zip(&noise)
        .map(|(x, noise)| 5e5 + 0.5 * x + noise)
        .collect();
    let model = compiled(|m| {
        let [a, b] = ["a", "b"].map(|name| m.sample(name, flat()));
        m.observe("y", &y, normal(a + b * &x, 1.0));
    });
    let (value, gradient) = with_gradients(&model, &[5e5, 0.5]);
    let expected: f64 = noise.iter().map(|&noise| ln_normal(noise, 0.0, 1.0)).sum();
    // Expanding the square would be off by about 10 here.
    assert!(
        (value[0] - expected).abs() < 1e-5,
        "{value:?} against {expected}"
    );
    // In posterior standard deviations, a and b·x each move the mean by about 1/√n.
    let (along_a, along_b) = (
        noise.iter().sum::<f64>(),
        noise
            .iter()
            .zip(&x)
            .map(|(noise, x)| noise * x)
            .sum::<f64>(),
    );
    assert!((gradient[0] - along_a).abs() < 1e-6 * (LEN as f64).sqrt());
    assert!((gradient[1] - along_b).abs() < (LEN as f64).sqrt());
}

#[test]
fn a_sum_outside_the_density_keeps_its_relative_accuracy() {
    let model = compiled(|m| {
        let x = m.sample("x", flat());
        m.add_log_prior("tiny", (x + spread(1, 100)).softplus().sum().ln());
    });
    let expected = spread(1, 100).iter().map(|x| x.exp()).sum::<f64>().ln() - 200.0;
    assert_close(&[log_density(&model, &[-200.0])], &[expected], 1e-14);
}
