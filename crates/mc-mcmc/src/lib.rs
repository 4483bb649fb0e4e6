//! Markov chain Monte Carlo that tunes itself.
