//! Rain and sun: a chain that forgets its start at the rate 0.2ᵗ.

use mc_markov::{Chain, Result};

fn main() -> Result<()> {
    let weather = Chain::from_rows(&[[0.4, 0.6], [0.2, 0.8]])?.with_names(["rain", "sun"])?;
    let (rain, sun) = (weather.state("rain")?, weather.state("sun")?);
    let bound = weather.geometric_bound()?;

    println!("day  rain after rain  rain after sun  from (0.3, 0.7)  distance  bound");
    for day in 1..=5 {
        let power = weather.power(day)?;
        println!(
            "{day:3}  {:15.5}  {:14.5}  {:15.5}  {:8.5}  {:.5}",
            power.get(rain, rain),
            power.get(sun, rain),
            weather.evolve(&[0.3, 0.7], day)?[rain],
            weather.distance_at(day)?,
            bound.at(day),
        );
    }

    let days = 1_000_000;
    let path = weather.simulate(sun, days - 1).seed(1).run()?;
    let share = path.iter().filter(|&&state| state == rain).count() as f64 / days as f64;
    let error = (weather.asymptotic_variance(&weather.point_mass(rain)?)? / days as f64).sqrt();
    println!("\nshare of rain: exactly {}", weather.stationary()?[rain]);
    println!("in {days} simulated days: {share:.4} ± {error:.4}");
    Ok(())
}
