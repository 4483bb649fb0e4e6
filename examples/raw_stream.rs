//! Writes `SimdRng`'s bytes to standard output until the pipe closes, for test batteries.
//!
//! `raw_stream [VIEW] [SEED]`, where the view is one of
//! - `stream` (the default): the generator's words as they come;
//! - `lane0` to `lane7`: the words of one of its eight generators;
//! - `streams`: one word from each of 64 neighbouring streams in turn;
//! - `seeds`: one word from each of 64 neighbouring seeds in turn.

use std::error::Error;
use std::io::{ErrorKind, Write};

use mc_rng::prelude::*;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let view = arguments.next().unwrap_or("stream".into());
    let seed: u64 = arguments.next().map_or(Ok(0), |seed| seed.parse())?;
    let neighbours = |make: &dyn Fn(u64) -> SimdRng| (0..64).map(make).collect();
    let lane = view
        .strip_prefix("lane")
        .and_then(|lane| lane.parse::<usize>().ok());
    let mut generators: Vec<SimdRng> = match (view.as_str(), lane) {
        ("stream", _) | (_, Some(0..8)) => vec![SimdRng::seed_from_u64(seed)],
        ("streams", _) => neighbours(&|number| SimdRng::stream(seed, &[number])),
        ("seeds", _) => neighbours(&|number| SimdRng::seed_from_u64(seed.wrapping_add(number))),
        _ => {
            return Err(format!(
                "the view must be stream, lane0 to lane7, streams or seeds, got {view}"
            )
            .into());
        }
    };

    let mut words = vec![[0; 8]; 8192];
    let mut output = std::io::stdout().lock();
    loop {
        for turn in words.chunks_exact_mut(generators.len()) {
            for (word, rng) in turn.iter_mut().zip(&mut generators) {
                let next = match lane {
                    Some(lane) => [(); 8].map(|()| rng.next_u64())[lane],
                    None => rng.next_u64(),
                };
                *word = next.to_le_bytes();
            }
        }
        match output.write_all(words.as_flattened()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(()),
            outcome => outcome?,
        }
    }
}
