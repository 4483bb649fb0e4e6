//! Every constructor and option, on NaN, infinities, zeros, and empty and huge sizes.

use std::iter;
use std::time::Duration;

use mc_mcmc::markov::Chain;
use mc_mcmc::prelude::*;
use mc_mcmc::{Metric, Warmup, check_gradient, exact};

use crate::properties::check;
use crate::{assert_refused, normal, seeded, standard_normal};

/// Ends the runs that are legal but long.
const PATIENCE: Duration = Duration::from_millis(3);

/// Arguments that are odd about a third of the time.
struct Odd(AnyRng<'static>);

impl Odd {
    fn pick<T: Copy>(&mut self, usual: T, odd: &[T]) -> T {
        *odd.get(self.0.random_range(0..3 * odd.len()))
            .unwrap_or(&usual)
    }

    fn number(&mut self, usual: f64) -> f64 {
        let sign = self.pick(1.0, &[1.0, -1.0]);
        self.pick(
            usual,
            &[
                f64::NAN,
                f64::INFINITY,
                0.0,
                5e-324,
                1e-300,
                1e300,
                f64::MAX,
            ]
            .map(|x| sign * x),
        )
    }

    fn size(&mut self, usual: usize) -> usize {
        self.pick(
            usual,
            &[0, 1, 1 << 31, 1 << 40, usize::MAX >> 1, usize::MAX],
        )
    }

    fn numbers(&mut self, usual: f64, length: usize) -> Vec<f64> {
        let length = self.pick(length, &[0, length + 1]);
        (0..length).map(|_| self.number(usual)).collect()
    }
}

/// Whether a run was refused, or gave finite draws. A panic of the library's is neither.
fn is_sound(outcome: Result<Draws, Error>) -> bool {
    match outcome {
        Ok(draws) => draws.pooled().iter().all(|x| x.is_finite()),
        Err(error) => {
            assert!(!error.to_string().contains("panicked"), "{error}");
            true
        }
    }
}

fn normals(dimension: usize) -> impl mc_mcmc::GradientTarget {
    target::from_gradient_fn(dimension, |x, gradient| {
        gradient
            .iter_mut()
            .zip(x)
            .for_each(|(slope, x)| *slope = -x);
        standard_normal(x)
    })
}

/// Gives a builder the options that all samplers share, and runs it.
macro_rules! run_oddly {
    ($odd:ident, $builder:expr) => {{
        let builder = $builder.threads(1).time_limit(PATIENCE).warmup(5).draws(5);
        let builder = match $odd.0.random_range(0..8) {
            0 => builder.chains($odd.size(2)).draws($odd.size(3)),
            1 => builder.warmup($odd.size(30)).thin($odd.size(2)),
            2 => builder.until_ess($odd.number(3.0)).draws($odd.size(200)),
            3 => builder
                .summarise_only()
                .draws($odd.size(3))
                .thin($odd.size(2)),
            4 => builder.names(iter::repeat_n("a", $odd.size(2))),
            5 => builder.starts(iter::repeat_n($odd.numbers(0.5, 2), $odd.size(1))),
            6 => builder
                .threads($odd.size(1))
                .time_limit($odd.pick(PATIENCE, &[Duration::ZERO, Duration::MAX])),
            _ => builder,
        };
        is_sound(builder.run().map(Fit::into_draws))
    }};
}

#[test]
fn options_of_the_samplers() {
    fn property(seed: u64) -> bool {
        let mut odd = Odd(seeded(seed));
        let parameters = [
            Parameter::between("a", odd.number(-1.0), odd.number(1.0)),
            Normal::new(odd.number(0.0), odd.number(1.0)).map_or(Parameter::positive("b"), |law| {
                Parameter::with_prior("b", law)
            }),
        ];
        let (level, dimension) = (odd.number(0.0), odd.size(2));
        let form = odd.pick(MassForm::Diagonal, &[MassForm::LowRank, MassForm::Dense]);
        let nuts = sample(normals(dimension))
            .mass_form(form)
            .target_acceptance(odd.number(0.8))
            .max_tree_depth(odd.size(3) as u32);
        let starts = odd.numbers(0.5, 2);
        run_oddly!(odd, sample_fn(parameters, |x| level + standard_normal(x)))
            && run_oddly!(odd, nuts)
            && run_oddly!(
                odd,
                Driver::on_target(Slice::adaptive(), normals(dimension))
            )
            && run_oddly!(
                odd,
                Driver::on_target(Slice::adaptive(), normals(2)).random_starts(|_| starts.clone())
            )
    }
    check(property as fn(_) -> _);
}

/// Whether a kernel was refused, or else tunes and steps by hand to an error or a finite state.
fn steps_soundly<T>(
    kernel: Result<impl Kernel<Vec<f64>, T>, Error>,
    mut target: T,
    odd: &mut Odd,
) -> bool {
    let (mut state, population) = (
        odd.numbers(0.5, 2),
        [odd.numbers(0.1, 2), odd.numbers(0.7, 2), vec![0.3, 0.2]],
    );
    let (is_finite, acceptance) = (state.iter().all(|x| x.is_finite()), Some(odd.number(0.3)));
    let (points, total) = (odd.pick(0, &[1, 3]), odd.size(4));
    fn pool<K: Kernel<Vec<f64>, T>, T>(
        kernel: &mut K,
        done: usize,
        total: usize,
    ) -> Result<(), Error> {
        K::pool(&mut [kernel], Warmup { done, total })
    }
    let outcome = kernel.and_then(|mut kernel| {
        if points > 0 {
            kernel.tune_to(&population[..points], acceptance)?;
        }
        kernel.refresh(&mut target, &state)?;
        for done in 0..4.min(total) {
            pool(&mut kernel, done, total)?;
            kernel.warmup_step(&mut target, &mut state, &mut odd.0)?;
        }
        kernel.step(&mut target, &mut state, &mut odd.0)
    });
    outcome.is_err()
        || outcome.is_ok_and(|step| (0.0..=1.0).contains(&step.acceptance_probability))
            && (!is_finite || state.iter().all(|x| x.is_finite()))
}

#[test]
fn constructors_of_the_kernels() {
    fn property(seed: u64) -> bool {
        let odd = &mut Odd(seeded(seed));
        let target = density::from_target(normals(2));
        macro_rules! assert_sound {
            ($($kernel:expr),* $(,)?) => {$(
                assert!(steps_soundly($kernel, target.clone(), odd), "{}", stringify!($kernel));
            )*};
        }
        let [a, b, c] = [(); 3].map(|()| odd.number(0.5));
        let (size, steps) = (odd.size(2), odd.pick(2, &[0, 1 << 31, usize::MAX]));
        let own_rule = || Acceptance::from_fn(move |_: &(), _, _| c);
        let flip = move |x: &mut Vec<f64>, _: usize, _: &mut AnyRng<'_>, trial: Trial<'_, f64>| {
            if trial.accepts(b) {
                x.reverse();
            }
        };
        let hastings = Metropolis::hastings(move |_: &Vec<f64>, y, rng| {
            y[0] += a * normal(rng);
            b
        });
        let metric = Metric::new(
            move |_, mut g| g.diag_mut().fill(b),
            move |_, mut slopes| slopes.fill(c - 0.5),
        );
        let axis = |axis| Block::coordinates([axis], Slice::adaptive());
        let field = Block::field(
            |x: &Vec<f64>| x,
            |x| x,
            move |_, x| b + standard_normal(x),
            RandomWalk::adaptive(),
        );
        assert_sound!(
            RandomWalk::new(a),
            Slice::new(a),
            Ok(AdaptiveMixture::new()),
            Ok(hastings.clone().with_acceptance(Acceptance::Barker)),
            Ok(hastings.with_acceptance(Acceptance::from_fn(move |_, _, _| c))),
            InPlace::sweep(0..odd.pick(20, &[0, usize::MAX]), flip).with_inverse_temperature(a),
            InPlace::sweep(0..2, flip)
                .with_acceptance(own_rule())
                .with_inverse_temperature(a),
            Ok(Block::coordinates(odd.size(0)..size, Slice::adaptive())),
            Ok(Block::bounded(
                iter::repeat_n((a - 1.0, b + 1.0), size),
                Slice::adaptive()
            )),
            Ok(Block::bounded([(a - 1.0, b + 1.0); 2], Nuts::adaptive())),
            Ok(field),
            Ok(Gibbs::random().blocks((0..size).map(axis))),
            Gibbs::weighted(odd.numbers(1.0, 2)).map(|scan| scan.blocks((0..2).map(axis))),
            Hmc::new(a, steps).map(Hmc::with_jitter),
            Hmc::adaptive().with_target_acceptance(a),
            MassMatrix::diagonal(&odd.numbers(1.0, 2))
                .and_then(|mass| Ok(Mala::new(a)?.with_mass_matrix(mass))),
            Nuts::new(a).and_then(|nuts| nuts.with_max_tree_depth(size as u32)),
            RiemannianHmc::new(metric, a, steps),
        );
        !matches!(
            check_gradient(normals(size), &odd.numbers(0.5, 2)),
            Err(Error::WrongGradient { .. })
        )
    }
    check(property as fn(_) -> _);
}

#[test]
fn options_of_sequential_monte_carlo() {
    fn property(seed: u64) -> bool {
        let mut odd = Odd(seeded(seed));
        let parameter = Parameter::between("x", odd.number(-5.0), odd.number(5.0));
        let (level, slope) = (odd.number(0.0), odd.number(1.0));
        let smc = Smc::from_fn(iter::repeat_n(parameter, odd.size(1)), |x| {
            level - (slope * x[0]).abs()
        })
        .particles(64)
        .threads(1)
        .time_limit(PATIENCE);
        let smc = match odd.0.random_range(0..3) {
            0 => smc.particles(odd.size(70)),
            1 => smc.ess_fraction(odd.number(0.5)),
            _ => smc.max_moves(odd.size(3)),
        };
        let prior = Independent::new(StandardNormal, odd.size(1));
        let whole = Smc::on_target(prior, target::from_fn(odd.size(1), standard_normal))
            .particles(64)
            .threads(1);
        [smc.run(), whole.run()].into_iter().all(|outcome| {
            !outcome
                .as_ref()
                .is_ok_and(|fit| fit.evidence().log_value().is_nan())
                && is_sound(outcome.map(|fit| fit.into_draws()))
        })
    }
    check(property as fn(_) -> _);
}

#[test]
fn exact_matrices() {
    fn property(seed: u64) -> bool {
        let mut odd = Odd(seeded(seed));
        let (logs, shape) = (odd.numbers(-1.0, 4), [odd.size(2), odd.size(2)]);
        let shape = &shape[..odd.pick(2, &[0, 1])];
        let proposal =
            Chain::from_rows(&[[0.0, 1.0, 5e-324, 0.0], [0.25; 4], [0.25; 4], [0.25; 4]]).unwrap();
        let rule = [Acceptance::Lazy, Acceptance::Barker][seed as usize % 2].clone();
        let chains = [
            exact::metropolis_hastings(&logs, &proposal, &rule),
            exact::random_scan(&logs, shape, &odd.numbers(1.0, 2)),
            exact::systematic_scan(&logs, shape),
        ];
        let top = logs.iter().copied().fold(f64::MIN, f64::max);
        let weights: Vec<f64> = logs.iter().map(|log| (log - top).exp()).collect();
        chains.iter().all(|chain| match chain {
            Ok(chain) => (0..logs.len()).all(|to| {
                let inflow = weights
                    .iter()
                    .enumerate()
                    .map(|(from, weight)| weight * chain.get(from, to));
                (inflow.sum::<f64>() - weights[to]).abs() < 1e-14
            }),
            Err(error) => matches!(error, Error::Invalid(_)),
        })
    }
    check(property as fn(_) -> _);
}

#[test]
fn endless_lists_and_vast_runs_are_refused() {
    let driver = || {
        Driver::new(
            Update::from_fn(|_: &mut Vec<u8>, _| ()),
            (),
            [vec![0; 1 << 12]],
        )
    };
    assert_refused(
        driver().starts(iter::repeat(vec![0; 1 << 20])).run(),
        "the number of starts",
    );
    assert_refused(
        driver().record(iter::repeat("a"), |_, _| ()).run(),
        "the number of names",
    );
    assert_refused(
        driver().chains(1 << 20).draws(0).run(),
        "chains, with this many variables,",
    );
    assert_refused(
        driver().warmup(usize::MAX).run(),
        "warmup must be from 0 to",
    );
    let unhinted = Block::coordinates((0..).filter(|_| true), Slice::adaptive());
    assert_refused(
        Driver::on_target(unhinted, normals(2)).run(),
        "the number of coordinates in a block",
    );

    let mass = MassMatrix::diagonal(&vec![0.25; 1 << 18]).unwrap();
    assert!(
        mass.covariance().is_none() && mass.variances().iter().all(|&variance| variance == 4.0)
    );
}

#[test]
fn builders_results_and_errors_can_move_between_threads() {
    fn assert_send(_: impl Send + std::fmt::Debug) {}
    let parameters = || [Parameter::between("x", 0.0, 1.0)];
    assert_send(sample(normals(1)));
    assert_send(sample_fn(parameters(), standard_normal));
    assert_send(Smc::from_fn(parameters(), standard_normal));
    assert_send(
        Driver::on_target(Slice::adaptive(), normals(1))
            .draws(0)
            .run(),
    );
}
