//! Predictions and pointwise likelihoods from given draws.

use mc_model::Draws;
use mc_model::prelude::*;

use crate::support::*;

/// A normal hierarchy, which observes `y` or, without it, predicts it.
fn hierarchy(groups: &Groups, y: Option<&[f64]>) -> CompiledModel {
    compiled(|m| {
        let (mu, tau) = (m.sample("mu", flat()), m.sample("tau", half_normal(1.0)));
        let alpha = m.sample_vector("alpha", groups, normal(mu, tau));
        let law = normal(alpha.take(groups), 4.0);
        match y {
            Some(y) => m.observe("y", y, law),
            None => _ = m.report("total", m.predict("y", law).sum()),
        }
    })
}

/// Two chains, of different lengths, that stay at one point.
fn constant_draws(lengths: [usize; 2]) -> Draws {
    Draws::new(
        ["alpha[b]", "tau", "alpha[a]", "mu"],
        lengths.map(|len| [20.0, 3.0, 10.0, -50.0].repeat(len)),
    )
    .unwrap()
}

#[track_caller]
fn assert_normal(draws: &Draws, name: &str, mean: f64, std_dev: f64) {
    let column = draws
        .names()
        .iter()
        .position(|known| known == name)
        .unwrap();
    let (values, error) = (
        draws.pooled().column(column).to_owned(),
        std_dev / (draws.len() as f64).sqrt(),
    );
    assert!(
        (values.mean().unwrap() - mean).abs() <= 5.0 * error
            && (values.std(1.0) - std_dev).abs() <= 5.0 * error / 2f64.sqrt(),
        "{name}"
    );
}

#[test]
fn replicates_follow_the_likelihood_and_keep_the_chains() {
    let model = hierarchy(&Groups::new(["a", "b", "a"]), Some(&[1.0, 2.0, 3.0]));
    let draws = model
        .predictive(&constant_draws([6000, 4003]))
        .run()
        .unwrap();
    assert_eq!(draws.chain_lengths(), [6000, 4003]);
    assert_normal(&draws, "y[2]", 20.0, 4.0);
    assert_normal(&draws, "y[3]", 10.0, 4.0);
}

#[test]
fn new_rows_use_known_groups_and_draw_new_ones() {
    let model = hierarchy(&Groups::new(["new", "b", "new"]), None);
    let draws = model
        .predictive(&constant_draws([5000; 2]))
        .seed(2)
        .run()
        .unwrap();
    assert_normal(&draws, "alpha[b]", 20.0, 0.0);
    assert_normal(&draws, "alpha[new]", -50.0, 3.0);
    assert_normal(&draws, "y[1]", -50.0, 5.0);
    // The two new rows share their group's effect.
    assert_normal(&draws, "total", -80.0, (36.0f64 + 3.0 * 16.0).sqrt());
}

#[test]
fn pointwise_likelihoods_have_their_constants() {
    let model = hierarchy(&Groups::new(["a", "b", "a"]), Some(&[1.0, 2.0, 3.0]));
    let terms = model.log_likelihood(&constant_draws([2, 9])).unwrap();
    assert_eq!(terms.names(), ["y[1]", "y[2]", "y[3]"]);
    let expected = [
        ln_normal(1.0, 10.0, 4.0),
        ln_normal(2.0, 20.0, 4.0),
        ln_normal(3.0, 10.0, 4.0),
    ];
    assert_close(&terms.pooled().row(10).to_vec(), &expected, 1e-15);
}

#[test]
fn multinomial_draws_have_their_totals_and_means() {
    let model = compiled(|m| {
        m.sample("unused", normal(0.0, 1.0));
        m.predict("k", multinomial([100, 0], [1.0, 0.0, 3.0, 0.0]));
    });
    let draws = model.prior_predictive(5000).run().unwrap();
    assert!(
        draws
            .elements("k")
            .unwrap()
            .rows()
            .into_iter()
            .all(|row| row.sum() == 100.0)
    );
    assert_normal(&draws, "k[1,3]", 75.0, 18.75f64.sqrt());
}

#[test]
fn what_cannot_be_simulated_is_refused() {
    let message = |result: Result<Draws, mc_model::Error>| result.unwrap_err().to_string();
    let (new, draws) = (
        hierarchy(&Groups::new(["new"]), Some(&[1.0])),
        constant_draws([1, 1]),
    );
    assert_eq!(
        message(new.prior_predictive(1).run()),
        "`mu` has a flat prior, which has no sampler; give it a proper one"
    );
    assert_eq!(
        message(new.log_likelihood(&draws)),
        "the draws must hold every parameter of the model, but lack `alpha[new]`"
    );
    let other = compiled(|m| _ = m.sample("nu", normal(0.0, 1.0)));
    assert!(message(other.predictive(&draws).run()).ends_with("lack `nu`"));
    assert!(
        message(other.prior_predictive(usize::MAX).run())
            .contains("must have at most 268435456 elements")
    );
    let negative = compiled(|m| m.observe("y", 1.0, normal(0.0, m.sample("mu", flat()))));
    assert_eq!(
        message(negative.predictive(&draws).run()),
        "cannot draw `y` from normal(0.0, -50.0); a prior may be too wide"
    );
    let penalised = compiled(|m| m.add_log_prior("penalty", m.sample("x", normal(0.0, 1.0))));
    assert!(
        message(penalised.prior_predictive(1).run())
            .starts_with("`penalty` is a prior term of your own")
    );
}

#[test]
fn gaps_in_new_rows_are_drawn_from_their_law() {
    let model = compiled(|m| {
        _ = m.impute(
            "new",
            &[Some(0.0), None],
            normal(m.sample("mu", flat()), 2.0),
        )
    });
    assert_normal(
        &model.predictive(&constant_draws([5000; 2])).run().unwrap(),
        "new[2]",
        -50.0,
        2.0,
    );
}

#[test]
fn categories_among_many_and_truncated_coins_have_their_means() {
    let model = compiled(|m| {
        m.sample("unused", normal(0.0, 1.0));
        m.predict("k", categorical(vec![vec![1.0; 1000]; 2]));
        m.predict("coin", bernoulli([0.0, 0.2, 1.0]));
        m.predict("heads", bernoulli(0.2).above(1.0));
    });
    let draws = model.prior_predictive(4001).run().unwrap();
    assert_normal(&draws, "k[2]", 499.5, (999_999.0f64 / 12.0).sqrt());
    assert_normal(&draws, "coin[1]", 0.0, 0.0);
    assert_normal(&draws, "coin[2]", 0.2, 0.4);
    assert_normal(&draws, "coin[3]", 1.0, 0.0);
    assert_normal(&draws, "heads", 1.0, 0.0);
}

#[test]
fn cutpoints_out_of_order_give_no_category() {
    let model = compiled(|m| {
        let cutpoints = m.sample_vector("cutpoints", 3, normal(0.0, 1.0));
        m.observe("y", [0, 3], ordered_logistic(0.0, cutpoints));
    });
    let error = model.prior_predictive(100).run().unwrap_err();
    assert!(error.to_string().contains("cutpoints out of order"));
}
