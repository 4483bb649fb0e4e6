//! nuts-rs as a peer, and the rules of a race against it.

mod nuts_rs_peer;

use std::path::PathBuf;

use harness::{Better, race, report, timed};
use mc_mcmc::Draws;
use mc_posteriors::{Model, Posterior};
use nuts_rs::{DiagNutsSettings, LowRankNutsSettings};

/// The posteriors in the folder that `MC_POSTERIORS` names.
pub fn posteriors() -> Vec<Posterior> {
    let folder = std::env::var_os("MC_POSTERIORS").map(PathBuf::from);
    let folder = folder.unwrap_or_else(|| {
        PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../../../shared/posteriors")
    });
    Posterior::load_all(folder).unwrap_or_else(|error| panic!("{error}; set MC_POSTERIORS"))
}

/// Each parameter's name and true mean, with the standard error of that figure.
#[derive(Clone, Debug)]
pub struct Answer(pub Vec<(String, f64, f64)>);

impl Answer {
    /// The posterior's reference, or else the means of an untimed run of nuts-rs.
    pub fn of(posterior: &Posterior, model: &dyn Model) -> Self {
        if let Some(reference) = &posterior.reference {
            let means = reference.parameters.iter();
            return Self(
                means
                    .map(|p| (p.name.clone(), p.mean, p.mcse_mean))
                    .collect(),
            );
        }
        let (_, draws) = nuts_rs_peer::run(model, DiagNutsSettings::default(), u64::MAX);
        let summary = draws.summary();
        let means = summary.rows().iter().map(|row| {
            let (mean, error) = (row.mean.clone(), row.mcse_mean.clone());
            (
                row.name.clone(),
                mean.expect("a mean"),
                error.expect("an error"),
            )
        });
        Self(means.collect())
    }

    /// The least ESS a second over these parameters, or 0 if a mean is wrong.
    pub fn score(&self, contender: &str, (seconds, draws): (f64, Draws)) -> f64 {
        const LARGEST_Z: f64 = 5.5;
        let summary = draws.summary();
        let mut least = f64::INFINITY;
        for (name, mean, error) in &self.0 {
            let row = summary.row(name).expect("every parameter is reported");
            match (&row.mean, &row.mcse_mean, &row.ess_bulk, &row.ess_tail) {
                (Ok(found), Ok(own), Ok(bulk), Ok(tail))
                    if (found - mean).abs() < LARGEST_Z * own.hypot(*error) =>
                {
                    least = least.min(bulk.min(*tail));
                }
                _ => {
                    eprintln!("{contender} missed the mean of {name}, so that run counts as 0");
                    return 0.0;
                }
            }
        }
        least / seconds
    }
}

/// One problem's figures, in ESS a second.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// Ours.
    pub ours: f64,
    /// That of the better mode of nuts-rs.
    pub peer: f64,
}

/// Races `ours`, which gets a seed, against both modes of nuts-rs on `model`.
pub fn race_nuts_rs(
    name: &str,
    model: &dyn Model,
    answer: &Answer,
    ours: impl Fn(u64) -> Draws,
) -> Outcome {
    let [ours, diagonal, low_rank] = race([
        &mut |seed| answer.score("mc", timed(|| ours(seed))),
        &mut |seed| {
            let run = nuts_rs_peer::run(model, DiagNutsSettings::default(), seed);
            answer.score("diagonal nuts-rs", run)
        },
        &mut |seed| {
            let run = nuts_rs_peer::run(model, LowRankNutsSettings::default(), seed);
            answer.score("low-rank nuts-rs", run)
        },
    ]);
    eprintln!("{name}: ours {ours:.0}, diagonal {diagonal:.0}, low-rank {low_rank:.0} ESS/s");
    let peer = diagonal.max(low_rank);
    Outcome { ours, peer }
}

/// Prints the row of `case`, the geometric mean, and that of `case`-worst, if they are wanted.
pub fn report_mean_and_worst(case: &str, outcomes: &[Outcome]) {
    let mean = |figure: fn(&Outcome) -> f64| {
        let logs = outcomes.iter().map(|outcome| figure(outcome).ln());
        (logs.sum::<f64>() / outcomes.len() as f64).exp()
    };
    let mean = Outcome {
        ours: mean(|outcome| outcome.ours),
        peer: mean(|outcome| outcome.peer),
    };
    let ratio = |outcome: &Outcome| outcome.ours / outcome.peer;
    let worst = outcomes.iter().min_by(|a, b| ratio(a).total_cmp(&ratio(b)));
    for (case, outcome) in [
        (case, mean),
        (&format!("{case}-worst"), *worst.expect("a problem")),
    ] {
        if harness::wanted(case) {
            report(
                case,
                outcome.ours,
                outcome.peer,
                "ESS/s",
                "nuts-rs",
                Better::Higher,
            );
        }
    }
}
