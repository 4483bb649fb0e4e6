//! Kernels on four states, against their exact matrices.

use mc_mcmc::markov::Chain;
use mc_mcmc::prelude::*;
use mc_mcmc::{diag, exact};
use serde_json::Value;

use crate::{assert_refused, seeded};

const LAW: [f64; 4] = [0.1, 0.2, 0.3, 0.4];
const PROPOSAL: [[f64; 4]; 4] = [
    [0.25, 0.5, 0.0, 0.25],
    [0.25, 0.25, 0.5, 0.0],
    [0.25; 4],
    [0.5, 0.0, 0.25, 0.25],
];

fn log_densities() -> [f64; 4] {
    LAW.map(|probability| probability.ln() - 1500.0)
}

fn exact_kernel(acceptance: &Acceptance<usize>) -> Result<Chain, Error> {
    exact::metropolis_hastings(&log_densities(), &Chain::from_rows(&PROPOSAL)?, acceptance)
}

/// a = π(y)S(x, y)/Q(x, y), for a symmetric S that no rule of r alone gives.
fn symmetric_rule() -> Acceptance<usize> {
    Acceptance::from_fn(|&x: &usize, &y, _| {
        let symmetric = PROPOSAL[x][y] * PROPOSAL[y][x] * (1 + x + y) as f64 / 2.0;
        LAW[y] * symmetric / PROPOSAL[x][y]
    })
}

/// The rules that go by r alone.
fn rules<S>() -> [Acceptance<S>; 4] {
    let own = Acceptance::from_fn(|_, _, log_ratio: f64| (log_ratio / 2.0 - log_ratio.abs()).exp());
    [
        Acceptance::Metropolis,
        Acceptance::Lazy,
        Acceptance::Barker,
        own,
    ]
}

fn pick(weights: &[f64], rng: &mut AnyRng<'_>) -> usize {
    WeightedAliasIndex::new(weights.to_vec())
        .unwrap()
        .sample(rng)
}

/// Redraws one bit of the state from its conditional law.
fn redraw(bit: usize) -> impl Kernel<usize> + Clone {
    Update::from_fn(move |x: &mut usize, rng| {
        if rng.random_bool(LAW[*x ^ bit] / (LAW[*x] + LAW[*x ^ bit])) {
            *x ^= bit;
        }
    })
}

/// Checks each transition's frequency to five standard errors.
#[track_caller]
fn assert_follows<T>(mut kernel: impl Kernel<usize, T>, mut target: T, chain: &Chain) {
    const STEPS: usize = 20_000;
    let mut rng = seeded(1);
    for from in 0..4 {
        let mut counts = [0.0; 4];
        for _ in 0..STEPS {
            let mut state = from;
            kernel.refresh(&mut target, &state).unwrap();
            kernel.step(&mut target, &mut state, &mut rng).unwrap();
            counts[state] += 1.0 / STEPS as f64;
        }
        for (to, share) in counts.into_iter().enumerate() {
            let p = chain.get(from, to);
            assert!(
                (share - p).abs() <= 5.0 * (p * (1.0 - p) / STEPS as f64).sqrt() + 1e-9,
                "{from} → {to}"
            );
        }
    }
}

#[test]
fn matrices_match_the_reference() -> Result<(), Error> {
    let cases: Value =
        serde_json::from_str(include_str!("../fixtures/exact_kernels.json")).unwrap();
    for (name, chain) in [
        (
            "metropolis_hastings",
            exact_kernel(&Acceptance::Metropolis)?,
        ),
        ("barker", exact_kernel(&Acceptance::Barker)?),
        (
            "gibbs_random_scan",
            exact::random_scan(&log_densities(), &[2, 2], &[1.0, 1.0])?,
        ),
        (
            "gibbs_systematic_scan",
            exact::systematic_scan(&log_densities(), &[2, 2])?,
        ),
    ] {
        let case = &cases[name];
        for (from, to) in (0..16).map(|entry| (entry / 4, entry % 4)) {
            assert!(
                (chain.get(from, to) - case["p"][from][to].as_f64().unwrap()).abs() < 1e-12,
                "{name}"
            );
        }
        assert!(
            chain
                .stationary()?
                .iter()
                .zip(LAW)
                .all(|(found, law)| (found - law).abs() < 1e-12)
        );
        assert_eq!(chain.is_reversible(), case["reversible"], "{name}");
        let variance = chain.asymptotic_variance(&[0.0, 1.0, 2.0, 3.0])?;
        assert!((variance / case["asymptotic_variance"].as_f64().unwrap() - 1.0).abs() < 1e-10);
    }
    Ok(())
}

