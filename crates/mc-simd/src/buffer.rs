//! Memory for lanes to work in.

use core::ops::{Deref, DerefMut};
use std::vec::Vec;

use crate::LANES;

/// A slice of `f64` that starts on a cache line, so that no group of lanes straddles two.
#[derive(Debug, Default)]
pub struct Buffer {
    values: Vec<f64>,
    start: usize,
    len: usize,
}

impl Buffer {
    /// `len` zeros. A long buffer costs no memory until it is written.
    pub fn zeros(len: usize) -> Self {
        let values = std::vec![0.0; len + LANES - 1];
        let start = values.as_ptr().align_offset(size_of::<[f64; LANES]>()) % LANES;
        Self { values, start, len }
    }

    /// Changes the length, for use as scratch space: any of the values may become 0.
    #[inline]
    pub fn set_len(&mut self, len: usize) {
        if self.start + len > self.values.len() {
            *self = Self::zeros(len);
        }
        self.len = len;
    }
}

impl Deref for Buffer {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        &self.values[self.start..][..self.len]
    }
}

impl DerefMut for Buffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.values[self.start..][..self.len]
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.len);
        copy.copy_from_slice(self);
        copy
    }
}
