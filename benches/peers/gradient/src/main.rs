//! The `nuts` cases: our default sampler against nuts-rs, both on the same gradient code.

mod gaussians;

use gaussians::Gaussian;
use mc_mcmc::target;
use mc_posteriors::Model;
use peers_gradient::{Answer, Outcome, posteriors, race_nuts_rs, report_mean_and_worst};

fn race(name: &str, model: &dyn Model, answer: &Answer) -> Outcome {
    race_nuts_rs(name, model, answer, |seed| {
        let density = target::from_gradient_fn(model.dimension(), |x, gradient| {
            model.log_density_and_gradient(x, gradient)
        });
        let target = target::reporting(density, model.names(), |x, out| model.to_natural(x, out));
        let fit = mc_mcmc::sample(&target).seed(seed).threads(1).run();
        fit.expect("a run").into_draws()
    })
}

fn main() {
    if !harness::wanted("nuts") && !harness::wanted("nuts-worst") {
        return;
    }
    let mut outcomes = Vec::new();
    for posterior in posteriors() {
        if let Some(model) = posterior.hand_written().expect("the data suit the model") {
            outcomes.push(race(posterior.name, &*model, &Answer::of(&posterior)));
        }
    }
    for (name, model) in [
        ("scaled normal", Gaussian::scaled(1000)),
        ("correlated normal", Gaussian::correlated(100)),
    ] {
        let answer = Answer(
            model
                .names()
                .into_iter()
                .map(|name| (name, 0.0, 0.0))
                .collect(),
        );
        outcomes.push(race(name, &model, &answer));
    }
    report_mean_and_worst("nuts", &outcomes);
}