#[test]
fn a_symmetric_function_gives_a_valid_rule() -> Result<(), Error> {
    let (chain, largest) = (
        exact_kernel(&symmetric_rule())?,
        exact_kernel(&Acceptance::Metropolis)?,
    );
    assert!(chain.detailed_balance_gap(&LAW)? < 1e-15);
    assert!((chain.get(0, 1) - LAW[1] * 0.125).abs() < 1e-15);
    assert!((0..4).all(|from| (0..4).all(|to| from == to || chain.get(from, to) <= largest.get(from, to))));
    Ok(())
}

#[test]
fn rules_that_would_miss_the_target_are_refused() {
    let clipped_wrongly =
        Acceptance::from_fn(|_, _, log_ratio: f64| (2.0 * log_ratio).exp().min(1.0));
    assert_refused(
        exact_kernel(&clipped_wrongly),
        "must give a(x, y) = r·a(y, x)",
    );
    let unclipped = Acceptance::from_fn(|_, _, log_ratio: f64| log_ratio.exp());
    assert_refused(
        exact_kernel(&unclipped),
        "an acceptance probability must be from 0 to 1",
    );
    let in_place = InPlace::new(|_: &mut u8, _, trial| _ = trial.accepts(-1.0));
    let uneven = in_place.with_acceptance(Acceptance::from_fn(|_, _, _| 0.5));
    assert_refused(Driver::new(uneven, (), [0]).run(), "must give a(x, y)");
}

#[test]
fn samplers_follow_their_matrices() -> Result<(), Error> {
    let target = density::from_fn(|&x: &usize| LAW[x].ln());
    let propose = |x: usize, rng: &mut AnyRng<'_>| {
        let y = pick(&PROPOSAL[x], rng);
        (y, (PROPOSAL[y][x] / PROPOSAL[x][y]).ln())
    };
    for rule in rules().into_iter().chain([symmetric_rule()]) {
        let kernel = Metropolis::hastings(|&x: &usize, y, rng| {
            let correction;
            (*y, correction) = propose(x, rng);
            correction
        });
        assert_follows(
            kernel.with_acceptance(rule.clone()),
            target.clone(),
            &exact_kernel(&rule)?,
        );
    }

    let in_place = InPlace::new(|x: &mut usize, rng, trial| {
        let (y, correction) = propose(*x, rng);
        if trial.accepts(correction + (LAW[y] / LAW[*x]).ln()) {
            *x = y;
        }
    });
    for (rule, twin) in rules().into_iter().zip(rules()) {
        assert_follows(
            in_place.clone().with_acceptance(rule),
            (),
            &exact_kernel(&twin)?,
        );
    }

    let (logs, shape, blocks) = (log_densities(), [2, 2], [redraw(2), redraw(1)]);
    assert_follows(
        Gibbs::systematic().blocks(blocks.clone()),
        (),
        &exact::systematic_scan(&logs, &shape)?,
    );
    assert_follows(
        Gibbs::random().blocks(blocks.clone()),
        (),
        &exact::random_scan(&logs, &shape, &[1.0; 2])?,
    );
    assert_follows(
        Gibbs::weighted([1.0, 3.0])?.blocks(blocks),
        (),
        &exact::random_scan(&logs, &shape, &[1.0, 3.0])?,
    );
    Ok(())
}

