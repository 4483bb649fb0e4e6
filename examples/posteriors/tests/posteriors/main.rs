//! Tests on synthetic data.

mod densities;
mod files;
