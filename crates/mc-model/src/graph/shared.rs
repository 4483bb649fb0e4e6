//! Data and closures that nodes hold without copying.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use foldhash::fast::FixedState;
use mc_classic::Failure;
use mc_rng::SimdRng;

use crate::program::Sheet;

/// Numbers that compare by their bits, so that equal data share one node.
#[derive(Clone, Debug)]
pub struct Table {
    values: Arc<[f64]>,
    hash: u64,
    finite: bool,
    never_negative: bool,
}

impl Table {
    pub fn is_finite(&self) -> bool {
        self.finite
    }

    pub fn is_never_negative(&self) -> bool {
        self.never_negative
    }

    pub fn has_nan(&self) -> bool {
        !self.finite && self.iter().any(|value| value.is_nan())
    }
}

impl FromIterator<f64> for Table {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let values: Arc<[f64]> = values.into_iter().collect();
        let (mut hasher, mut finite, mut never_negative) =
            (FixedState::default().build_hasher(), true, true);
        for value in values.iter() {
            hasher.write_u64(value.to_bits());
            finite &= value.is_finite();
            never_negative &= *value >= 0.0;
        }
        let hash = hasher.finish();
        Self {
            values,
            hash,
            finite,
            never_negative,
        }
    }
}

impl Deref for Table {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.values
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        let bits = |value: &f64| value.to_bits();
        Arc::ptr_eq(&self.values, &other.values)
            || self.hash == other.hash && self.iter().map(bits).eq(other.iter().map(bits))
    }
}

impl Eq for Table {}

impl Hash for Table {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

/// Positions in a vector.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Indices {
    hash: u64,
    values: Arc<[u32]>,
}

impl FromIterator<usize> for Indices {
    fn from_iter<I: IntoIterator<Item = usize>>(values: I) -> Self {
        let values: Arc<[u32]> = values.into_iter().map(|index| index as u32).collect();
        let hash = FixedState::default().hash_one(&values);
        Self { hash, values }
    }
}

impl Indices {
    pub fn positions(&self) -> impl ExactSizeIterator<Item = usize> + '_ {
        self.iter().map(|&index| index as usize)
    }
}

impl Deref for Indices {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.values
    }
}

impl Hash for Indices {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

/// A closure that compares by its address.
pub struct Shared<F: ?Sized>(pub Arc<F>);

impl<F: ?Sized> Clone for Shared<F> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<F: ?Sized> PartialEq for Shared<F> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<F: ?Sized> Eq for Shared<F> {}

impl<F: ?Sized> Hash for Shared<F> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).cast::<()>().hash(state);
    }
}

impl<F: ?Sized> fmt::Debug for Shared<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("<function>")
    }
}

/// A function of up to three numbers that has no lane form.
pub type ScalarFunction = Shared<dyn Fn([f64; 3]) -> f64 + Send + Sync>;

/// A function from one vector to another that has no lane form.
pub type VectorFunction = Shared<dyn Fn(&[f64], &mut [f64]) -> Result<(), Failure> + Send + Sync>;

/// Fills a sheet with random draws.
pub type RandomFunction =
    Shared<dyn Fn(&mut SimdRng, Sheet<'_>) -> Result<(), Failure> + Send + Sync>;