#[test]
fn whole_log_ratios_are_accepted_at_the_rate_of_each_rule() -> Result<(), Error> {
    const MOVES: usize = 5000;
    let (flip, mut rng) = (Chain::from_rows(&[[0.0, 1.0], [1.0, 0.0]])?, seeded(1));
    for beta in [0.0, 0.4, 3.0, 1e300] {
        for gain in [i32::MIN, -3, -1, 0, 1, 2, i32::MAX] {
            for (rule, twin) in rules().into_iter().zip(rules()) {
                let log_ratio = (beta * f64::from(gain)).clamp(-500.0, 500.0);
                let rate = exact::metropolis_hastings(&[0.0, log_ratio], &flip, &twin)?.get(0, 1);
                let sweep = InPlace::sweep(0..MOVES, |count: &mut f64, _, _, trial| {
                    *count += f64::from(trial.accepts(gain))
                });
                let is_own = format!("{rule:?}") == "Custom";
                let (mut sweep, mut count) = (
                    sweep.with_acceptance(rule).with_inverse_temperature(beta)?,
                    0.0,
                );
                let share = sweep
                    .step(&mut (), &mut count, &mut rng)?
                    .acceptance_probability;
                assert_eq!(share, count / MOVES as f64);
                // A rule of one's own is not asked about an infinite ratio.
                let allowed =
                    5.0 * (rate * (1.0 - rate) / MOVES as f64).sqrt() + 1.0 / MOVES as f64;
                assert!(
                    (share - rate).abs() <= allowed
                        || is_own && beta * f64::from(gain) == f64::INFINITY,
                    "{sweep:?}, {gain}: {share}, not {rate}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn a_sweep_round_a_ring_does_not_cycle() -> Result<(), Error> {
    const SPINS: usize = 8;
    let flips = InPlace::sweep(0..SPINS, |spins: &mut [i8; SPINS], site, _, trial| {
        if trial.accepts(
            -2 * spins[site] * (spins[(site + 1) % SPINS] + spins[(site + SPINS - 1) % SPINS]),
        ) {
            spins[site] *= -1;
        }
    });
    for beta in [0.0, 0.5f64] {
        let exact = (beta.tanh() + beta.tanh().powi(7)) / (1.0 + beta.tanh().powi(8));
        let flips = flips.clone().with_inverse_temperature(beta)?;
        let is_right = |flips| {
            let fit = Driver::new(flips, (), [[1, -1, 1, -1, 1, -1, 1, -1]; 4])
                .record(["bond"], |spins: &[i8; SPINS], values| {
                    values[0] = f64::from(spins[3] * spins[4])
                })
                .draws(5000)
                .run()?;
            let bond = fit.trace("bond")?.estimate();
            Ok::<_, Error>(bond.is_ok_and(|bond| {
                (bond.value() - exact).abs() < 5.0 * bond.standard_error().min(0.03)
            }))
        };
        assert!(is_right(flips.clone())?);
        assert!(!is_right(flips.with_acceptance(Acceptance::Metropolis))?);
    }
    Ok(())
}

#[test]
fn a_random_scan_as_a_proposal_is_always_accepted() -> Result<(), Error> {
    let scan = exact::random_scan(&log_densities(), &[2, 2], &[2.0, 5.0])?;
    let tested = exact::metropolis_hastings(&log_densities(), &scan, &Acceptance::Metropolis)?;
    assert!((0..16).all(|entry| {
        (scan.get(entry / 4, entry % 4) - tested.get(entry / 4, entry % 4)).abs() < 1e-12
    }));
    Ok(())
}

#[test]
fn a_move_with_no_way_back_is_refused_however_much_it_gains() -> Result<(), Error> {
    let one_way = Chain::from_rows(&[[0.0, 1.0], [0.0, 1.0]])?;
    for proposal in [one_way.to_sparse(), one_way] {
        let chain =
            exact::metropolis_hastings(&[f64::MIN, f64::MAX], &proposal, &Acceptance::Metropolis)?;
        assert_eq!(chain.get(0, 0), 1.0);
    }
    Ok(())
}

#[test]
fn bad_spaces_are_refused() {
    assert_refused(
        exact::systematic_scan(&[0.0; 5], &[2, 2]),
        "log densities must be 4, got 5",
    );
    assert_refused(
        exact::systematic_scan(&[], &[0, 2]),
        "the largest log density must be finite",
    );
    assert_refused(
        exact::systematic_scan(&[0.0, f64::NAN], &[2]),
        "log_densities[1]",
    );
    assert_refused(
        exact::random_scan(&[0.0; 4], &[2, 2], &[1.0, 0.0]),
        "weights[1] must be finite and positive",
    );
    assert_refused(
        exact::systematic_scan(&vec![0.0; 1 << 16], &[256, 256]),
        "the number of transitions",
    );
}

/// The weather chain, whose autocorrelation at lag k is 0.2ᵏ and which is wet a quarter of the time.
fn weather() -> impl Kernel<bool> + Clone + Send {
    Update::from_fn(|wet: &mut bool, rng| *wet = rng.random_bool(if *wet { 0.4 } else { 0.2 }))
}

#[test]
fn burn_in_removes_the_bias_of_the_start() -> Result<(), Error> {
    const CHAINS: usize = 20_000;
    for (warmup, bias) in [(0, 0.75 * 0.2), (1, 0.75 * 0.04), (20, 0.0)] {
        let fit = Driver::new(weather(), (), [true])
            .chains(CHAINS)
            .warmup(warmup)
            .draws(1)
            .run()?;
        assert!(
            (fit.trace("x")?.mean()? - 0.25 - bias).abs() < 5.0 * (0.25 / CHAINS as f64).sqrt()
        );
    }
    Ok(())
}

#[test]
fn the_ess_gives_the_variance_of_a_mean() -> Result<(), Error> {
    const CHAINS: usize = 20_000;
    let ess = diag::ess_from_autocorrelation(10, |lag| 0.2f64.powi(lag as i32))?;
    assert!((ess - 6.95652).abs() < 1e-5);
    let fit = Driver::new(weather(), (), [true])
        .chains(CHAINS)
        .warmup(20)
        .draws(10)
        .run()?;
    let trace = fit.trace("x")?;
    let squares = trace
        .chains()
        .map(|chain| (chain.iter().sum::<f64>() / 10.0 - 0.25).powi(2));
    let variance = squares.sum::<f64>() / CHAINS as f64;
    assert!((variance * ess / 0.1875 - 1.0).abs() < 5.0 * (2.5 / CHAINS as f64).sqrt());

    // Thinning by 2 leaves the autocorrelation 0.04.
    for (thin, correlation) in [(1, 0.2), (2, 0.04)] {
        let fit = Driver::new(weather(), (), [true; 4])
            .draws(25_000)
            .thin(thin)
            .run()?;
        let exact = 1e5 * (1.0 - correlation) / (1.0 + correlation);
        assert!((fit.trace("x")?.ess_mean()? / exact - 1.0).abs() < 0.06);
    }
    Ok(())
}

#[test]
fn long_steps_are_rejected_and_short_ones_crawl() -> Result<(), Error> {
    let target = target::from_fn(1, crate::standard_normal);
    let mut sizes = Vec::new();
    for step_size in [0.1, 2.4, 50.0] {
        let fit = Driver::on_target(RandomWalk::new(step_size)?, &target)
            .draws(5000)
            .run()?;
        let exact = (2.0 / step_size).atan() / std::f64::consts::FRAC_PI_2;
        assert!((fit.trace("accept_stat__")?.mean()? - exact).abs() < 0.01);
        sizes.push(fit.trace("x[1]")?.ess_bulk()?);
    }
    assert!(sizes[1] > 5.0 * sizes[0].max(sizes[2]), "{sizes:?}");
    Ok(())
}
