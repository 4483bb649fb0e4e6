//! Sizes that the bulk samplers share.

/// Values made at a time, so that every pass over them stays in the first-level cache.
pub const BLOCK: usize = 512;

/// Below this many values, single draws are quicker than setting up lanes.
pub const SHORT: usize = 16;
