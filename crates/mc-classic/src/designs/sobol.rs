//! Sobol points and their scrambling.

use std::fmt;
use std::sync::OnceLock;

use mc_rng::Rng;
use mc_simd::dispatch;
use sobol::params::JoeKuoD6;

use super::digits::Digits;
use super::{Keys, MOST_BITS, draw_keys};
use crate::{Error, check};

/// The Sobol sequence with Joe and Kuo's direction numbers, in Gray-code order: 2³² points in up
/// to 21,201 dimensions.
///
/// To integrate with it, pass [`Method::Sobol`](crate::Method::Sobol), which also gives an error
/// bar. Use this type for the points themselves, and take a power of two of them from the start,
/// since that is where they are balanced.
///
/// ```
/// use mc_classic::prelude::*;
///
/// let mut points = [0.0; 8];
/// Sobol::new(2)?.fill(0, &mut points)?;
/// assert_eq!(points, [0.0, 0.5, 0.75, 0.25, 0.0, 0.5, 0.25, 0.75]);
///
/// let mut rng = SimdRng::seed_from_u64(1);
/// Sobol::new(2)?.scrambled(&mut rng).fill(0, &mut points)?;
/// assert_eq!(points[..4].iter().filter(|&&x| x < 0.25).count(), 1);
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone)]
pub struct Sobol {
    /// Their digits are reversed, with the leading one lowest.
    axes: &'static [Digits],
    keys: Option<Vec<Keys>>,
}

/// The tables come in three sizes, and each is unpacked when it is first needed.
fn axes(dimension: usize) -> &'static [Digits] {
    static TABLES: [OnceLock<Vec<Digits>>; 3] = [const { OnceLock::new() }; 3];
    let (table, load): (_, fn() -> JoeKuoD6) = match dimension {
        ..=100 => (&TABLES[0], JoeKuoD6::minimal),
        101..=1000 => (&TABLES[1], JoeKuoD6::standard),
        _ => (&TABLES[2], JoeKuoD6::extended),
    };
    let all = table.get_or_init(|| {
        let parameters = load();
        let directions = sobol::Sobol::<u32>::init_direction_vals(
            parameters.max_dims,
            MOST_BITS as usize,
            &parameters,
        );
        let digits =
            |axis: &Vec<u32>| Digits::new(std::array::from_fn(|bit| axis[bit].reverse_bits()));
        directions.iter().map(digits).collect()
    });
    &all[..dimension]
}

impl Sobol {
    /// The most dimensions that have direction numbers.
    pub const MAX_DIMENSION: usize = 21_201;

    /// The unscrambled sequence. Its first point is the origin, and all lie below 1.
    ///
    /// # Errors
    ///
    /// If `dimension` is 0 or above [`MAX_DIMENSION`](Self::MAX_DIMENSION).
    pub fn new(dimension: usize) -> Result<Self, Error> {
        check::count(
            "the dimension of Sobol points",
            dimension as u64,
            1,
            Self::MAX_DIMENSION as u64,
        )?;
        Ok(Self {
            axes: axes(dimension),
            keys: None,
        })
    }

    /// The sequence under a random nested (Owen) scramble, in which a hash of each digit's
    /// predecessors decides whether it flips. The points keep their balance, and each is uniform
    /// on the midpoints of 2³² cells an axis, so never 0 or 1.
    #[must_use]
    pub fn scrambled<R: Rng + ?Sized>(self, rng: &mut R) -> Self {
        Self {
            keys: Some(draw_keys(rng, self.axes.len())),
            ..self
        }
    }

    /// The number of coordinates of a point.
    pub fn dimension(&self) -> usize {
        self.axes.len()
    }

    /// Fills `points` from point number `start` on, coordinate by coordinate as in
    /// [`Points`](crate::Points).
    ///
    /// # Errors
    ///
    /// If `points` does not hold a whole number of points, or reaches past point 2³² − 1.
    pub fn fill(&self, start: u64, points: &mut [f64]) -> Result<(), Error> {
        let len = crate::points::whole_points(points, self.dimension())?;
        check::count(
            "the number of Sobol points",
            start.saturating_add(len as u64),
            0,
            1 << MOST_BITS,
        )?;
        if len > 0 {
            self.fill_unchecked(start as u32, len, points);
        }
        Ok(())
    }

    pub(super) fn fill_unchecked(&self, start: u32, len: usize, points: &mut [f64]) {
        const CELL: f64 = 1.0 / (1u64 << MOST_BITS) as f64;
        let axes = points.chunks_exact_mut(len).zip(self.axes);
        match &self.keys {
            None => axes.for_each(|(values, digits)| {
                digits.apply(start, values, u32::reverse_bits, |cell, _| {
                    f64::from(cell) * CELL
                });
            }),
            Some(keys) => dispatch!(_ => for ((values, digits), &keys) in axes.zip(keys) {
                digits.apply(
                    start,
                    values,
                    #[inline(always)]
                    |reversed| scramble(reversed, keys).reverse_bits(),
                    #[inline(always)]
                    |cell, _| (f64::from(cell) + 0.5) * CELL,
                );
            }),
        }
    }
}

/// A keyed bijection in which a bit depends on the lower bits only: sums carry upwards, and so do
/// products, whether odd or folded in by exclusive or.
#[inline(always)]
fn scramble(mut digits: u32, keys: Keys) -> u32 {
    digits = digits.wrapping_add(keys[0]);
    digits ^= digits.wrapping_mul(0x9e37_79ba);
    digits = digits.wrapping_mul(keys[1] | 1).wrapping_add(keys[2]);
    digits ^= digits.wrapping_mul(keys[3] << 1);
    digits ^ digits.wrapping_mul(0x6a09_e664)
}

impl fmt::Debug for Sobol {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Sobol")
            .field("dimension", &self.dimension())
            .field("scrambled", &self.keys.is_some())
            .finish()
    }
}
