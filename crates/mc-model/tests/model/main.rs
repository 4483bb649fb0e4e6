//! Models against finite differences, quadrature, plain loops and closed forms.

#![allow(clippy::disallowed_methods)]

mod bits;
mod gradients;
mod laws;
mod mistakes;
mod operations;
mod optimiser;
mod sampling;
mod simulation;
mod size;
mod support;
