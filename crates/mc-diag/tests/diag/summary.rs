//! The table and its warnings.

use mc_diag::{Draws, Warning};

use crate::{ar1, draws_of, mapped};

fn healthy() -> Vec<Vec<f64>> {
    ar1(1, 0.2, 4, 1000)
}

fn with_statistic(name: &str, values: Vec<Vec<f64>>) -> Draws {
    draws_of(&[("x", healthy()), (name, values)])
}

#[test]
fn healthy_draws_have_no_warning() {
    let summary = with_statistic("lp__", ar1(2, 0.5, 4, 1000)).summary();
    assert_eq!(summary.warnings(), []);
    let names: Vec<_> = summary.rows().iter().map(|row| row.name.as_str()).collect();
    assert_eq!(names, ["lp__", "x"]);
    let x = summary.row("x").unwrap();
    assert_eq!(
        summary.least_ess(),
        Some(x.ess_bulk.unwrap().min(x.ess_tail.unwrap()))
    );
}

#[test]
fn least_ess_passes_over_a_constant_but_not_a_stuck_chain() {
    let mut other = mapped(&healthy(), |_| 1.0);
    assert!(
        with_statistic("y", other.clone())
            .summary()
            .least_ess()
            .is_some()
    );
    other[0].fill(2.0);
    assert_eq!(with_statistic("y", other).summary().least_ess(), None);
}

#[test]
fn disagreement_and_slow_mixing_name_the_worst_variable_first() {
    let shifted = |by| {
        let mut chains = healthy();
        chains[0].iter_mut().for_each(|x| *x += by);
        chains
    };
    let summary = draws_of(&[
        ("good", healthy()),
        ("off", shifted(1.0)),
        ("far", shifted(9.0)),
    ])
    .summary();
    let [
        Warning::HighRhat {
            variables: high, ..
        },
        Warning::LowEss {
            variables: low,
            wanted,
            ..
        },
    ] = summary.warnings()
    else {
        panic!("{summary}");
    };
    assert_eq!((high, *wanted), (low, 400.0));
    assert_eq!(high, &["far", "off"]);
}

#[test]
fn the_samplers_statistics_are_checked() {
    let mut flags = mapped(&healthy(), |_| 0.0);
    (flags[0][5], flags[3][999]) = (1.0, 1.0);
    let divergent = with_statistic("divergent__", flags.clone()).summary();
    assert_eq!(
        divergent.warnings(),
        [Warning::Divergences {
            count: 2,
            draws: 4000
        }]
    );

    let deep = with_statistic("treedepth__", mapped(&flags, |flag| 7.0 + flag));
    assert_eq!(deep.clone().with_max_tree_depth(9).summary().warnings(), []);
    assert_eq!(
        deep.with_max_tree_depth(8).summary().warnings(),
        [Warning::TreeDepth {
            count: 2,
            draws: 4000,
            limit: 8
        }]
    );

    let mut energy = healthy();
    energy[2] = ar1(3, 0.97, 1, 1000).remove(0);
    let summary = with_statistic("energy__", energy).summary();
    assert!(matches!(summary.warnings(), [Warning::LowBfmi { chains, .. }] if chains == &[2]));
}

#[test]
fn one_chain_and_unequal_chains_are_pointed_out() {
    let mut chains = healthy();
    chains[3].truncate(600);
    let lengths = vec![1000, 1000, 1000, 600];
    assert_eq!(
        draws_of(&[("x", chains)]).summary().warnings(),
        [Warning::UnequalChains { lengths }]
    );
    assert_eq!(
        draws_of(&[("x", healthy()[..1].to_vec())])
            .summary()
            .warnings(),
        [Warning::OneChain]
    );
}

#[test]
fn a_samplers_warning_keeps_its_type() {
    #[derive(Debug, PartialEq, thiserror::Error)]
    #[error("{0} proposals had a NaN density")]
    struct NanProposals(u32);

    let summary = draws_of(&[("x", healthy())])
        .with_warning(NanProposals(3))
        .summary();
    let [Warning::Sampler(warning)] = summary.warnings() else {
        panic!("{summary}")
    };
    assert_eq!(warning.downcast_ref(), Some(&NanProposals(3)));
    assert!(
        summary
            .to_string()
            .ends_with("\nwarning: 3 proposals had a NaN density")
    );
}

#[test]
fn the_table_keeps_the_digits_that_the_error_supports() {
    let summary = draws_of(&[
        ("x", healthy()),
        ("tiny", mapped(&healthy(), |x| x * 1e-20)),
        ("offset", mapped(&healthy(), |x| x + 1e9)),
        ("fixed", mapped(&healthy(), |_| 2.5)),
    ])
    .summary();
    assert_eq!(
        summary.to_string(),
        include_str!("../fixtures/summary.txt").trim_end()
    );
}

#[test]
fn the_pinned_bits_depend_on_neither_threads_nor_instructions() {
    let draws = draws_of(&[
        ("x", healthy()),
        ("slow", ar1(4, 0.995, 4, 1000)),
        ("y", ar1(5, -0.5, 4, 1000)),
    ]);
    let expected = draws.summary();
    for threads in [1, 2, 7] {
        assert_eq!(draws.summary_on(threads).unwrap(), expected);
    }
    mc_simd::at_each_level(|| assert_eq!(draws.summary_on(1).unwrap(), expected));
    assert!(draws.summary_on(0).is_err());

    let x = expected.row("x").unwrap();
    let bits =
        [x.mean, x.mcse_mean, x.ess_bulk, x.ess_tail, x.rhat].map(|value| value.unwrap().to_bits());
    assert_eq!(
        bits,
        [
            13803889070259649536,
            4581287929427883959,
            4657972744278760128,
            4659663279614037172,
            4607189874006313094
        ]
    );
}

#[test]
fn a_slightly_high_rhat_is_excused_only_as_one_of_a_hundred() {
    let warns = |shift: f64, shifted: usize, variables: usize| {
        let names: Vec<String> = (0..variables).map(|index| format!("x[{index}]")).collect();
        let mut columns: Vec<_> = names
            .iter()
            .map(|name| (name.as_str(), healthy()))
            .collect();
        for (_, chains) in &mut columns[..shifted] {
            chains[0].iter_mut().for_each(|x| *x += shift);
        }
        let summary = draws_of(&columns).summary();
        assert!(summary.rows()[0].rhat.unwrap() > 1.01);
        summary
            .warnings()
            .iter()
            .any(|warning| matches!(warning, Warning::HighRhat { .. }))
    };
    assert!(!warns(0.36, 1, 100));
    assert!(warns(0.36, 1, 99) && warns(0.36, 2, 100) && warns(0.6, 1, 100));
}
