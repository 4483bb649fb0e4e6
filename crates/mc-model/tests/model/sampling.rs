//! Compiled models under the samplers: closed forms, and simulation-based calibration.

use mc_mcmc::prelude::{Driver, Hmc, Mala, Nuts, RandomWalk, Slice};
use mc_mcmc::{Draws, sample};
use mc_model::prelude::*;

use crate::support::*;

/// Its posterior is a gamma law with shape 12 and rate 4.
fn counts() -> CompiledModel {
    compiled(|m| {
        m.observe(
            "k",
            [3, 1, 6],
            poisson(m.sample("rate", gamma_rate(2.0, 1.0))),
        )
    })
}

#[track_caller]
fn assert_mean(draws: &Draws, name: &str, mean: f64, std_dev: f64) {
    let trace = draws.trace(name).unwrap();
    let (found, error) = (trace.mean().unwrap(), trace.mcse_mean().unwrap());
    assert!(
        (found - mean).abs() < 5.0 * error && error < 0.06 * std_dev,
        "{name} is {found} ± {error}, not {mean}"
    );
    assert!(
        (trace.sd().unwrap() / std_dev - 1.0).abs() < 0.1,
        "the spread of {name}"
    );
}

#[test]
fn each_sampler_finds_a_conjugate_posterior() {
    let model = counts();
    let fits = [
        sample(&model).run().unwrap().into_draws(),
        Driver::on_target(Mala::adaptive(), &model)
            .run()
            .unwrap()
            .into_draws(),
        Driver::on_target(Nuts::adaptive(), &model)
            .run()
            .unwrap()
            .into_draws(),
        Driver::on_target(Hmc::adaptive(), &model)
            .run()
            .unwrap()
            .into_draws(),
        Driver::on_target(RandomWalk::adaptive(), &model)
            .run()
            .unwrap()
            .into_draws(),
        Driver::on_target(Slice::adaptive(), &model)
            .run()
            .unwrap()
            .into_draws(),
    ];
    for draws in fits {
        assert_mean(&draws, "rate", 3.0, 12f64.sqrt() / 4.0);
    }
}

#[test]
fn a_regression_on_data_near_a_million_is_sampled_right() {
    const LEN: usize = 1000;
    let (x, noise) = (spread(1, LEN), spread(2, LEN));
    let y: Vec<f64> = x
        .iter()
        .zip(&noise)
        .map(|(x, noise)| 1e6 + 2.0 * x + 1.7 * noise)
        .collect();
    let mean = |values: &[f64]| values.iter().sum::<f64>() / LEN as f64;
    let centred: Vec<f64> = x.iter().map(|value| value - mean(&x)).collect();
    let squares: f64 = centred.iter().map(|x| x * x).sum();
    let slope = centred
        .iter()
        .zip(&y)
        .map(|(x, y)| x * (y - 1e6))
        .sum::<f64>()
        / squares;
    // With the predictor near a million too, intercept and slope have a correlation of 1 − 10⁻¹³.
    for offset in [0.0, 1e6] {
        let model = compiled(|m| {
            let [a, b] = ["a", "b"].map(|name| m.sample(name, flat()));
            let line = a + b * (m.data("x", &x) + offset);
            m.observe("y", &y, normal(line, 1.0));
            m.report("centre", line.mean());
        });
        let fit = sample(&model).seed(1).run().unwrap();
        assert_mean(&fit, "b", slope, squares.sqrt().recip());
        assert_mean(&fit, "centre", mean(&y), (LEN as f64).sqrt().recip());
    }
}

const GROUPS: usize = 5;
const ROWS: usize = 15;
const RANKS: usize = 8;

/// Counts in groups. A `tilt` of 0 is the true prior; −1 is as if τ's Jacobian were left out.
fn hierarchy(counts: &[f64], tilt: f64) -> CompiledModel {
    let group: Vec<usize> = (0..ROWS).map(|row| row % GROUPS).collect();
    compiled(|m| {
        let (mu, tau) = (
            m.sample("mu", normal(1.0, 0.5)),
            m.sample("tau", gamma_rate(3.0 + tilt, 6.0)),
        );
        let alpha = m.report(
            "alpha",
            mu + tau * m.sample_vector("z", GROUPS, normal(0.0, 1.0)),
        );
        let slope = m.sample("slope", normal(0.0, 0.5).between(-0.3, 1.0));
        m.observe(
            "k",
            counts,
            poisson_log(alpha.take(&group) + slope * spread(1, ROWS)),
        );
    })
}

