//! Building, reading and solving finite chains.

use std::fmt::Write;

use mc_markov::rng::RngExt;
use mc_markov::{Chain, Format, SeedableRng, SimdRng};
use mc_mcmc::{Acceptance, exact};

use crate::{ROUNDING, figure, row};

pub fn compare() {
    for states in [2000, 200_000] {
        files_and_triplets(states);
        acyclic(states);
        birth_and_death(states);
    }
    [12, 70, 300].into_iter().for_each(dense_hitting_times);
    [30, 1000].into_iter().for_each(exact_metropolis);
    [6, 10].into_iter().for_each(exact_systematic_scan);
    [10, 16].into_iter().for_each(exact_random_scan);
}

fn files_and_triplets(states: usize) {
    let mut rng = SimdRng::seed_from_u64(1);
    let moves = |from: usize| {
        let up = rng.random_range(0.1..0.3);
        let steps = [(1, up), (states - 1, 0.3), (3, 0.1), (0, 0.6 - up)];
        steps.map(|(step, chance)| (from, (from + step) % states, chance))
    };
    let triplets: Vec<_> = (0..states).flat_map(moves).collect();
    let build = || Chain::from_triplets(states, triplets.iter().copied()).unwrap();
    let ours = || build().get(0, 1);
    row(&format!("from_triplets {states}"), 0.0, ours, || {
        let mut rows = vec![Vec::new(); states];
        for &(from, to, chance) in &triplets {
            assert!(chance >= 0.0);
            rows[from].push((to, chance));
        }
        figure(rows, |rows| rows[0][0].1)
    });

    let (chain, mut list) = (build(), Vec::new());
    chain.write(&mut list, Format::List).unwrap();
    let ours = || Chain::read_from(&list[..], None).unwrap().chain.get(0, 1);
    row(&format!("read list {states}"), 0.0, ours, || {
        let text = std::io::read_to_string(&list[..]).unwrap();
        let triplets = text.lines().skip(1).map(|line| {
            let mut cells = line.split(',').map(str::trim);
            let mut state = || cells.next().unwrap().parse().unwrap();
            (state(), state(), cells.next().unwrap().parse().unwrap())
        });
        Chain::from_triplets(states, triplets).unwrap().get(0, 1)
    });

    let arrows = |text: &Vec<u8>| f64::from(text[text.len() - 200..].contains(&b'>'));
    let ours = || {
        let mut text = Vec::new();
        chain.write_dot(&mut text).unwrap();
        figure(text, arrows)
    };
    row(&format!("write_dot {states}"), 0.0, ours, || {
        let mut text = String::new();
        for (from, to, chance) in &triplets {
            writeln!(text, "{from} -> {to} [label={chance:.4}];").unwrap();
        }
        figure(text.into_bytes(), arrows)
    });
}

/// The first loop is told that every move leads to a higher state.
fn acyclic(states: usize) {
    let last = states - 1;
    let moves = |from: usize| [1, 6].map(|step| (from, last.min(from + step), 1.0));
    let chain = Chain::from_weights(states, (0..states).flat_map(moves)).unwrap();
    let hand = || {
        let mut times = vec![0.0; states];
        for from in (0..last).rev() {
            let onward = chain.row(from).map(|(to, chance)| chance * times[to]);
            times[from] = 1.0 + onward.sum::<f64>();
        }
        figure(times, |times| times[0])
    };
    let hitting = || chain.hitting_times(&[last]).unwrap()[0];
    row(
        &format!("acyclic hitting {states}"),
        ROUNDING,
        hitting,
        hand,
    );
    let name = format!("acyclic hitting unordered {states}");
    row(&name, ROUNDING, hitting, || unordered_times(&chain, last));
}

/// The time from state 0, by a loop that has to find the order of the states, as we do.
fn unordered_times(chain: &Chain, target: usize) -> f64 {
    let (mut times, mut path) = (vec![f64::NAN; chain.states()], Vec::new());
    times[target] = 0.0;
    for root in 0..chain.states() {
        path.extend(times[root].is_nan().then_some(root));
        while let Some(&from) = path.last() {
            if let Some((to, _)) = chain.row(from).find(|&(to, _)| times[to].is_nan()) {
                path.push(to);
                continue;
            }
            let onward = chain.row(from).map(|(to, chance)| chance * times[to]);
            times[from] = 1.0 + onward.sum::<f64>();
            path.pop();
        }
    }
    figure(times, |times| times[0])
}

/// The loop is told that the states lie in a line.
fn birth_and_death(states: usize) {
    let last = states - 1;
    let moves = |at: usize| [(at, at.saturating_sub(1), 0.6), (at, last.min(at + 1), 0.4)];
    let build = || Chain::from_triplets(states, (0..states).flat_map(moves)).unwrap();
    let chain = build();
    let ours = || chain.hitting_times(&[0]).unwrap()[last];
    row(
        &format!("birth-death hitting {states}"),
        ROUNDING,
        ours,
        || {
            let mut times = vec![0.0; states + 1];
            for at in (1..states).rev() {
                let up = chain.get(at, last.min(at + 1));
                times[at] = (1.0 + up * times[at + 1]) / chain.get(at, at - 1);
            }
            (1..states).for_each(|at| times[at] += times[at - 1]);
            figure(times, |times| times[last])
        },
    );

    // The chain is new each time, so no table is left from the last call.
    const STEPS: usize = 400;
    let ours = || build().simulate(1000, STEPS).run().unwrap()[STEPS] as f64;
    row(&format!("build and short walk {states}"), 0.2, ours, || {
        let (chain, mut rng, mut at) = (build(), SimdRng::seed_from_u64(1), 1000);
        let step = |_| {
            let mut rest: f64 = rng.random();
            let found = chain.row(at).find(|&(_, chance)| {
                rest -= chance;
                rest < 0.0
            });
            at = found.map_or(at, |(to, _)| to);
            at
        };
        figure(Vec::from_iter((0..STEPS).map(step)), |path| {
            path[STEPS - 1] as f64
        })
    });
}

