//! CmdStan from conda-forge as a peer.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mc_mcmc::Draws;
use mc_mcmc::diag::stan_csv;

const CHAINS: u64 = 4;

/// A Stan program that `setup` has compiled.
pub struct Program(PathBuf);

impl Program {
    pub fn find(name: &str) -> Self {
        let executable = std::env::current_exe().expect("a path");
        let program = executable.with_file_name("../stan").join(name);
        assert!(
            program.exists(),
            "{} is missing; run benches/compare",
            program.display()
        );
        Self(program)
    }

    /// Runs the default sampler, one chain after another. The seconds are those that Stan reports
    /// for warm-up and sampling, which leave out starting and reading the data.
    pub fn sample(&self, data: &Path, seed: u64) -> (f64, Draws) {
        let files: Vec<PathBuf> = (1..=CHAINS)
            .map(|chain| self.0.with_extension(format!("{chain}.csv")))
            .collect();
        let mut seconds = 0.0;
        for (chain, file) in (1..).zip(&files) {
            let output = Command::new(&self.0)
                .args([
                    "sample".into(),
                    format!("id={chain}"),
                    "data".into(),
                    format!("file={}", data.display()),
                    "random".into(),
                    format!("seed={}", seed + 1),
                    "output".into(),
                    format!("file={}", file.display()),
                    "refresh=0".into(),
                ])
                .output()
                .expect("Stan starts");
            assert!(
                output.status.success(),
                "{}",
                String::from_utf8_lossy(&output.stderr)
            );
            let text = fs::read_to_string(file).expect("Stan's output");
            let total = text
                .lines()
                .find_map(|line| line.strip_suffix(" seconds (Total)"));
            seconds += total
                .and_then(|total| total.trim_start_matches(['#', ' ']).parse::<f64>().ok())
                .expect("the elapsed time");
        }
        (seconds, stan_csv::read(&files).expect("Stan's draws").draws)
    }
}
