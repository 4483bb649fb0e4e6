//! Bayesian models written once and compiled to fast gradients.
