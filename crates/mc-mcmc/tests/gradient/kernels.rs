//! The kernels by hand, in the driver, in a scan and in sequential Monte Carlo.

use mc_mcmc::Metric;
use mc_mcmc::classic::Independent;
use mc_mcmc::ndarray::Array2;
use mc_mcmc::prelude::*;
use quickcheck::{Gen, QuickCheck};

use crate::targets::{assert_moments, chained, funnel, mean_of, normals, standard};

fn rng(seed: u64) -> AnyRng<'static> {
    SimdRng::seed_from_u64(seed).into()
}

#[test]
fn mala_is_metropolis_hastings_with_the_langevin_proposal() {
    let (step, mass) = (0.9, 2.0);
    let mut kernel = Mala::new(step)
        .unwrap()
        .with_mass_matrix(MassMatrix::diagonal(&[mass]).unwrap());
    let mut quartic = density::from_target(target::from_gradient_fn(1, |x, gradient| {
        gradient[0] = -x[0].powi(3);
        -x[0].powi(4) / 4.0
    }));
    let variance = step * step / mass;
    let log_flow = |from: f64, to: f64| {
        -from.powi(4) / 4.0 - (to - from + variance / 2.0 * from.powi(3)).powi(2) / (2.0 * variance)
    };
    let (mut state, rng) = (vec![0.3], &mut rng(1));
    for _ in 0..200 {
        let from = state[0];
        let outcome = kernel.step(&mut quartic, &mut state, rng).unwrap();
        let to = kernel.last_proposal().unwrap()[0];
        let probability = (log_flow(to, from) - log_flow(from, to)).exp().min(1.0);
        assert!((outcome.acceptance_probability - probability).abs() < 1e-12);
        assert_eq!(state[0], if outcome.accepted { to } else { from });
    }
}

#[test]
fn mala_is_hmc_with_one_step() {
    let target = funnel(3, 1.0);
    let mala = Driver::on_target(Mala::new(0.4).unwrap(), &target)
        .run()
        .unwrap();
    let hmc = Driver::on_target(Hmc::new(0.4, 1).unwrap(), &target)
        .run()
        .unwrap();
    assert_eq!(mala.draws(), hmc.draws());
}

#[test]
fn the_right_dense_mass_matrix_makes_any_normal_a_standard_one() {
    fn property(seed: u64) -> bool {
        let rng = &mut rng(seed);
        let (dimension, correlation) = (rng.random_range(1..12), 0.999 * rng.random::<f64>());
        let covariance = Array2::from_shape_fn((dimension, dimension), |(i, j)| {
            correlation.powi(i.abs_diff(j) as i32)
        });
        // Inverting twice must come back.
        let precision = MassMatrix::dense(&covariance)
            .unwrap()
            .covariance()
            .unwrap();
        let hmc = Hmc::new(0.6, 3).unwrap();
        let whitened = hmc
            .clone()
            .with_mass_matrix(MassMatrix::dense(&precision).unwrap());
        let starts = [vec![0.0; dimension]];
        let correlated =
            Driver::on_target(whitened, chained(dimension, correlation)).starts(starts.clone());
        let plain = Driver::on_target(hmc, standard(dimension)).starts(starts);
        let correlated = correlated
            .warmup(0)
            .draws(50)
            .seed(seed)
            .threads(1)
            .run()
            .unwrap();
        let plain = plain
            .warmup(0)
            .draws(50)
            .seed(seed)
            .threads(1)
            .run()
            .unwrap();
        (mean_of(&correlated, "energy__") - mean_of(&plain, "energy__")).abs() < 1e-6
    }
    let mut checker = QuickCheck::new()
        .rng(Gen::from_size_and_seed(100, 1))
        .tests(60);
    checker.quickcheck(property as fn(u64) -> bool);
}

#[test]
fn hmc_runs_on_a_congruential_generator() {
    let mut lcg = Lcg::mmix(1);
    let driver = Driver::on_target(Hmc::new(0.5, 3).unwrap(), standard(2));
    assert_moments(&driver.run_with(&mut lcg).unwrap(), |_| (0.0, 1.0));
}

#[test]
fn jitter_spreads_the_length_evenly() {
    let kernel = Hmc::new(0.3, 4).unwrap().with_jitter();
    let fit = Driver::on_target(kernel, standard(1)).run().unwrap();
    let lengths = fit.trace("n_leapfrog__").unwrap();
    for length in [1.0, 2.0, 3.0, 4.0] {
        let count = lengths
            .pooled()
            .iter()
            .filter(|&&steps| steps == length)
            .count();
        assert!((count as f64 - 1000.0).abs() < 5.0 * 750.0_f64.sqrt());
    }
}

#[test]
fn a_step_notices_a_state_that_was_changed_by_hand() {
    let (mut kernel, mut density) = (
        Hmc::new(1e-3, 1).unwrap(),
        density::from_target(standard(1)),
    );
    kernel
        .step(&mut density, &mut vec![0.0], &mut rng(1))
        .unwrap();
    let mut state = vec![3.0];
    kernel.step(&mut density, &mut state, &mut rng(1)).unwrap();
    assert!((state[0] - 3.0).abs() < 0.01);
}

