//! Writes draws for ArviZ: as Stan CSV for its 0.x versions, and as Zarr for 1.x.
//!
//! ```text
//! cargo run --release --features zarr --example export -- NEW_FOLDER
//! ```
//!
//! In Python, `arviz.from_cmdstan("NEW_FOLDER/fit_*.csv")` or `arviz.from_zarr("NEW_FOLDER/fit.zarr")`
//! then opens them.

use std::error::Error;
use std::path::PathBuf;

use mc_diag::{Draws, stan_csv, zarr};
use mc_rng::prelude::*;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(
        std::env::args_os()
            .nth(1)
            .ok_or("usage: export NEW_FOLDER")?,
    );
    std::fs::create_dir_all(&folder)?;

    // An autoregression about a different centre for each name stands in for a sampler.
    let variables = "mu|b[1]|b[2]|m[1,1]|m[2,1]|m[1,2]|m[2,2]|m[1,3]|m[2,3]|alpha[Hennepin]|alpha[St. Louis, MO]";
    let variables: Vec<&str> = variables.split('|').collect();
    let chain = |seed| {
        let (mut rng, mut rows) = (SimdRng::seed_from_u64(seed), Vec::new());
        let mut offsets = vec![0.0; variables.len()];
        for _ in 0..1000 {
            offsets
                .iter_mut()
                .for_each(|x| *x = 0.4 * *x + rng.random::<f64>() - 0.5);
            rows.extend(
                offsets
                    .iter()
                    .zip(0..)
                    .map(|(x, centre)| x + f64::from(centre)),
            );
            rows.extend([-0.5, 0.5].map(|y: f64| -0.5 * (y - offsets[0]) * (y - offsets[0])));
            rows.extend([
                -offsets.iter().map(|x| x * x).sum::<f64>(),
                f64::from(offsets[0] > 0.7),
            ]);
        }
        rows
    };
    let names =
        variables
            .iter()
            .copied()
            .chain(["log_lik[1]", "log_lik[2]", "lp__", "divergent__"]);
    let draws = Draws::new(names, [1, 2, 3, 4].map(chain))?;

    stan_csv::write(&draws, folder.join("fit"))?;
    zarr::write(&draws, folder.join("fit.zarr"))?;
    println!("{}", draws.summary());
    Ok(())
}
