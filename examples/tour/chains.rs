//! Finite Markov chains, solved and simulated.

use mc_classic::{BinnedAccumulator, Estimate};
use mc_markov::{Chain, RateChain};

use crate::{Outcome, Tour};

fn solved(value: f64) -> Outcome<Estimate> {
    Ok(Estimate::new(value, 0.0, 0))
}

pub fn run(tour: &mut Tour) -> Outcome<()> {
    tour.section("mc-markov");
    let weather = Chain::from_rows(&[[0.4, 0.6], [0.2, 0.8]])?;
    tour.check("Share of rainy days, solved", 0.25, || {
        solved(weather.stationary()?[0])
    })?;
    tour.check("Share of rainy days, simulated", 0.25, || {
        let mut rain = BinnedAccumulator::new();
        rain.extend(
            weather
                .simulate(1, 1_000_000)
                .seed(1)
                .run()?
                .iter()
                .map(|&state| f64::from(state == 0)),
        );
        Ok(rain.estimate()?)
    })?;
    tour.check("Bets until ruin or 1,000, from 300", 300.0 * 700.0, || {
        let bets = (1..1000).flat_map(|purse| [(purse, purse - 1, 0.5), (purse, purse + 1, 0.5)]);
        let game = Chain::from_triplets(1001, bets.chain([(0, 0, 1.0), (1000, 1000, 1.0)]))?;
        solved(game.absorption_times()?[300])
    })?;
    tour.check(
        "A queue of 100,000 places holds 600 jobs",
        0.5f64.powi(601),
        || {
            let moves =
                (0..100_000).flat_map(|jobs| [(jobs, jobs + 1, 1.0), (jobs + 1, jobs, 2.0)]);
            solved(RateChain::from_triplets(100_001, moves)?.stationary()?[600])
        },
    )
}
