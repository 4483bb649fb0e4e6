//! nuts-rs as a peer, and the rules of a race against it.

mod nuts_rs_peer;

use std::cell::Cell;
use std::path::PathBuf;

use harness::{Better, race, report, timed};
use mc_mcmc::Draws;
use mc_posteriors::{Model, Posterior};
use nuts_rs::{DiagNutsSettings, LowRankNutsSettings};

/// The folder that `MC_POSTERIORS` names.
pub fn posteriors_folder() -> PathBuf {
    let folder = std::env::var_os("MC_POSTERIORS").map(PathBuf::from);
    folder.unwrap_or_else(|| {
        PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../../../shared/posteriors")
    })
}

/// The posteriors in that folder.
pub fn posteriors() -> Vec<Posterior> {
    let posteriors = Posterior::load_all(posteriors_folder());
    posteriors.unwrap_or_else(|error| panic!("{error}; set MC_POSTERIORS"))
}

/// Each parameter's name and true mean, with the standard error of that figure.
#[derive(Clone, Debug)]
pub struct Answer(pub Vec<(String, f64, f64)>);

impl Answer {
    /// The posterior's reference, or else the means of an untimed run of nuts-rs.
    pub fn of(posterior: &Posterior) -> Self {
        if let Some(reference) = &posterior.reference {
            let means = reference.parameters.iter();
            return Self(
                means
                    .map(|p| (p.name.clone(), p.mean, p.mcse_mean))
                    .collect(),
            );
        }
        let model = posterior.hand_written().ok().flatten();
        let model = model.expect("a posterior with no reference has a hand-written gradient");
        let run = nuts_rs_peer::run(
            &*model,
            DiagNutsSettings::default(),
            u64::MAX,
            f64::INFINITY,
        );
        let (_, draws) = run.expect("there is no time limit");
        let summary = draws.summary();
        let means = summary.rows().iter().map(|row| {
            let (mean, error) = (row.mean, row.mcse_mean);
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
    /// The peer's, in its better mode.
    pub peer: f64,
}

/// Races `ours`, which gets a seed, against both modes of nuts-rs on `model`.
pub fn race_nuts_rs(
    name: &str,
    model: &dyn Model,
    answer: &Answer,
    ours: impl Fn(u64) -> Draws,
) -> Outcome {
    // In hundreds of dimensions the low-rank mode takes many minutes. It is dropped once the warm-up
    // of one chain has taken so long that 4,000 independent draws would lose to the diagonal mode.
    let (patience, mut is_dropped) = (Cell::new(f64::INFINITY), false);
    let [ours, diagonal, low_rank] = race([
        &mut |seed| answer.score("mc", timed(|| ours(seed))),
        &mut |seed| {
            let run = nuts_rs_peer::run(model, DiagNutsSettings::default(), seed, f64::INFINITY);
            let score = answer.score("diagonal nuts-rs", run.expect("there is no time limit"));
            patience.set((4000.0 / score).max(1.0));
            score
        },
        &mut |seed| {
            let run =
                || nuts_rs_peer::run(model, LowRankNutsSettings::default(), seed, patience.get());
            let run = (!is_dropped).then(run).flatten();
            is_dropped = run.is_none();
            run.map_or(0.0, |run| answer.score("low-rank nuts-rs", run))
        },
    ]);
    let shown = if is_dropped {
        "too slow to win".into()
    } else {
        format!("{low_rank:.0}")
    };
    eprintln!("{name}: ESS/s ours {ours:.0}, diagonal {diagonal:.0}, low-rank {shown}");
    let peer = diagonal.max(low_rank);
    Outcome { ours, peer }
}

/// Prints the geometric mean as the row of `case`, if that is wanted.
pub fn report_mean(case: &str, peer_name: &str, outcomes: &[Outcome]) {
    let mean = |figure: fn(&Outcome) -> f64| {
        let logs = outcomes.iter().map(|outcome| figure(outcome).ln());
        (logs.sum::<f64>() / outcomes.len() as f64).exp()
    };
    if harness::wanted(case) {
        let (ours, peer) = (mean(|outcome| outcome.ours), mean(|outcome| outcome.peer));
        report(case, ours, peer, "ESS/s", peer_name, Better::Higher);
    }
}

/// Prints the rows of `case` and of `case`-worst against nuts-rs, if they are wanted.
pub fn report_mean_and_worst(case: &str, outcomes: &[Outcome]) {
    let ratio = |outcome: &Outcome| outcome.ours / outcome.peer;
    let worst = outcomes.iter().min_by(|a, b| ratio(a).total_cmp(&ratio(b)));
    report_mean(case, "nuts-rs", outcomes);
    report_mean(
        &format!("{case}-worst"),
        "nuts-rs",
        &[*worst.expect("a problem")],
    );
}
