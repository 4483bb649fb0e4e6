//! MCMC draws, their diagnostics and their files.
