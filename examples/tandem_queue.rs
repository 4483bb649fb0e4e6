//! Two queues in tandem share room for 100 jobs. How often is an arrival turned away?
//!
//! The answer is near 1e-30: far too rare to simulate, and lost by a solver that subtracts.

use mc_markov::{RateChain, Result};

const ROOM: u32 = 100;
const ARRIVALS: f64 = 1.0;
const SERVICE: [f64; 2] = [2.0, 3.0];

fn main() -> Result<()> {
    let (network, queues) = RateChain::from_successors((0, 0), |&(first, second): &(u32, u32)| {
        let arrive = (first + second < ROOM).then(|| ((first + 1, second), ARRIVALS));
        let pass_on = (first > 0).then(|| ((first - 1, second + 1), SERVICE[0]));
        let leave = (second > 0).then(|| ((first, second - 1), SERVICE[1]));
        [arrive, pass_on, leave].into_iter().flatten()
    })?;
    let is_full = |&state: &usize| queues[state].0 + queues[state].1 == ROOM;
    let full: Vec<usize> = (0..network.states()).filter(is_full).collect();

    let law = network.stationary()?;
    let overflow: f64 = full.iter().map(|&state| law[state]).sum();

    // This network has a product form to check against.
    let power = |service: f64, jobs: u32| (0..jobs).map(|_| ARRIVALS / service).product::<f64>();
    let weight =
        |state: usize| power(SERVICE[0], queues[state].0) * power(SERVICE[1], queues[state].1);
    let exact = full.iter().copied().map(weight).sum::<f64>()
        / (0..network.states()).map(weight).sum::<f64>();

    println!("{} states, solved by {}", network.states(), law.method);
    println!("overflow probability  {overflow:.12e}");
    println!("from the product form {exact:.12e}");
    println!(
        "mean time from empty to full {:.9e}",
        network.hitting_times(&full)?[0]
    );
    assert!((overflow / exact - 1.0).abs() < 1e-10);
    Ok(())
}
