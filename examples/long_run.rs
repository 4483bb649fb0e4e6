//! A long run of a hierarchical model, with a progress bar, Ctrl-C, resuming, plots and export.
//!
//! `cargo run --release --features plot,progress-bar,zarr --example long_run -- FOLDER [DRAWS]`
//!
//! Stop it with Ctrl-C, or kill it, and run the same command again to go on. Ask for more draws
//! to extend it. With the `mpi` feature it also runs under `mpiexec`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mc_mcmc::diag::{plot, stan_csv};
use mc_mcmc::model::prelude::*;
use mc_mcmc::{Cancel, Checkpoint, Draws, progress_bar, sample};

/// Coaching effects in eight schools (Rubin, 1981).
fn schools() -> Result<CompiledModel, mc_mcmc::model::Error> {
    let effects = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
    let errors = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
    let m = Model::new();
    let mu = m.sample("mu", normal(0.0, 5.0));
    let tau = m.sample("tau", half_cauchy(5.0));
    let z = m.sample_vector("z", 8, normal(0.0, 1.0));
    let theta = m.report("theta", mu + tau * z);
    m.observe("effect", effects, normal(theta, errors));
    m.compile()
}

/// Writes plots, and with the `zarr` feature a store for ArviZ, into a new `folder`.
fn export(draws: &Draws, folder: &Path) -> Result<(), Box<dyn Error>> {
    std::fs::create_dir(folder)?;
    let top = draws.select(["mu", "tau"])?;
    plot::trace(&top)?.save(folder.join("trace.svg"))?;
    plot::pairs(&top)?.save(folder.join("pairs.svg"))?;
    plot::forest(&draws.select(["theta"])?)?.save(folder.join("forest.svg"))?;
    #[cfg(feature = "zarr")]
    {
        let pointwise = schools()?.log_likelihood(draws)?;
        mc_mcmc::diag::zarr::write_with_log_likelihood(draws, &pointwise, folder.join("fit.zarr"))?;
    }
    Ok(())
}

fn run() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let folder = PathBuf::from(arguments.next().ok_or("usage: long_run FOLDER [DRAWS]")?);
    let draws = arguments.next().map_or(Ok(5000), |text| text.parse())?;
    std::fs::create_dir_all(&folder)?;

    let cancel = Cancel::new();
    let handle = cancel.clone();
    ctrlc::set_handler(move || handle.cancel())?;

    let (model, stem) = (schools()?, folder.join("draws"));
    let run = sample(&model)
        .draws(draws)
        .thin(200)
        .observe(progress_bar())
        .cancel_with(&cancel)
        .checkpoint(Checkpoint::new(folder.join("run.checkpoint")).every(Duration::from_secs(2)))
        .stream_to(&stem);
    #[cfg(feature = "mpi")]
    let cluster = mc_mcmc::Cluster::new()?;
    #[cfg(feature = "mpi")]
    let run = run.cluster(&cluster);
    let fit = run.run()?;
    #[cfg(feature = "mpi")]
    if cluster.rank() != 0 {
        return Ok(());
    }

    println!("{}", fit.summary());
    let results = folder.join(format!("after_{draws}_draws"));
    if !fit.is_partial() && !results.exists() {
        // The fit holds a thinned sample of the draws; the files hold them all.
        let files = (0..fit.chain_count()).map(|chain| stan_csv::chain_path(&stem, chain));
        export(&stan_csv::read(files)?.draws, &results)?;
        println!(
            "The draws are in {}_*.csv, and the rest in {}.",
            stem.display(),
            results.display()
        );
    }
    Ok(())
}

fn main() -> std::process::ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            std::process::ExitCode::FAILURE
        },
        |()| std::process::ExitCode::SUCCESS,
    )
}
