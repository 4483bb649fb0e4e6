//! Boxes, with finite or infinite sides, as images of the unit cube.

use mc_simd::dispatch;

use crate::{Error, Estimate, MAX_DIMENSION, check};

/// A box as an image of the unit cube, for those who write an estimator.
#[derive(Clone, Debug)]
pub struct Region {
    pub(super) bounds: Vec<(f64, f64)>,
}

#[derive(Clone, Copy, Debug)]
enum Side {
    Finite {
        low: f64,
        width: f64,
    },
    /// x = `end` + `direction`·u/(1 − u).
    HalfLine {
        end: f64,
        direction: f64,
    },
    /// x = t/(1 − t²) with t = 2u − 1.
    Line,
}

impl Side {
    #[inline(always)]
    fn new(&(low, high): &(f64, f64)) -> Self {
        match (low.is_finite(), high.is_finite()) {
            (true, true) => Self::Finite {
                low,
                width: high - low,
            },
            (true, false) => Self::HalfLine {
                end: low,
                direction: 1.0,
            },
            (false, true) => Self::HalfLine {
                end: high,
                direction: -1.0,
            },
            (false, false) => Self::Line,
        }
    }
}

impl Region {
    /// The box with a (low, high) pair for each coordinate. Bounds may be infinite.
    ///
    /// # Errors
    ///
    /// If there are no pairs or too many, or one is not a range.
    pub fn new(bounds: &[(f64, f64)]) -> Result<Self, Error> {
        check::dimension(bounds.len(), MAX_DIMENSION)?;
        for (index, &(low, high)) in bounds.iter().enumerate() {
            let rule = if low.is_nan() || high.is_nan() || high <= low {
                check::RISING
            } else if low.is_finite() && high.is_finite() && (high - low).is_infinite() {
                "a range whose width fits an f64, or an infinite one"
            } else {
                continue;
            };
            return Err(Error::Range {
                name: format!("bounds[{index}]"),
                rule,
                low,
                high,
            });
        }
        Ok(Self {
            bounds: bounds.to_vec(),
        })
    }

    /// The number of coordinates.
    pub fn dimension(&self) -> usize {
        self.bounds.len()
    }

    /// The widths of the finite sides.
    pub(super) fn widths(&self) -> impl Iterator<Item = f64> {
        self.bounds
            .iter()
            .map(|(low, high)| high - low)
            .filter(|width| width.is_finite())
    }

    /// The product of the finite sides, as an exact estimate, since it may not fit an `f64`.
    pub fn volume(&self) -> Estimate {
        self.widths()
            .fold(Estimate::new(1.0, 0.0, 0), Estimate::scaled)
    }

    /// Maps a block of the open cube into the box. `slopes` gets dx/du at each point, for each
    /// infinite side in turn.
    pub fn place(&self, points: &mut [f64], slopes: &mut Vec<f64>) {
        slopes.clear();
        let len = points.len() / self.dimension();
        dispatch!(_ => for (bounds, axis) in self.bounds.iter().zip(points.chunks_exact_mut(len)) {
            match Side::new(bounds) {
                Side::Finite { low: 0.0, width: 1.0 } => {}
                Side::Finite { low, width } => {
                    for u in axis {
                        *u = low + width * *u;
                    }
                }
                Side::HalfLine { end, direction } => stretch(axis, slopes, #[inline(always)] |u| {
                    let inverse = 1.0 / (1.0 - u);
                    (end + direction * u * inverse, inverse * inverse)
                }),
                Side::Line => stretch(axis, slopes, #[inline(always)] |u| {
                    let (t, inverse) = (2.0 * u - 1.0, 0.25 / (u * (1.0 - u)));
                    (t * inverse, 2.0 * (1.0 + t * t) * inverse * inverse)
                }),
            }
        });
    }
}

/// Replaces each u by x and appends dx/du, both of which `map` gives.
#[inline(always)]
fn stretch(axis: &mut [f64], slopes: &mut Vec<f64>, map: impl Fn(f64) -> (f64, f64)) {
    let start = slopes.len();
    slopes.resize(start + axis.len(), 0.0);
    for (u, slope) in axis.iter_mut().zip(&mut slopes[start..]) {
        (*u, *slope) = map(*u);
    }
}
