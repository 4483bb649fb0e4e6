//! Samplers for a law of your own.
