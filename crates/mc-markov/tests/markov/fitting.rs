//! Chains fitted to paths, and the coverage of their intervals.

use mc_markov::{Chain, Error, RateChain};

use crate::common::{assert_all_close, weather};

#[test]
fn a_state_seen_only_at_the_end_is_unobserved() {
    let fit = Chain::fit(3, [[0, 1, 0, 0, 1, 2]]).unwrap();
    assert_eq!(fit.unobserved(), [2]);
    assert_eq!(
        (fit.count(0, 1), fit.estimate(0, 1)),
        (Ok(2), Ok(Some(2.0 / 3.0)))
    );
    assert_eq!(
        (fit.estimate(2, 0), fit.interval(2, 0, 0.95)),
        (Ok(None), Ok((0.0, 1.0)))
    );
    assert_eq!(
        fit.chain().err(),
        Some(Error::Unobserved {
            state: 2,
            name: "2".into(),
            states: 1
        })
    );
    assert_eq!(fit.chain_absorbing_unobserved().get(2, 2), 1.0);
    assert!(fit.interval(0, 1, 1.0).is_err() && fit.count(3, 0).is_err());
    assert!(Chain::fit(2, [[0, 2]]).is_err());
}

#[test]
fn no_move_is_counted_between_paths() {
    let fit = Chain::fit(5000, [vec![4999, 3, 4999], vec![3, 3], vec![]]).unwrap();
    assert_eq!(
        [(4999, 3), (3, 4999), (3, 3)].map(|(from, to)| fit.count(from, to).unwrap()),
        [1, 1, 1]
    );
}

#[test]
fn a_move_never_seen_gets_an_upper_bound() {
    let (low, high) = Chain::fit(2, [[0; 101]])
        .unwrap()
        .interval(0, 1, 0.9)
        .unwrap();
    assert_all_close(&[low, high], &[0.0, 1.0 - 0.05_f64.powf(0.01)], 1e-10);
}

/// Of 1,000 intervals at 90%, a count outside this is five standard errors from 90 to 93%.
const COVERED: std::ops::Range<usize> = 852..971;

#[test]
fn intervals_cover_probabilities() {
    let paths = weather()
        .simulate_many(0, 1000, 1000)
        .seed(1)
        .run()
        .unwrap();
    let covering = |truth: f64| {
        let intervals = paths
            .outer_iter()
            .map(|path| Chain::fit(2, [path]).unwrap().interval(0, 1, 0.9).unwrap());
        intervals
            .filter(|&(low, high)| low <= truth && truth <= high)
            .count()
    };
    assert!(COVERED.contains(&covering(0.6)) && !COVERED.contains(&covering(0.63)));
}

#[test]
fn intervals_cover_rates() {
    let chain = RateChain::from_rows(&[[0.0, 2.0], [5.0, 0.0]]).unwrap();
    let paths = chain.simulate_many(0, 100.0, 1000).seed(1).run().unwrap();
    let covering = |to: usize, truth: f64| {
        let intervals = paths.iter().map(|path| {
            RateChain::fit(2, [path])
                .unwrap()
                .interval(1, to, 0.9)
                .unwrap()
        });
        intervals
            .filter(|&(low, high)| low <= truth && truth <= high)
            .count()
    };
    assert!(COVERED.contains(&covering(0, 5.0)) && !COVERED.contains(&covering(0, 5.5)));
    assert_eq!(covering(0, 5.0), covering(1, -5.0));
}
