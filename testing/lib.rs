//! What the tests of several crates share.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// A generator that gives one word for ever.
#[derive(Clone, Copy, Debug)]
pub struct Stuck(pub u64);

impl rand::TryRng for Stuck {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.0 as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.0)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        rand::rand_core::utils::fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}

/// Starts the current test again under `mpiexec`, once for each of `counts`, and calls `rank` in
/// each of those processes with a folder that they share.
///
/// # Panics
///
/// If the test fails on any rank.
pub fn on_ranks(counts: &[usize], rank: impl Fn(PathBuf)) {
    const FOLDER: &str = "MC_TEST_FOLDER";
    if let Some(folder) = std::env::var_os(FOLDER) {
        return rank(folder.into());
    }
    let test = std::thread::current();
    for count in counts {
        let folder = tempfile::tempdir().unwrap();
        let output = Command::new("mpiexec")
            .args(["-n", &count.to_string()])
            .arg(std::env::current_exe().unwrap())
            .args([test.name().unwrap(), "--exact", "--nocapture"])
            .env(FOLDER, folder.path())
            .env("MPIEXEC_TIMEOUT", "240")
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let text =
            String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() && text.matches("1 passed").count() == *count,
            "{text}"
        );
        println!("{text}");
    }
}

/// A copy of the checkpoint `name` from the crate's `tests/fixtures`, and the folder that holds it.
///
/// With `MC_WRITE_FIXTURES` set, `write` first makes a file that is missing. One that exists is
/// never replaced, since it stands for what users have stored.
///
/// # Panics
///
/// If there is no such file.
pub fn stored_checkpoint(name: &str, write: impl FnOnce(&Path)) -> (TempDir, PathBuf) {
    let stored = PathBuf::from(format!("tests/fixtures/{name}.checkpoint"));
    if std::env::var_os("MC_WRITE_FIXTURES").is_some() && !stored.exists() {
        write(&stored);
    }
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join(name);
    std::fs::copy(stored, &copy).unwrap();
    (folder, copy)
}
