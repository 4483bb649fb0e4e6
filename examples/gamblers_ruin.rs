//! A gambler bets 1 on a fair coin until the purse holds 0 or 10.

use mc_markov::{Chain, Result};

const GOAL: usize = 10;

fn main() -> Result<()> {
    let bets = (1..GOAL).flat_map(|purse| [(purse, purse - 1, 0.5), (purse, purse + 1, 0.5)]);
    let game = Chain::from_triplets(GOAL + 1, bets.chain([(0, 0, 1.0), (GOAL, GOAL, 1.0)]))?;
    for class in game.classes().iter() {
        let kind = if class.closed { "closed" } else { "transient" };
        println!("{kind} class {:?}", class.states);
    }

    let (wins, bets) = (
        game.hitting_probabilities(&[GOAL])?,
        game.absorption_times()?,
    );
    println!("\npurse k  chance of winning  k/n  mean bets  k(n − k)");
    for purse in 0..=GOAL {
        let (chance, mean) = (purse as f64 / GOAL as f64, purse * (GOAL - purse));
        println!(
            "{purse:7}  {:17.6}  {chance:.1}  {:9.4}  {mean:8}",
            wins[purse], bets[purse]
        );
    }
    Ok(())
}
