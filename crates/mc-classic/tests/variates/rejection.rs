//! Rejection with a fixed and with an adaptive envelope.

use mc_classic::prelude::*;
use mc_classic::samplers::{AdaptiveRejection, Rejection};
use mc_classic::special::ln_unit_ball_volume;
use mc_classic::{Error, Estimate};

use crate::checks::{assert_close, matches_law, rng};

const INF: f64 = f64::INFINITY;

fn square(x: &[f64]) -> f64 {
    x.iter().map(|x| x * x).sum()
}

/// N(0, σ²I) from N(0, I), with the best bound K = σ⁻ᵈ.
pub fn narrower_normal(sigma: f64, dimension: usize) -> Rejection<'static> {
    let d = dimension as f64;
    let constant = d * Normal::new(0.0, sigma).unwrap().log_density(0.0);
    let log_density = move |x: &[f64]| constant - square(x) / (2.0 * sigma * sigma);
    rejection_sample(
        Independent::new(StandardNormal, dimension),
        log_density,
        -d * sigma.ln(),
    )
}

#[track_caller]
fn assert_rate(rate: &Estimate, exact: f64, relative_error: f64) {
    assert!(
        (rate.value() - exact).abs() <= 5.0 * rate.standard_error(),
        "{rate} against {exact}"
    );
    assert!(rate.relative_error() < relative_error, "{rate}");
}

#[test]
fn accepted_draws_have_the_target_law_at_the_rate_one_over_k() -> Result<(), Error> {
    let sampler = narrower_normal(0.8, 5).draws(30_000);
    for draws in [sampler.run()?, sampler.run_with(&mut Lcg::mmix(1))?] {
        assert_eq!(draws.points().dim(), (30_000, 5));
        assert_rate(&draws.acceptance_rate(), 0.8f64.powi(5), 0.01);
        for column in draws.points().columns() {
            matches_law(&column.to_vec(), &Normal::new(0.0, 0.8)?).unwrap();
        }
    }
    Ok(())
}

#[test]
fn the_ball_is_accepted_from_its_cube_at_its_share() -> Result<(), Error> {
    let cube = Independent::new(Uniform::new(-1.0, 1.0)?, 8);
    let inside = |x: &[f64]| if square(x) <= 1.0 { 0.0 } else { -INF };
    let draws = rejection_sample(cube, inside, 256f64.ln())
        .draws(3000)
        .run()?;
    assert_rate(
        &draws.acceptance_rate(),
        ln_unit_ball_volume(8).exp() / 256.0,
        0.02,
    );
    let share =
        |dimension: usize| ln_unit_ball_volume(dimension).exp() / 2f64.powi(dimension as i32);
    assert_close(share(20), 2.46114e-8, 1e-5, 20);
    assert_close(share(50), 1.53674e-28, 1e-5, 50);
    Ok(())
}

#[test]
fn a_one_percent_misfit_in_a_thousand_dimensions_accepts_almost_nothing() -> Result<(), Error> {
    let draws = narrower_normal(0.99, 1000)
        .draws(40)
        .max_proposals(10_000_000)
        .run()?;
    assert_rate(&draws.acceptance_rate(), 4.31712e-5, 0.17);
    Ok(())
}

#[test]
fn a_low_envelope_a_spent_budget_and_a_nan_are_errors() {
    let normal = || Independent::new(StandardNormal, 1);
    let cauchy = |x: &[f64]| -(x[0] * x[0]).ln_1p();
    let Err(Error::Envelope { point, needed }) = rejection_sample(normal(), cauchy, 2.0).run()
    else {
        panic!("a normal cannot cover a Cauchy");
    };
    assert_close(
        needed,
        cauchy(&point) - StandardNormal.log_density(point[0]),
        1e-12,
        "needed",
    );
    assert!(needed > 2.0);

    let error = narrower_normal(0.1, 30)
        .max_proposals(10_001)
        .run()
        .unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("only 0 of 1000 draws were accepted in the budget of 10001")
    );
    let Err(Error::Budget { partial, .. }) = narrower_normal(0.5, 1).max_proposals(100).run()
    else {
        panic!("100 proposals cannot give 1,000 draws");
    };
    assert!((25..75).contains(&partial.points().nrows()));

    let Err(Error::Evaluation { failed, .. }) =
        rejection_sample(normal(), |x| x[0].ln() - 99.0, 0.0).run()
    else {
        panic!("the logarithm of a negative number is NaN");
    };
    assert!(failed.point[0] < 0.0);
}

