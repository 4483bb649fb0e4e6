//! Fast, reproducible random numbers in independent streams.
