//! Any bytes give an error or a chain, which can be solved and survives being written.

#![no_main]

use mc_markov::{Continuous, Discrete, Error, Format, MarkovChain, Time};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for format in [None, Some(Format::List)] {
        check::<Discrete>(bytes, format);
        check::<Continuous>(bytes, format);
    }
});

fn check<T: Time>(bytes: &[u8], format: Option<Format>) {
    let Ok(loaded) = MarkovChain::<T>::read_from(bytes, format) else {
        return;
    };
    let chain = loaded.chain;
    if chain.states() > 100 {
        return;
    }
    let laws = chain.stationary_laws().unwrap();
    assert!(
        laws.iter()
            .all(|law| (law.iter().sum::<f64>() - 1.0).abs() < 1e-12)
    );
    for format in [Format::Matrix, Format::List, Format::MatrixMarket] {
        let mut written = Vec::new();
        match chain.write(&mut written, format) {
            Err(Error::Name { .. }) => continue,
            outcome => outcome.unwrap(),
        }
        let again = MarkovChain::<T>::read_from(&written[..], Some(format))
            .unwrap()
            .chain;
        // A list puts numbered states in numerical order.
        if format == Format::List {
            assert_eq!(again.states(), chain.states());
        } else {
            assert_eq!(again.to_array(), chain.to_array());
        }
    }
}