#[test]
fn adaptive_rejection_is_exact_from_the_first_draw_at_any_scale() -> Result<(), Error> {
    fn check(
        law: impl LogDensity + Cdf + Quantile + std::fmt::Debug,
        low: f64,
        high: f64,
        start: f64,
    ) {
        let new =
            || AdaptiveRejection::new(|x| law.log_density(x) + 1e3, low, high, start).unwrap();
        let (mut rng, mut sampler, mut draws) = (rng(), new(), vec![0.0; 100_000]);
        sampler
            .fill(&mut rng, &mut draws)
            .unwrap_or_else(|error| panic!("{law:?}: {error}"));
        assert_eq!(matches_law(&draws, &law), Ok(()), "{law:?}");
        assert!(sampler.evaluations() < 1000, "{law:?}: {sampler:?}");
        let firsts: Vec<f64> = (0..1500).map(|_| new().sample(&mut rng).unwrap()).collect();
        assert_eq!(matches_law(&firsts, &law), Ok(()), "{law:?}");
    }
    for (mean, std_dev) in [(0.0, 1.0), (0.3, 1e-6), (1e6, 1.0), (0.0, 1e9)] {
        check(Normal::new(mean, std_dev)?, -INF, INF, 0.0);
    }
    check(Exp::new(3.0)?, 0.0, INF, 1.0);
    check(Exp::new(3.0)?, -INF, INF, 5.0);
    check(Gamma::new(2.0, 1e-3)?, 0.0, INF, 1.0);
    check(Beta::new(2.0, 5.0)?, 0.0, 1.0, 0.9);
    check(Uniform::new(2.0, 3.0)?, -INF, INF, 2.5);
    check(Laplace::new(0.2, 1.0)?, -INF, INF, 0.0);
    check(Gumbel::new(0.0, 1.0)?, -INF, INF, -5.0);
    Ok(())
}

#[test]
fn adaptive_rejection_refuses_what_is_not_log_concave() {
    let refusal = |log_density: fn(f64) -> f64, expected: &str| {
        let sampler = AdaptiveRejection::new(log_density, -INF, INF, 0.1);
        let outcome = sampler.and_then(|mut sampler| sampler.fill(&mut rng(), &mut [0.0; 1000]));
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    };
    refusal(|x| -(x * x).ln_1p(), "must be concave");
    refusal(|x| -(x * x - 1.0).powi(2), "must be concave");
    refusal(|x| x, "falling towards an infinite bound");
    refusal(|_| 0.0, "falling towards an infinite bound");
    refusal(|x| x.ln(), "got NaN");
    refusal(|_| -INF, "finite at the start");
}

#[test]
fn a_cancelled_run_returns_the_draws_so_far() -> Result<(), Error> {
    let (cancel, calls) = (
        mc_classic::run::Cancel::new(),
        std::sync::atomic::AtomicU32::new(0),
    );
    let log_density = |x: &[f64]| {
        if calls.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == 5000 {
            cancel.cancel();
        }
        -x[0]
    };
    let sampler = || rejection_sample(Independent::new(Open01, 1), log_density, 0.0).draws(100_000);
    let stopped = sampler().cancel_with(&cancel).run()?;
    let (kept, whole) = (stopped.points(), sampler().run()?);
    assert!(stopped.is_partial() && kept.nrows() > 500);
    assert!(kept.iter().zip(whole.points()).all(|(a, b)| a == b));
    Ok(())
}

#[test]
fn a_target_of_blocks_gives_the_draws_of_its_closure() -> Result<(), Error> {
    let uniform = || Independent::new(Open01, 1);
    let blocks = integrand::from_block_fn(1, |points, logs| {
        for (log, x) in logs.iter_mut().zip(points.coordinate(0)) {
            *log = -x;
        }
    });
    let of_blocks = Rejection::new(uniform(), mc_classic::target::from_integrand(blocks), 0.0);
    let of_closure = rejection_sample(uniform(), |x| -x[0], 0.0);
    assert_eq!(of_blocks.run()?.into_points(), of_closure.run()?.points());
    Ok(())
}
