//! Chains that punish subtraction, overflow and underflow.

use mc_markov::{Chain, Error, Method, RateChain};

use crate::common::{assert_all_close, assert_close, both_storages, lattice, lattice_law};

fn two_pairs(e: f64) -> Chain {
    let rows = [
        [0.5, 0.5, 0.0, 0.0],
        [0.5, 0.5 - e, e, 0.0],
        [0.0, 2.0 * e, 0.5 - 2.0 * e, 0.5],
        [0.0, 0.0, 0.5, 0.5],
    ];
    Chain::from_rows(&rows).unwrap()
}

#[test]
fn weakly_linked_pairs() {
    for e in [1e-14, 1e-17, 1e-100, 1e-290] {
        for chain in both_storages(&two_pairs(e)) {
            assert_all_close(
                &chain.stationary().unwrap(),
                &[1.0 / 3.0, 1.0 / 3.0, 1.0 / 6.0, 1.0 / 6.0],
                1e-15,
            );
            assert_close(chain.hitting_times(&[2]).unwrap()[0], 2.0 / e + 2.0, 1e-15);
            assert_close(
                chain.mean_first_passage_times().unwrap()[[0, 2]],
                2.0 / e + 2.0,
                1e-15,
            );
            // The pairs act as two states, left at the rates e/2 and e.
            assert_close(chain.spectrum().unwrap().gap, 1.5 * e, 1e-12);
            assert_close(
                chain.asymptotic_variance(&[0.0, 0.0, 1.0, 1.0]).unwrap(),
                8.0 / 27.0 / e,
                1e-12,
            );
        }
    }
}

#[test]
fn walks_with_strong_drift() {
    for chain in both_storages(&lattice(&[100], &[(0.1, 0.9)])) {
        let law = chain.stationary().unwrap();
        assert_close(law[99], 3.01189e-95, 1e-5);
        assert_all_close(&law, &lattice_law(&[100], &[(0.1, 0.9)]), 1e-12);
    }
    for states in [1000, 10_000] {
        let chain = lattice(&[states], &[(0.9, 0.1)]);
        let chain = if states == 1000 {
            chain.to_dense().unwrap()
        } else {
            chain
        };
        let law = chain.stationary().unwrap();
        assert_close(law[states - 1], 8.0 / 9.0, 1e-15);
        assert_all_close(&law, &lattice_law(&[states], &[(0.9, 0.1)]), 1e-11);
        assert_eq!(
            chain.hitting_times(&[0]).unwrap()[states - 1],
            f64::INFINITY
        );
        assert_close(chain.hitting_times(&[0]).unwrap()[0], 0.0, 0.0);
    }
}

#[test]
fn grids_whose_law_spans_far_more_than_a_double() {
    for moves in [
        [(0.3, 0.2), (0.25, 0.25)],
        [(0.5, 1e-9), (1e-12, 0.5 - 1e-9 - 1e-12)],
    ] {
        let law = lattice(&[70, 60], &moves).stationary().unwrap();
        let along = |(up, down): (f64, f64), place: usize, side: usize| {
            let ratio = up.min(down) / up.max(down);
            ratio.powi(if up > down { side - 1 - place } else { place } as i32)
                / (0..side as i32).map(|k| ratio.powi(k)).sum::<f64>()
        };
        let exact: Vec<f64> = (0..4200)
            .map(|state| along(moves[0], state % 70, 70) * along(moves[1], state / 70, 60))
            .collect();
        assert_eq!(law.method, Method::Elimination);
        assert_all_close(&law, &exact, 1e-12);
    }
}

#[test]
fn two_wells_behind_a_barrier_that_no_double_can_express() {
    // The barrier is 1e-600, and one well is 1e-20 times as likely as the other.
    let (side, ridge) = (62_usize, 30_usize);
    let height = |x: usize| {
        if x <= ridge {
            x
        } else {
            (2 * ridge + 1 - x).min(ridge) + usize::from(x > ridge + 1)
        }
    };
    let moves = (0..side * 12).flat_map(|state| {
        let (x, y) = (state % side, state / side);
        let across = [x.wrapping_sub(1), x + 1]
            .into_iter()
            .filter(move |&to| to < side);
        let across = across.map(move |to| {
            (
                state,
                y * side + to,
                if height(to) > height(x) { 1e-20 } else { 1.0 },
            )
        });
        across.chain([(state, (y + 1) % 12 * side + x, 1.0)])
    });
    let exact: Vec<f64> = (0..side * 12)
        .map(|state| 1e-20_f64.powi(height(state % side) as i32) / 12.0)
        .collect();
    for chain in both_storages(&RateChain::from_triplets(side * 12, moves).unwrap()) {
        assert_all_close(&chain.stationary().unwrap(), &exact, 1e-12);
        // Reversal turns the ring round, even on the ridge.
        assert_close(
            chain.reversed().unwrap().get(side + ridge, ridge),
            1.0,
            1e-12,
        );
    }
}

