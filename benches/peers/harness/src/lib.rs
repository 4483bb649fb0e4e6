//! Timing contenders in turn, talking to Python peers, and printing the rows of the table.

use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

pub use serde_json::{Value, json};

/// Whether the command line names `case`, or names no case at all.
pub fn wanted(case: &str) -> bool {
    std::env::args().len() == 1 || std::env::args().skip(1).any(|argument| argument == case)
}

/// The seconds that `work` takes, and its result.
pub fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let started = Instant::now();
    let result = black_box(work());
    (started.elapsed().as_secs_f64(), result)
}

/// The middle value.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// Each contender's median figure over five rounds in which they take turns, after one round to
/// warm up. A contender gets the round's number as its seed, and checks its own answer.
pub fn race<const N: usize>(mut contenders: [&mut dyn FnMut(u64) -> f64; N]) -> [f64; N] {
    let rounds: Vec<[f64; N]> = (0..=5)
        .map(|seed| contenders.each_mut().map(|run| run(seed)))
        .collect();
    std::array::from_fn(|contender| {
        median(rounds[1..].iter().map(|round| round[contender]).collect())
    })
}

/// Which way a figure improves.
#[derive(Clone, Copy, Debug)]
pub enum Better {
    /// A time or a cost.
    Lower,
    /// A rate.
    Higher,
}

/// Prints one row of the table. Anything else that a case says goes to standard error.
pub fn report(case: &str, ours: f64, peer: f64, unit: &str, peer_name: &str, better: Better) {
    let ratio = match better {
        Better::Lower => peer / ours,
        Better::Higher => ours / peer,
    };
    let figure = |x: f64| {
        format!(
            "{x:.*}",
            (3.0 - x.log10().floor()).clamp(0.0, 15.0) as usize
        )
    };
    println!(
        "{case}\t{}\t{}\t{unit}\t{peer_name}\t{ratio:.2}",
        figure(ours),
        figure(peer)
    );
}

/// A Python script that stays running, so that its start-up and compilation are not timed.
#[derive(Debug)]
pub struct Python {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Python {
    /// Starts `script` on one thread, with the interpreter that `MC_PYTHON` names.
    pub fn start(script: &str) -> Self {
        let pools =
            ["OMP", "MKL", "OPENBLAS", "NUMBA"].map(|pool| (format!("{pool}_NUM_THREADS"), "1"));
        let mut process = Command::new(std::env::var("MC_PYTHON").unwrap_or("python3".into()))
            .arg(script)
            .env("PYTHONPATH", env!("CARGO_MANIFEST_DIR"))
            .envs(pools)
            // These would hold NumPy to an older processor's kernels.
            .env_remove("OPENBLAS_CORETYPE")
            .env_remove("OPENBLAS_L2_SIZE")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("Python starts");
        let replies = BufReader::new(process.stdout.take().expect("the output is piped"));
        Self { process, replies }
    }

    /// Calls one of the script's functions with an object of keyword arguments. Returns the
    /// seconds that the function measured, and its answer.
    pub fn call(&mut self, function: &str, arguments: Value) -> (f64, Value) {
        let requests = self.process.stdin.as_mut().expect("the input is piped");
        requests
            .write_all(format!("{}\n", json!([function, arguments])).as_bytes())
            .expect("Python listens");
        let mut line = String::new();
        self.replies.read_line(&mut line).expect("Python replies");
        serde_json::from_str(&line)
            .unwrap_or_else(|error| panic!("{function} gave no answer: {error}"))
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        // `wait` closes the script's input, which ends it.
        let _ = self.process.wait();
    }
}