/// For some parameters, the chi-square of the true value's rank among draws from the posterior
/// of data simulated with it. Each chain gives one draw, so that they are independent.
fn calibration(replicates: usize, tilt: f64) -> [f64; 4] {
    const NAMES: [&str; 4] = ["mu", "tau", "alpha[1]", "slope"];
    let truths = hierarchy(&[0.0; ROWS], 0.0)
        .prior_predictive(replicates)
        .seed(1)
        .run()
        .unwrap();
    let mut counts = [[0.0; RANKS + 1]; 4];
    for (replicate, data) in truths.elements("k").unwrap().rows().into_iter().enumerate() {
        let model = hierarchy(&data.to_vec(), tilt);
        let fit = sample(&model)
            .chains(RANKS)
            .draws(10)
            .seed(replicate as u64)
            .threads(1)
            .run()
            .unwrap();
        for (counts, name) in counts.iter_mut().zip(NAMES) {
            let truth = truths.trace(name).unwrap().pooled()[replicate];
            counts[fit
                .trace(name)
                .unwrap()
                .chains()
                .filter(|chain| chain[9] < truth)
                .count()] += 1.0;
        }
    }
    let expected = replicates as f64 / (RANKS + 1) as f64;
    counts.map(|counts| {
        counts
            .iter()
            .map(|count| (count - expected).powi(2) / expected)
            .sum()
    })
}

/// A chi-square on 8 degrees of freedom passes this once in a million times.
const LIMIT: f64 = 42.7;

#[test]
fn a_hierarchical_model_is_calibrated() {
    let statistics = calibration(400, 0.0);
    assert!(
        statistics.iter().all(|&statistic| statistic < LIMIT),
        "{statistics:?}"
    );
}

#[test]
#[ignore = "fits 6,000 posteriors"]
fn calibration_holds_closely_and_catches_a_missing_jacobian() {
    let (right, wrong) = (calibration(5000, 0.0), calibration(1000, -1.0));
    assert!(
        right.iter().all(|&statistic| statistic < LIMIT),
        "{right:?}"
    );
    assert!(wrong[1] > LIMIT, "{wrong:?}");
}

#[test]
fn labels_reach_the_summary_and_the_export() {
    let counties = Groups::new(["Hennepin", "St. Louis, MN"]);
    let model = compiled(|m| _ = m.sample_vector("alpha", &counties, normal(0.0, 1.0)));
    let fit = sample(&model).draws(20).run().unwrap();
    assert!(fit.summary().to_string().contains("alpha[Hennepin]"));
    let folder = tempfile::tempdir().unwrap();
    let files = mc_mcmc::diag::stan_csv::write(&fit, folder.path().join("fit")).unwrap();
    assert_eq!(
        mc_mcmc::diag::stan_csv::read(files).unwrap().draws.names(),
        ["alpha[Hennepin]", "alpha[St. Louis, MN]"]
    );
}

#[test]
fn the_density_integrates_to_the_evidence() {
    use mc_mcmc::prelude::{Independent, Normal, Smc};
    // Γ(12)/4¹², over the counts' factorials.
    let exact = 39_916_800.0 / (4f64.powi(12) * 6.0 * 720.0);
    let (model, start) = (
        counts(),
        Independent::new(Normal::new(0.0, 2.0).unwrap(), 1),
    );
    let tempered = Smc::on_target(start.clone(), &model).seed(1).run().unwrap();
    let weighted = mc_is::Sampling::new(start, &model).seed(1).run().unwrap();
    for evidence in [tempered.evidence(), &weighted.weights().normaliser()] {
        let error = evidence.standard_error();
        assert!((evidence.value() - exact).abs() < 5.0 * error && error < 0.05 * exact);
    }
}
