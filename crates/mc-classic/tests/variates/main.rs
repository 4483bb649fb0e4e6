//! Distributions, samplers and special functions against closed forms and outside references.

#![allow(clippy::disallowed_methods)]

mod special;
