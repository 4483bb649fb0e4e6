//! Running chains against the same draws held whole.

use mc_diag::{Draws, Error, RunningChain, Undefined, Warning};

use crate::{ar1, assert_close, draws_of, mapped};

fn running(draws: &Draws) -> Draws {
    let names = [draws.statistic_names(), draws.names()].concat();
    let traces: Vec<_> = names
        .iter()
        .map(|name| draws.trace(name).unwrap())
        .collect();
    let mut chains = vec![RunningChain::new(names.len()).unwrap(); draws.chain_count()];
    for (index, chain) in chains.iter_mut().enumerate() {
        let columns: Vec<_> = traces
            .iter()
            .map(|trace| trace.chains().nth(index).unwrap())
            .collect();
        for draw in 0..columns[0].len() {
            chain
                .push(&Vec::from_iter(columns.iter().map(|column| column[draw])))
                .unwrap();
        }
    }
    Draws::from_running(names, &chains).unwrap()
}

#[test]
fn short_chains_are_held_whole() {
    for length in [0, 1, 1024] {
        let draws = draws_of(&[
            ("x", ar1(1, 0.5, 2, length)),
            ("lp__", ar1(2, 0.5, 2, length)),
        ]);
        assert_eq!(running(&draws), draws);
    }
}

#[test]
fn long_chains_keep_their_moments_and_evenly_spaced_draws() {
    let mut chains = mapped(&ar1(1, 0.9, 4, 50_000), |x| x + 1e9);
    chains[1].truncate(20_001);
    chains[2].clear();
    let whole = draws_of(&[("y", mapped(&chains, |_| 0.1)), ("x", chains.clone())]);
    let thinned = running(&whole);
    assert_eq!(
        (thinned.stride(), thinned.chain_lengths()),
        (64, &[782, 313, 0, 782][..])
    );
    for (kept, all) in thinned.trace("x").unwrap().chains().zip(&chains) {
        assert!(kept.iter().eq(all.iter().step_by(64)));
    }

    let (got, expected) = (thinned.summary(), whole.summary());
    assert_eq!(
        (got.chain_lengths(), got.warnings()),
        (whole.chain_lengths(), expected.warnings())
    );
    let (got, expected) = (got.row("x").unwrap(), expected.row("x").unwrap());
    assert_close(got.mean.unwrap(), expected.mean.unwrap(), 1e-15);
    assert_close(got.sd.unwrap(), expected.sd.unwrap(), 1e-8);
    // An error from 1,875 batches and about three lags is itself good to 4%.
    assert_close(got.mcse_mean.unwrap(), (19.0 / 120_001f64).sqrt(), 0.2);
}

#[test]
fn faults_between_the_kept_draws_are_found() {
    let healthy = ar1(1, 0.0, 4, 8192);
    let mut flags = mapped(&healthy, |_| 0.0);
    (flags[0][5], flags[3][8191]) = (1.0, 1.0);
    let (mut energy, mut faulty) = (healthy.clone(), healthy.clone());
    energy[2] = ar1(2, 0.9, 1, 8192).remove(0);
    faulty[1][3] = f64::INFINITY;
    let draws = draws_of(&[
        ("x", faulty),
        ("rare", flags.clone()),
        ("treedepth__", mapped(&flags, |flag| 9.0 + flag)),
        ("divergent__", flags),
        ("energy__", energy),
    ]);
    let summary = running(&draws).with_max_tree_depth(10).summary();
    assert!(
        matches!(
            summary.warnings(),
            [
                Warning::Divergences {
                    count: 2,
                    draws: 32768
                },
                Warning::TreeDepth { count: 2, .. },
                Warning::LowBfmi {
                    least: 0.15..0.25,
                    ..
                },
                Warning::NotFinite { .. },
            ]
        ),
        "{summary}"
    );
    assert!(matches!(
        summary.rows()[0].mean,
        Err(Undefined::NotFinite {
            chain: 1,
            draw: 3,
            ..
        })
    ));
}

#[test]
fn how_draws_are_cut_into_calls_changes_nothing() {
    let rows = ar1(1, 0.5, 1, 3 * 5000).remove(0);
    let pushed = |draws: usize| {
        let mut chain = RunningChain::new(3).unwrap();
        rows.chunks(3 * draws)
            .for_each(|part| chain.push(part).unwrap());
        chain
    };
    assert!(pushed(1) == pushed(5000) && pushed(1) == pushed(777));
}

#[test]
fn wrong_sizes_are_refused() {
    for width in [0, usize::MAX] {
        assert!(matches!(RunningChain::new(width), Err(Error::Count { .. })));
    }
    let mut chain = RunningChain::new(2).unwrap();
    assert!(matches!(
        chain.push(&[1.0; 3]),
        Err(Error::ChainShape { .. })
    ));
    assert!(matches!(
        Draws::from_running(["x"], &[chain]),
        Err(Error::DrawShape { .. })
    ));
}

#[test]
#[cfg(feature = "serde")]
fn a_stored_chain_comes_back_unless_its_sizes_disagree() {
    let mut chain = RunningChain::new(2).unwrap();
    chain.push(&ar1(1, 0.5, 1, 5000)[0]).unwrap();
    let text = serde_json::to_string(&chain).unwrap();
    assert_eq!(serde_json::from_str::<RunningChain>(&text).unwrap(), chain);
    for count in [0, 2504, u64::MAX] {
        let changed = text.replace("\"count\":2500", &format!("\"count\":{count}"));
        assert!(serde_json::from_str::<RunningChain>(&changed).is_err());
    }
}

#[test]
fn extreme_scales_fall_back_on_the_thinned_draws() {
    for scale in [1e-200, 1e200, 3e307] {
        let draws = running(&draws_of(&[(
            "x",
            mapped(&ar1(1, 0.0, 2, 4096), |x| x * scale),
        )]));
        // The relative error of the sd of 2,048 normal draws is 1/64.
        assert_close(draws.summary().rows()[0].sd.unwrap(), scale, 5.0 / 64.0);
    }
}
