//! A checkpoint with any contents gives an error or a result.
//!
//! The input picks a method and edits a real checkpoint of it. The length and the checksum are
//! then made right again, so that the edits reach the decoders and the method itself.

#![no_main]

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use mc_is::prelude::*;
use mc_is::{Cancel, classic};
use mc_mcmc::{Parameter, Smc, sample, sample_fn};
use tempfile::TempDir;

const METHODS: usize = 16;
/// The bytes of the magic and version, of the whole header, and of the checksum.
const VERSION_END: usize = 12;
const HEADER: usize = 20;
const CHECKSUM: usize = 4;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());
static SAVED: [OnceLock<Vec<u8>>; METHODS] = [const { OnceLock::new() }; METHODS];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&method, edits)) = input.split_first() else {
        return;
    };
    let (method, path) = (
        usize::from(method) % METHODS,
        FOLDER.path().join("run.checkpoint"),
    );
    let saved = SAVED[method].get_or_init(|| {
        let _ = std::fs::remove_file(&path);
        run(method, &path, 3000);
        std::fs::read(&path).unwrap()
    });
    let mut contents = saved[HEADER..saved.len() - CHECKSUM].to_vec();
    edits
        .as_chunks()
        .0
        .iter()
        .for_each(|change| edit(&mut contents, change));
    let mut file = [
        &saved[..VERSION_END],
        &(contents.len() as u64).to_le_bytes(),
        &contents,
    ]
    .concat();
    file.extend(crc32fast::hash(&file).to_le_bytes());
    std::fs::write(&path, file).unwrap();
    run(method, &path, 2000);
});

fn edit(contents: &mut Vec<u8>, &[kind, a, b, c, value]: &[u8; 5]) {
    // Places crowd towards both ends, where the counts and sizes are.
    let depth = (u32::from_le_bytes([a, b, c, 0]) >> (kind >> 4)) as usize % contents.len().max(1);
    let at = if kind & 8 == 0 {
        depth
    } else {
        contents.len() - depth
    };
    let floats = [f64::NAN, f64::INFINITY, -1.0, 0.0, f64::MAX, 5e-324];
    let (removed, added) = match kind & 7 {
        0 => (usize::from(value), Vec::new()),
        1 => (
            8,
            floats[usize::from(value) % floats.len()]
                .to_le_bytes()
                .to_vec(),
        ),
        // A large integer in place of a small one.
        2 => (1, [&[0xff; 9][..usize::from(value) % 10], &[1]].concat()),
        3 => (0, vec![value]),
        _ => (1, vec![value]),
    };
    contents.splice(at..(at + removed).min(contents.len()), added);
}

/// Starts or resumes a method, and stops it after some evaluations.
fn run(method: usize, path: &Path, evaluations: u64) {
    let (cancel, calls) = (Cancel::new(), AtomicU64::new(0));
    let squares = |x: &[f64]| {
        if calls.fetch_add(1, Relaxed) == evaluations {
            cancel.cancel();
        }
        x[0] * x[0] + x[1] * x[1]
    };
    macro_rules! resume {
        ($builder:expr) => {{
            let builder = $builder
                .threads(1)
                .cancel_with(&cancel)
                .time_limit(Duration::from_secs(2));
            let _ = builder
                .checkpoint(path)
                .run()
                .map(|result| format!("{result:?}").len());
        }};
    }
    let (square, normals) = ([(0.0, 1.0); 2], || Independent::new(StandardNormal, 2));
    let event = |method| {
        rare_event(normals(), |x| 20.0 - squares(x))
            .method(method)
            .evaluations(4500)
    };
    let parameters = || ["a", "b"].map(|name| Parameter::between(name, -5.0, 5.0));
    let log_density = |x: &[f64]| -squares(x);
    let with_gradient = classic::target::from_gradient_fn(2, |x, gradient| {
        gradient
            .iter_mut()
            .zip(x)
            .for_each(|(slope, x)| *slope = -2.0 * x);
        log_density(x)
    });
    match method {
        0 => resume!(
            classic::integrate(&square, squares)
                .method(Method::Plain)
                .evaluations(4500)
        ),
        1 => resume!(
            classic::integrate(&square, squares)
                .method(Method::Sobol)
                .relative_tolerance(1e-4)
        ),
        2 => resume!(
            importance_integral(normals(), |x| f64::from(squares(x) < 1.0)).evaluations(4500)
        ),
        3 => resume!(importance_expectation(normals(), log_density, |x| x[0]).evaluations(4500)),
        4 => resume!(importance_sample(normals(), log_density).evaluations(4500)),
        5 => resume!(adaptive_sample(2, log_density).evaluations(4500)),
        6 => resume!(vegas(&square, squares).evaluations(4500)),
        7 => resume!(event(RareMethod::Subset)),
        8 => resume!(event(RareMethod::CrossEntropy)),
        9 => resume!(sample(&with_gradient).warmup(40).draws(60)),
        10 => resume!(sample(&with_gradient).warmup(400).draws(10)),
        11 => {
            resume!(classic::simulate(|rng| squares(&rng.random::<[f64; 2]>())).evaluations(4500))
        }
        12 => resume!(
            classic::integrate(&square, squares)
                .method(Method::LatinHypercube)
                .relative_tolerance(1e-4)
        ),
        13 => resume!(
            descend(
                |mean| Ok(Independent::new(Normal::new(mean[0], 1.0)?, 2)),
                &[0.0],
                log_density,
                |x| x[0]
            )
            .evaluations(4500)
        ),
        14 => resume!(Smc::from_fn(parameters(), log_density).particles(256)),
        _ => resume!(sample_fn(parameters(), log_density).warmup(100).draws(200)),
    }
}
