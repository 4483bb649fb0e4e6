//! Eight-lane arithmetic with the same bits on every processor.
