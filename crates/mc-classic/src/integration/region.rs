//! Boxes, with finite or infinite sides, as images of the unit cube.

use mc_simd::dispatch;

use crate::points::check_dimension;
use crate::{Error, Estimate};

#[derive(Clone, Debug)]
pub(super) struct Region(Vec<Side>);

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

impl Region {
    pub fn new(bounds: &[(f64, f64)]) -> Result<Self, Error> {
        check_dimension(bounds.len())?;
        let side = |(index, &(low, high)): (usize, &(f64, f64))| {
            let refuse = |rule, value| {
                Err(Error::Element {
                    name: "bounds",
                    index,
                    rule,
                    value,
                })
            };
            if low.is_nan() {
                return refuse("a range that starts at a number", low);
            }
            if high.is_nan() || high <= low {
                return refuse("a range that ends above its start", high);
            }
            match (low.is_finite(), high.is_finite()) {
                (true, true) if (high - low).is_finite() => Ok(Side::Finite {
                    low,
                    width: high - low,
                }),
                (true, true) => refuse(
                    "a range whose width fits an f64, or an infinite one",
                    high - low,
                ),
                (true, false) => Ok(Side::HalfLine {
                    end: low,
                    direction: 1.0,
                }),
                (false, true) => Ok(Side::HalfLine {
                    end: high,
                    direction: -1.0,
                }),
                (false, false) => Ok(Side::Line),
            }
        };
        bounds
            .iter()
            .enumerate()
            .map(side)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub fn dimension(&self) -> usize {
        self.0.len()
    }

    /// The widths of the finite sides.
    pub fn widths(&self) -> impl Iterator<Item = f64> {
        self.0.iter().filter_map(|side| match side {
            Side::Finite { width, .. } => Some(*width),
            _ => None,
        })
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
        dispatch!(_ => for (side, axis) in self.0.iter().zip(points.chunks_exact_mut(len)) {
            match *side {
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
