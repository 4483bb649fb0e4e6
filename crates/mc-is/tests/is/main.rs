//! Tests of `mc-is` through its public interface.

#![allow(clippy::disallowed_methods)]

mod support;
mod weights;
