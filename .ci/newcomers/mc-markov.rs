//! The fate of a mutation, calls lost at an exchange, and rates recovered from a log.

use mc_markov::{Chain, RateChain};

fn check(name: &str, found: f64, exact: f64) {
    println!("{name}: {found:e}, and exactly {exact:e}");
    assert!((found / exact - 1.0).abs() < 1e-10);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Moran's model: among 200, a harmful mutant breeds 0.8 times as fast as the rest.
    let (size, fitness) = (200, 0.8);
    let moves = (1..size).flat_map(|mutants| {
        let share = mutants as f64 / size as f64;
        let down = share * (1.0 - share) / (fitness * share + 1.0 - share);
        let up = fitness * down;
        [
            (mutants - 1, down),
            (mutants + 1, up),
            (mutants, 1.0 - up - down),
        ]
        .map(|(next, probability)| (mutants, next, probability))
    });
    let ends = [(0, 0, 1.0), (size, size, 1.0)];
    let moran = Chain::from_triplets(size + 1, moves.chain(ends))?;
    let exact = (1.0 - 1.0 / fitness) / (1.0 - fitness.powi(-200));
    check("fixation", moran.hitting_probabilities(&[size])?[1], exact);

    // Calls come 8 a minute to 12 lines, and last a minute. Erlang's formula gives the share lost.
    let (exchange, busy) = RateChain::from_successors(0_u32, |&busy| {
        let arrival = ((busy + 1).min(12), 8.0);
        [arrival, (busy.saturating_sub(1), f64::from(busy))]
    })?;
    let exchange = exchange.with_names(busy)?;
    let erlang = (1..=12).fold(1.0, |lost, k| 8.0 * lost / (f64::from(k) + 8.0 * lost));
    let full = exchange.state("12")?;
    check("lost calls", exchange.stationary()?[full], erlang);
    assert!(exchange.is_reversible());

    let log = exchange.simulate(0, 2000.0).seed(1).run()?;
    let fit = RateChain::fit(exchange.states(), [log])?;
    let (low, high) = fit.interval(full, exchange.state("11")?, 0.9999)?;
    println!("a full exchange frees {low:.1} to {high:.1} lines a minute");
    assert!(low < 12.0 && 12.0 < high && high - low < 4.0);
    Ok(())
}
