//! The samplers that use gradients.

#![allow(clippy::disallowed_methods)]

mod failures;
mod hard_cases;
mod invariance;
mod kernels;
mod memory;
mod reproducibility;
mod resuming;
#[path = "../support/mod.rs"]
mod support;
mod targets;
mod warmup;
