//! The `model` cases: models written in `mc-model` against hand-written gradients in nuts-rs, and
//! against Stan. Our time includes building and compiling the model.

mod cmdstan;

use harness::{race, timed, wanted};
use mc_mcmc::Draws;
use mc_posteriors::Posterior;
use peers_gradient::{
    Answer, Outcome, posteriors, posteriors_folder, race_nuts_rs, report_mean,
    report_mean_and_worst,
};

/// The start of each posterior's name, and its Stan program.
const STAN: [(&str, &str); 4] = [
    ("eight_schools", "eight_schools"),
    ("garch", "garch"),
    ("hmm", "hidden_markov"),
    ("radon", "radon"),
];

fn ours(posterior: &Posterior, seed: u64) -> Draws {
    let model = posterior.compiled().expect("the data suit the model");
    let fit = mc_mcmc::sample(&model).seed(seed).threads(1).run();
    fit.expect("a run").into_draws()
}

fn against_nuts_rs(posterior: &Posterior) -> Option<Outcome> {
    let by_hand = posterior.hand_written().expect("the data suit the model")?;
    Some(race_nuts_rs(
        posterior.name,
        &*by_hand,
        &Answer::of(posterior),
        |seed| ours(posterior, seed),
    ))
}

fn against_stan(posterior: &Posterior) -> Option<Outcome> {
    let (_, program) = STAN
        .iter()
        .find(|(start, _)| posterior.name.starts_with(start))?;
    let (program, answer) = (cmdstan::Program::find(program), Answer::of(posterior));
    let data = posteriors_folder().join(posterior.name).join("data.json");
    let [ours, peer] = race([
        &mut |seed| answer.score("mc", timed(|| ours(posterior, seed))),
        &mut |seed| answer.score("Stan", program.sample(&data, seed)),
    ]);
    eprintln!("{}: ours {ours:.0}, Stan {peer:.0} ESS/s", posterior.name);
    Some(Outcome { ours, peer })
}

fn main() {
    let outcomes = |race: fn(&Posterior) -> Option<Outcome>| {
        posteriors().iter().filter_map(race).collect::<Vec<_>>()
    };
    if wanted("model") || wanted("model-worst") {
        report_mean_and_worst("model", &outcomes(against_nuts_rs));
    }
    if wanted("model-stan") {
        report_mean("model-stan", "CmdStan", &outcomes(against_stan));
    }
}
