//! Stopped runs go on to the bits of unbroken ones, and damaged states are refused.

use std::sync::atomic::{AtomicU64, Ordering};

use mc_mcmc::prelude::*;
use mc_mcmc::{Cancel, GradientTarget, Points, Resumable};
use tempfile::tempdir;

use crate::targets::*;

/// `inner`, which cancels the run at its evaluation number `period`.
fn cancelling(inner: &impl GradientTarget, cancel: &Cancel, period: u64) -> impl GradientTarget {
    let calls = AtomicU64::new(0);
    target::try_from_gradient_fn(inner.dimension(), move |x, gradient| {
        if calls.fetch_add(1, Ordering::Relaxed) == period {
            cancel.cancel();
        }
        let mut value = [0.0];
        inner.log_density_and_gradient(
            &mut inner.workspace(),
            Points::single(x),
            &mut value,
            gradient,
        )?;
        Ok(value[0])
    })
}

/// Asserts that `$run`, stopped again and again and on changing threads, ends as if it never was.
macro_rules! assert_resumes {
    ($inner:expr, $period:expr, |$target:ident| $run:expr) => {{
        let (inner, folder) = ($inner, tempdir().unwrap());
        let $target = &inner;
        let unbroken = $run.run().unwrap();
        for stops in 0.. {
            let cancel = Cancel::new();
            let $target = cancelling(&inner, &cancel, $period);
            let run = $run
                .checkpoint(folder.path().join("run"))
                .cancel_with(&cancel);
            let fit = run.threads([1, 2, 7][stops % 3]).run().unwrap();
            if !fit.is_partial() {
                assert!(stops >= 4, "it was stopped only {stops} times");
                assert!(fit.draws() == unbroken.draws() && fit.states() == unbroken.states());
                break;
            }
        }
    }};
}

#[test]
fn the_default_call_resumes_in_every_stage_and_form() {
    assert_resumes!(funnel(3, 1.0), 400, |target| sample(&target)
        .draws(400)
        .thin(3));
    assert_resumes!(chained(5, 0.95), 300, |target| sample(&target)
        .draws(400)
        .algorithm(Algorithm::Hmc));
    assert_resumes!(exchangeable(70, 0.9), 1500, |target| sample(InLanes(
        &target
    ))
    .draws(400));
}

#[test]
fn kernels_resume_alone_and_in_a_scan() {
    assert_resumes!(chained(3, 0.9), 300, |target| Driver::on_target(
        Nuts::adaptive(),
        &target
    )
    .warmup(150)
    .draws(100));
    let scan = || {
        Gibbs::random()
            .block(Block::coordinates([0, 1], Mala::adaptive()))
            .block(Block::coordinates([2], Hmc::new(0.3, 3).unwrap()))
    };
    assert_resumes!(chained(3, 0.9), 300, |target| Driver::on_target(
        scan(),
        &target
    )
    .warmup(150)
    .draws(100));
}

#[test]
fn a_changed_option_or_target_is_refused() {
    let folder = tempdir().unwrap();
    let run = |correlation| {
        sample(chained(3, correlation))
            .draws(10)
            .checkpoint(folder.path().join("run"))
    };
    run(0.5).run().unwrap();
    let message = run(0.5).max_tree_depth(5).run().unwrap_err().to_string();
    assert!(message.contains("max_tree_depth"), "{message}");
    assert!(matches!(run(0.6).run(), Err(Error::Run(_))));
}

#[test]
fn a_damaged_kernel_is_refused_or_runs() {
    let target = chained(3, 0.9);
    let driver = Driver::on_target(Nuts::adaptive(), &target);
    let saved = driver.warmup(100).draws(0).run().unwrap().tuned().save();
    let (mut density, mut refused) = (density::from_target(&target), 0);
    let mut rng = AnyRng::from(SimdRng::seed_from_u64(1));
    for place in 0..saved.len() {
        for byte in [0, 1, 2, 0x7f, 0xff] {
            let (mut kernel, mut damaged, mut state) =
                (Nuts::adaptive(), saved.clone(), vec![0.0; 3]);
            damaged[place] = byte;
            kernel.refresh(&mut density, &state).unwrap();
            match kernel.restore(damaged) {
                Ok(()) => drop(kernel.warmup_step(&mut density, &mut state, &mut rng)),
                Err(_) => refused += 1,
            }
            assert!(state.iter().all(|x| x.is_finite()));
        }
    }
    assert!(refused > 100, "{refused}");
}

#[test]
fn a_stored_checkpoint_resumes() {
    fn run<T: GradientTarget>(target: T) -> mc_mcmc::Sample<'static, T> {
        sample(target)
            .mass_form(MassForm::Diagonal)
            .chains(4)
            .draws(20)
            .threads(1)
    }
    let (target, cancel) = (chained(2, 0.5), Cancel::new());
    let (_folder, path) = mc_testing::stored_checkpoint("gradient-v1", |path| {
        let stopping = run(cancelling(&target, &cancel, 500)).cancel_with(&cancel);
        assert!(stopping.checkpoint(path).run().unwrap().is_partial());
    });
    let resumed = run(&target).checkpoint(path).run().unwrap();
    assert_eq!(resumed.draws(), run(&target).run().unwrap().draws());
}