#[test]
fn rare_wins_keep_their_digits() {
    let (side, moves) = (60, [(1e-5, 0.5 - 1e-5), (0.25, 0.25)]);
    let column = |x: usize| (0..side).map(|y| y * side + x).collect::<Vec<_>>();
    let wins = lattice(&[side, side], &moves)
        .hitting_probabilities_before(&column(side - 1), &column(0))
        .unwrap();
    let odds: f64 = moves[0].1 / moves[0].0;
    for (state, &win) in wins.iter().enumerate() {
        assert_close(
            win,
            (odds.powi((state % side) as i32) - 1.0) / (odds.powi(side as i32 - 1) - 1.0),
            1e-12,
        );
    }
}

#[test]
fn rates_may_span_the_whole_range() {
    let chain = RateChain::from_triplets(3, [(0, 1, 1e300), (1, 2, 1.0), (2, 0, 1e-300)]).unwrap();
    assert_all_close(&chain.stationary().unwrap(), &[0.0, 1e-300, 1.0], 1e-14);
    assert_all_close(
        &chain.hitting_times(&[1]).unwrap(),
        &[1e-300, 0.0, 1e300],
        1e-14,
    );
    assert_close(
        chain.mean_first_passage_times().unwrap()[[0, 1]],
        1e-300,
        1e-14,
    );
}

#[test]
fn the_identity_has_a_law_for_each_state() {
    for chain in both_storages(&Chain::from_rows(&[[1.0, 0.0], [0.0, 1.0]]).unwrap()) {
        let laws: Vec<_> = chain
            .stationary_laws()
            .unwrap()
            .iter()
            .map(|law| law.values)
            .collect();
        assert_eq!(laws, [[1.0, 0.0], [0.0, 1.0]]);
        assert_eq!(chain.stationary(), Err(Error::NotUnique { classes: 2 }));
    }
}

#[test]
fn passage_to_a_state_that_may_be_missed_is_infinite() {
    let never = f64::INFINITY;
    let rows = [
        [0.0, 1.0, 0.0, 0.0],
        [0.5, 0.0, 0.5, 1e-200],
        [0.0, 0.0, 1.0, 0.0],
        [0.0, 0.0, 0.0, 1.0],
    ];
    for chain in both_storages(&Chain::from_rows(&rows).unwrap()) {
        assert_eq!(
            *chain.hitting_times(&[2]).unwrap(),
            [never, never, 0.0, never]
        );
        assert_eq!(*chain.hitting_times(&[]).unwrap(), [never; 4]);
        assert_eq!(
            chain.mean_first_passage_times().unwrap().row(0).to_vec(),
            [0.0, 1.0, never, never]
        );
        assert_eq!(
            *chain.mean_return_times().unwrap(),
            [never, never, 1.0, 1.0]
        );
        assert_close(chain.hitting_probabilities(&[3]).unwrap()[0], 2e-200, 1e-15);
        assert_eq!(chain.reversed().err(), Some(Error::Transient { state: 0 }));
    }
}

#[test]
fn the_variance_of_a_nearly_periodic_chain_keeps_its_digits() {
    let chain = Chain::from_rows(&[[1e-12, 1.0 - 1e-12], [1.0 - 1e-12, 1e-12]]).unwrap();
    assert_close(
        chain.asymptotic_variance(&[0.0, 1.0]).unwrap(),
        0.25e-12,
        1e-10,
    );
}

#[test]
fn a_vast_time_counts_behind_a_move_too_rare_for_a_float() {
    // A crowd of states that all leave at rate 1 has a ladder, climbed with a chance of 1e-600. Its
    // top leads to a trap that holds for about 1e700.
    const CROWD: usize = 40;
    let (ladder, trap, end) = (CROWD, CROWD + 3, CROWD + 7);
    let crowd = (0..CROWD).flat_map(|from| (0..CROWD).chain([end]).map(move |to| (from, to, 1.0)));
    let climbs = (0..CROWD).map(|from| (from, ladder, 1e-200));
    let rungs = (ladder..trap).flat_map(|rung| {
        [
            (rung, rung + 1, if rung + 1 < trap { 1e-200 } else { 1.0 }),
            (rung, 0, 1.0),
        ]
    });
    let depths = (trap..end).flat_map(|level| [(level, level + 1, 1e-175), (level, trap, 1.0)]);
    let chain =
        RateChain::from_triplets(end + 1, crowd.chain(climbs).chain(rungs).chain(depths)).unwrap();
    assert_close(chain.absorption_times().unwrap()[0], 0.5e100, 1e-12);
}

#[test]
fn a_chain_that_never_goes_back_keeps_its_range_however_it_is_numbered() {
    // From state 1, the chance of the slow branch underflows but its share of the time does not.
    let moves = [
        (0, 1, 1e300),
        (1, 2, 1e-150),
        (1, 3, 1e250),
        (2, 3, 1e-300),
        (4, 5, 1.0),
    ];
    let expected = [1e-100, 1e-100, 1e300, 0.0, f64::INFINITY, f64::INFINITY];
    for places in [[0, 1, 2, 3, 4, 5], [5, 4, 3, 2, 1, 0], [2, 5, 0, 4, 1, 3]] {
        let triplets = moves.map(|(from, to, rate)| (places[from], places[to], rate));
        let chain = RateChain::from_triplets(6, triplets).unwrap();
        let times = chain.hitting_times(&[places[3]]).unwrap();
        assert_all_close(&places.map(|state| times[state]), &expected, 1e-15);
    }
}
