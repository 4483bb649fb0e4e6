//! Random variates and Monte Carlo integrals with honest error bars.
