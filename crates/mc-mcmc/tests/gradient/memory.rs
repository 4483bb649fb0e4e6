//! What a step and a run allocate.

use allocation_counter::measure;
use mc_mcmc::prelude::*;
use mc_mcmc::{GradientTarget, Metric};

use crate::targets::*;

#[test]
fn the_blocks_of_a_scan_share_one_gradient() {
    const BLOCKS: usize = 1000;
    let blocks = (0..BLOCKS).map(|axis| Block::coordinates([axis], Mala::new(0.5).unwrap()));
    let (mut scan, target) = (
        Gibbs::systematic().blocks(blocks),
        &mut density::from_target(standard(BLOCKS)),
    );
    let memory = measure(|| scan.refresh(target, &vec![0.1; BLOCKS]).unwrap());
    assert!(
        memory.bytes_max < 8 * (BLOCKS * BLOCKS) as u64,
        "{memory:?}"
    );
}

#[test]
fn a_kernels_step_allocates_nothing() {
    fn check<T>(mut kernel: impl Kernel<Vec<f64>, T>, density: &mut T) {
        let (mut state, rng) = (vec![0.1, 0.2], &mut AnyRng::from(SimdRng::seed_from_u64(1)));
        kernel.step(density, &mut state, rng).unwrap();
        let allocated = measure(|| {
            for _ in 0..200 {
                kernel.refresh(density, &state).unwrap();
                kernel.step(density, &mut state, rng).unwrap();
            }
        });
        assert_eq!(allocated.count_total, 0);
    }
    let density = &mut density::from_target(funnel(2, 2.0));
    let dense = MassMatrix::dense(&[[1.0, 0.3], [0.3, 1.0]]).unwrap();
    check(Hmc::new(0.3, 7).unwrap().with_mass_matrix(dense), density);
    check(Mala::new(0.5).unwrap(), density);
    check(Nuts::new(0.1).unwrap(), density);
    let metric = Metric::new(|_, mut g| g.diag_mut().fill(1.0), |_, _| ());
    check(RiemannianHmc::new(metric, 0.2, 3).unwrap(), density);
}

#[test]
fn more_sampling_steps_allocate_no_more() {
    fn check(target: impl GradientTarget, algorithm: Algorithm) {
        let [few, many] = [1, 10].map(|thin| {
            let run = sample(&target)
                .algorithm(algorithm)
                .draws(100)
                .thin(thin)
                .threads(1);
            measure(|| drop(run.run().unwrap())).count_total
        });
        assert!(many <= few, "{many} allocations against {few}");
    }
    check(chained(5, 0.9), Algorithm::Nuts);
    check(chained(5, 0.9), Algorithm::Hmc);
    check(exchangeable(70, 0.9), Algorithm::Nuts);
    check(InLanes(chained(5, 0.9)), Algorithm::Nuts);
    check(InLanes(standard(70)), Algorithm::Nuts);
}

#[test]
#[ignore = "large"]
fn memory_does_not_grow_with_warmup() {
    let target = standard(2);
    let peaks = [10_000, 1_000_000].map(|steps| {
        let run = sample(&target).chains(1).warmup(steps).draws(10).threads(1);
        let driver = Driver::on_target(Nuts::adaptive(), &target)
            .chains(1)
            .warmup(steps);
        [
            measure(|| drop(run.run().unwrap())).bytes_max,
            measure(|| drop(driver.draws(10).threads(1).run().unwrap())).bytes_max,
        ]
    });
    assert!(
        (0..2).all(|path| peaks[1][path] < 2 * peaks[0][path]),
        "{peaks:?}"
    );
}

#[test]
#[ignore = "large"]
fn ten_thousand_dimensions_need_no_square_matrix() {
    let run = sample(exchangeable(10_000, 0.5))
        .draws(50)
        .seed(1)
        .threads(1);
    let mut fit = None;
    let peak = measure(|| fit = Some(run.run().unwrap())).bytes_max;
    assert!(
        peak < 400_000_000,
        "{peak} bytes is half of a square matrix"
    );
    let fit = fit.unwrap();
    assert_eq!(fit.tuned().mass_matrix.form(), MassForm::LowRank);
    // The variance of the common factor is ½, so the mean square of 400 draws is this close to 1.
    let mean_square = fit.pooled().mapv(|x| x * x).mean().unwrap();
    assert!((mean_square - 1.0).abs() < 0.3 && mean_of(&fit, "n_leapfrog__") < 130.0);
}
