//! Any bytes give an error or draws, which can be summarised.

#![no_main]

use std::sync::LazyLock;

use tempfile::NamedTempFile;

static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::write(FILE.path(), bytes).unwrap();
    if let Ok(run) = mc_diag::stan_csv::read([FILE.path()]) {
        let _ = run.draws.summary_on(1).map(|summary| summary.to_string());
    }
});
