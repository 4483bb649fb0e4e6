//! Finite Markov chains, dense and sparse, accurate in every entry.