fn dense_hitting_times(states: usize) {
    let mut rng = SimdRng::seed_from_u64(1);
    let random_row = |_| {
        let weights: Vec<f64> = (0..states).map(|_| rng.random()).collect();
        let total: f64 = weights.iter().sum();
        weights.iter().map(|weight| weight / total).collect()
    };
    let rows: Vec<Vec<f64>> = (0..states).map(random_row).collect();
    let (chain, last) = (Chain::from_rows(&rows).unwrap(), states - 1);
    let chain = chain.with_threads(1).unwrap();
    let ours = || chain.hitting_times(&[last]).unwrap()[0];
    row(&format!("dense hitting {states}"), ROUNDING, ours, || {
        // Elimination without subtraction, as ours is.
        let (mut weights, mut times) = (rows.concat(), vec![1.0; states]);
        for pivot in 0..last {
            let (above, below) = weights.split_at_mut((pivot + 1) * states);
            let onward = &mut above[pivot * states + pivot + 1..];
            let scale = 1.0 / onward.iter().sum::<f64>();
            onward.iter_mut().for_each(|weight| *weight *= scale);
            times[pivot] *= scale;
            for (row, state) in below.chunks_exact_mut(states).zip(pivot + 1..) {
                let weight = row[pivot];
                for (entry, share) in row[pivot + 1..].iter_mut().zip(&*onward) {
                    *entry += weight * share;
                }
                times[state] += weight * times[pivot];
            }
        }
        for state in (0..last).rev() {
            let onward = (state + 1..last).map(|to| weights[state * states + to] * times[to]);
            times[state] += onward.sum::<f64>();
        }
        figure(times, |times| times[0])
    });
}

fn log_densities(states: usize) -> Vec<f64> {
    (0..states).map(|state| (state as f64).sin()).collect()
}

fn exact_metropolis(states: usize) {
    let (logs, rows) = (
        log_densities(states),
        vec![vec![1.0 / states as f64; states]; states],
    );
    let proposal = Chain::from_rows(&rows).unwrap();
    let ours = || {
        let chain = exact::metropolis_hastings(&logs, &proposal, &Acceptance::Metropolis);
        chain.unwrap().get(0, 0)
    };
    row(
        &format!("exact metropolis {states}"),
        ROUNDING,
        ours,
        || {
            let mut matrix = vec![0.0; states * states];
            for (from, row) in matrix.chunks_exact_mut(states).enumerate() {
                let mut leaving = 0.0;
                for to in (0..states).filter(|&to| to != from) {
                    row[to] = rows[from][to].min(rows[to][from] * (logs[to] - logs[from]).exp());
                    leaving += row[to];
                }
                row[from] = 1.0 - leaving;
            }
            figure(matrix, |matrix| matrix[0])
        },
    );
}

fn exact_systematic_scan(bits: usize) {
    let (states, logs) = (1 << bits, log_densities(1 << bits));
    let ours = || {
        let chain = exact::systematic_scan(&logs, &vec![2; bits]);
        chain.unwrap().get(0, 0)
    };
    row(
        &format!("exact systematic {states}"),
        ROUNDING,
        ours,
        || {
            let weights: Vec<f64> = logs.iter().map(|log| log.exp()).collect();
            let chance = |from: usize, to: usize| {
                let (mut at, mut chance) = (from, 1.0);
                for bit in (0..bits).rev().map(|place| 1 << place) {
                    at = at & !bit | to & bit;
                    chance *= weights[at] / (weights[at] + weights[at ^ bit]);
                }
                chance
            };
            let entries =
                (0..states * states).map(|entry| chance(entry >> bits, entry & (states - 1)));
            figure(Vec::from_iter(entries), |matrix| matrix[0])
        },
    );
}

fn exact_random_scan(bits: usize) {
    let (states, logs) = (1 << bits, log_densities(1 << bits));
    let ours = || {
        let chain = exact::random_scan(&logs, &vec![2; bits], &vec![1.0; bits]);
        chain.unwrap().get(0, 0)
    };
    row(&format!("exact random {states}"), ROUNDING, ours, || {
        let mut triplets = Vec::new();
        for from in 0..states {
            let mut leaving = 0.0;
            for to in (0..bits).map(|place| from ^ 1 << place) {
                let chance = 1.0 / (1.0 + (logs[from] - logs[to]).exp()) / bits as f64;
                triplets.push((from, to, chance));
                leaving += chance;
            }
            triplets.push((from, from, 1.0 - leaving));
        }
        figure(triplets, |triplets| triplets[bits].2)
    });
}