#[test]
fn adaptive_kernels_tune_themselves_in_the_driver() {
    let target = chained(5, 0.999);
    macro_rules! check {
        ($kernel:expr, $rate:expr) => {
            let fit = Driver::on_target($kernel, &target)
                .draws(2000)
                .seed(1)
                .run()
                .unwrap();
            assert_moments(&fit, |_| (0.0, 1.0));
            assert_eq!(fit.tuned().mass_matrix().form(), MassForm::Dense);
            assert!((mean_of(&fit, "accept_stat__") - $rate).abs() < 0.06);
        };
    }
    check!(Nuts::adaptive(), 0.8);
    check!(Hmc::adaptive(), 0.8);
    check!(Mala::adaptive(), 0.574);
    check!(Nuts::adaptive().with_target_acceptance(0.95).unwrap(), 0.95);
}

#[test]
fn adaptive_blocks_tune_themselves_in_a_random_scan() {
    let laws = vec![(5.0, 1e-3), (0.0, 1e3), (-2.0, 1.0)];
    let scan = || {
        Gibbs::random()
            .block(Block::coordinates([0, 1], Nuts::adaptive()))
            .block(Block::coordinates([2], Hmc::adaptive()))
    };
    let target = normals(laws.clone());
    let fit = Driver::on_target(scan(), &target)
        .draws(3000)
        .seed(1)
        .run()
        .unwrap();
    assert_moments(&fit, |axis| laws[axis]);
    for steps in 0..60 {
        Driver::on_target(scan(), &target)
            .warmup(steps)
            .draws(2)
            .run()
            .unwrap();
    }
}

#[test]
fn gradient_kernels_move_the_particles_of_smc() {
    // A standard normal prior, and in each coordinate a measurement of 1 with the error 0.05.
    let likelihood = normals(vec![(1.0, 0.05); 3]);
    let spread: f64 = 1.0 + 0.05 * 0.05;
    let evidence = (0.05 / spread.sqrt() * (-0.5 / spread).exp()).powi(3);
    macro_rules! check {
        ($kernel:expr) => {
            let prior = Independent::new(StandardNormal, 3);
            let fit = Smc::new(prior, &likelihood)
                .kernel($kernel)
                .particles(1000)
                .seed(1)
                .run()
                .unwrap();
            let (found, error) = (fit.evidence().value(), fit.evidence().standard_error());
            assert!(
                (found - evidence).abs() < 5.0 * error && error < 0.2 * evidence,
                "{found} ± {error}"
            );
            assert_moments(&fit, |_| (1.0 / spread, 0.05 / spread.sqrt()));
        };
    }
    check!(Nuts::adaptive());
    check!(Hmc::adaptive());
    check!(Mala::adaptive());
}

fn funnel_metric() -> Metric<'static> {
    Metric::new(
        |x, mut g| (g[[0, 0]], g[[1, 1]]) = (0.6, (-x[0]).exp()),
        |x, mut dg| dg[[0, 1, 1]] = -(-x[0]).exp(),
    )
}

#[test]
fn riemannian_hmc_crosses_a_deep_funnel() {
    let kernel = RiemannianHmc::new(funnel_metric(), 0.25, 12).unwrap();
    let driver = Driver::on_target(kernel, funnel(2, 3.0))
        .warmup(100)
        .seed(1);
    let fit = driver
        .record(["v", "z"], |x, out| {
            (out[0], out[1]) = (x[0], x[1] * (-x[0] / 2.0).exp())
        })
        .run()
        .unwrap();
    assert_moments(&fit, |axis| (0.0, [3.0, 1.0][axis]));
    // Wrong derivatives of the energy would still be exact, but would not conserve it.
    assert!(mean_of(&fit, "accept_stat__") > 0.9);
}

#[test]
fn an_implicit_step_that_does_not_converge_is_a_rejection() {
    let metric = Metric::new(
        |x, mut g| g[[0, 0]] = 1.0 + x[0] * x[0],
        |x, mut dg| dg[[0, 0, 0]] = 2.0 * x[0],
    );
    let kernel = RiemannianHmc::new(metric, 1.5, 1).unwrap();
    let fit = Driver::on_target(kernel, standard(1))
        .starts([vec![0.1]])
        .draws(3000)
        .run()
        .unwrap();
    let [unconverged, x] =
        ["unconverged__", "x[1]"].map(|name| fit.trace(name).unwrap().pooled().to_vec());
    let failed: Vec<usize> = (1..x.len())
        .filter(|&draw| unconverged[draw] == 1.0)
        .collect();
    assert!(failed.len() > 100, "{}", failed.len());
    assert!(failed.iter().all(|&draw| x[draw] == x[draw - 1]));
}
