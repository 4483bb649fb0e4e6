//! Adaptive rejection sampling, in Gilks's form that needs no derivative.

use alloc::vec::Vec;
use core::fmt;

use mc_simd::{exp, exp_m1, ln_1p};
use rand::{Rng, RngExt};

use crate::Error;
use crate::check::{ordered, require};
use crate::distr::{Exp1, Open01};

/// With so many knots about one draw in 500 calls the density, and only rejections add more.
const ENOUGH_KNOTS: usize = 100;
const MAX_KNOTS: usize = 5000;
/// Rejections in a row. Halving reaches any scale of `f64` in fewer.
const MAX_TRIES: u32 = 10_000;

/// Exact draws from a log-concave density on the line, known up to a constant.
///
/// Chords of the log density bound it from below and, when extended, from above. Each call of the
/// density tightens both bounds, so the first draw takes about ten calls and later ones nearly
/// none. That suits the full conditionals of a Gibbs sweep. For many draws from one density, or
/// one that is not log-concave, use [`NumericalInversion`](super::NumericalInversion).
///
/// Every value is checked for concavity, but a second mode that is never visited goes unseen.
///
/// ```
/// use mc_classic::prelude::*;
/// use mc_classic::samplers::AdaptiveRejection;
///
/// // Gamma(3, 1), whose mean is 3.
/// let mut sampler = AdaptiveRejection::new(|x| 2.0 * x.ln() - x, 0.0, f64::INFINITY, 1.0)?;
/// let mut draws = vec![0.0; 10_000];
/// sampler.fill(&mut SimdRng::seed_from_u64(1), &mut draws)?;
/// assert!((draws.iter().sum::<f64>() / 1e4 - 3.0).abs() < 0.09);
/// assert!(sampler.evaluations() < 300);
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone)]
pub struct AdaptiveRejection<F> {
    log_density: F,
    hull: Hull,
}

#[derive(Clone, Debug)]
struct Hull {
    /// The range, drawn in wherever the density was found to be 0.
    bounds: [f64; 2],
    knots: Vec<Knot>,
    pieces: Vec<Piece>,
    /// The running sum of the pieces' masses.
    masses: Vec<f64>,
    evaluations: u64,
}

#[derive(Clone, Copy, Debug)]
struct Knot {
    x: f64,
    height: f64,
}

/// The line through a knot.
#[derive(Clone, Copy, Debug)]
struct Line {
    knot: Knot,
    slope: f64,
}

impl Line {
    fn through(knot: Knot, other: Knot) -> Self {
        Self {
            knot,
            slope: (other.height - knot.height) / (other.x - knot.x),
        }
    }

    fn at(&self, x: f64) -> f64 {
        self.knot.height + self.slope * (x - self.knot.x)
    }
}

/// A stretch on which the envelope is one exponential.
#[derive(Clone, Copy, Debug)]
struct Piece {
    ends: [f64; 2],
    above: Line,
    below: Option<Line>,
    /// 1 − the envelope's lower end over its higher end.
    drop: f64,
}

impl Piece {
    fn new(ends: [f64; 2], above: Line, below: Option<Line>) -> Self {
        let drop = -exp_m1(-above.slope.abs() * (ends[1] - ends[0]));
        Self {
            ends,
            above,
            below,
            drop,
        }
    }

    fn summit(&self) -> f64 {
        self.ends[usize::from(self.above.slope > 0.0)]
    }

    fn is_flat(&self) -> bool {
        self.drop < 1e-17
    }

    /// The mass over the height at the summit.
    fn length(&self) -> f64 {
        if self.is_flat() {
            self.ends[1] - self.ends[0]
        } else {
            self.drop / self.above.slope.abs()
        }
    }

    fn point(&self, u: f64) -> f64 {
        let [low, high] = self.ends;
        let x = match self.is_flat() {
            true => low + u * (high - low),
            false => self.summit() + ln_1p(-u * self.drop) / self.above.slope,
        };
        x.clamp(low, high)
    }
}

fn refuse(rule: &'static str, Knot { x, height }: Knot) -> Error {
    Error::function("log_density", rule, x, height)
}

/// Checks that `higher` is at least `lower`, to the rounding of a log density near `knot`.
fn check_concave(lower: f64, higher: f64, knot: Knot) -> Result<(), Error> {
    let rounding = 1e-9 + 1e-12 * lower.abs().max(higher.abs()).min(f64::MAX);
    if lower - higher > rounding {
        Err(refuse("concave", knot))
    } else {
        Ok(())
    }
}

type LogDensity<'a> = &'a mut dyn FnMut(f64) -> f64;

impl Hull {
    fn new(log_density: LogDensity<'_>, bounds: [f64; 2], start: f64) -> Result<Self, Error> {
        let (knots, pieces, masses) = Default::default();
        let mut hull = Self {
            bounds,
            knots,
            pieces,
            masses,
            evaluations: 0,
        };
        let first = hull.evaluate(log_density, start)?;
        if !first.height.is_finite() {
            return Err(refuse("finite at the start", first));
        }
        hull.knots.push(first);
        // Step out on each side until the density falls, or the range ends.
        for (side, direction) in [(0, -1.0), (1, 1.0)] {
            let (mut outer, mut step) = (first, direction * (1e-3 * start.abs()).max(1.0));
            loop {
                let (bound, x) = (hull.bounds[side], outer.x + step);
                let fits = (bound - x) * direction > 0.0;
                if !fits && bound.is_infinite() {
                    return Err(refuse("falling towards an infinite bound", outer));
                }
                let x = if fits { x } else { outer.x.midpoint(bound) };
                if x == outer.x || x == bound {
                    break;
                }
                let knot = hull.evaluate(log_density, x)?;
                hull.insert(knot)?;
                if knot.height.is_finite() {
                    if !fits || knot.height < outer.height {
                        break;
                    }
                    (outer, step) = (knot, 2.0 * step);
                }
            }
        }
        if hull.knots.len() < 3 {
            return Err(refuse("finite on both sides of the start", first));
        }
        hull.rebuild()?;
        Ok(hull)
    }

    fn evaluate(&mut self, log_density: LogDensity<'_>, x: f64) -> Result<Knot, Error> {
        self.evaluations += 1;
        let knot = Knot {
            x,
            height: log_density(x),
        };
        if knot.height < f64::INFINITY {
            Ok(knot)
        } else {
            Err(refuse("finite or -inf", knot))
        }
    }

    fn insert(&mut self, knot: Knot) -> Result<(), Error> {
        let place = self.knots.partition_point(|other| other.x < knot.x);
        match place {
            _ if knot.height.is_finite() => self.knots.insert(place, knot),
            0 => self.bounds[0] = knot.x,
            _ if place == self.knots.len() => self.bounds[1] = knot.x,
            _ => return Err(refuse("concave", knot)),
        }
        Ok(())
    }

    fn rebuild(&mut self) -> Result<(), Error> {
        let Self {
            bounds,
            knots,
            pieces,
            masses,
            ..
        } = self;
        for &[left, middle, right] in knots.array_windows() {
            let (higher, lower) = if left.height > right.height {
                (left, right)
            } else {
                (right, left)
            };
            check_concave(
                Line::through(higher, lower).at(middle.x),
                middle.height,
                middle,
            )?;
        }
        let last = knots.len() - 1;
        let line = |from: usize, to: usize| Line::through(knots[from], knots[to]);
        pieces.clear();
        pieces.push(Piece::new([bounds[0], knots[0].x], line(0, 1), None));
        for index in 0..last {
            let (low, high) = (knots[index].x, knots[index + 1].x);
            let chord = match knots[index].height > knots[index + 1].height {
                true => line(index, index + 1),
                false => line(index + 1, index),
            };
            let from_left = (index > 0).then(|| line(index, index - 1));
            let from_right = (index + 1 < last).then(|| line(index + 1, index + 2));
            let crossing = match (from_left, from_right) {
                (Some(left), Some(right)) => {
                    let share = (chord.slope - right.slope) / (left.slope - right.slope);
                    (low + share * (high - low)).max(low).min(high)
                }
                (Some(_), None) => high,
                _ => low,
            };
            pieces.extend(from_left.map(|above| Piece::new([low, crossing], above, Some(chord))));
            pieces.extend(from_right.map(|above| Piece::new([crossing, high], above, Some(chord))));
        }
        pieces.push(Piece::new(
            [knots[last].x, bounds[1]],
            line(last, last - 1),
            None,
        ));
        pieces.retain(|piece| piece.ends[0] < piece.ends[1]);

        let summit = |piece: &Piece| piece.above.at(piece.summit());
        let top = pieces.iter().map(summit).fold(f64::NEG_INFINITY, f64::max);
        let mut sum = 0.0;
        masses.clear();
        for piece in pieces {
            sum += exp(summit(piece) - top) * piece.length();
            if !sum.is_finite() {
                return Err(refuse(
                    "falling towards an infinite bound",
                    piece.above.knot,
                ));
            }
            masses.push(sum);
        }
        Ok(())
    }

    /// Calls the density at a candidate, learns from it, and says if it reaches `level`.
    #[cold]
    fn examine(
        &mut self,
        log_density: LogDensity<'_>,
        piece: Piece,
        x: f64,
        level: f64,
    ) -> Result<bool, Error> {
        let knot = self.evaluate(log_density, x)?;
        if knot.height.is_finite() {
            check_concave(knot.height, piece.above.at(x), knot)?;
        }
        piece.below.map_or(Ok(()), |chord| {
            check_concave(chord.at(x), knot.height, knot)
        })?;
        let accepted = level <= knot.height;
        if self.knots.len() >= if accepted { ENOUGH_KNOTS } else { MAX_KNOTS } {
            return Ok(accepted);
        }
        // A knot beside another teaches little, and their chord would be mostly rounding.
        let place = self.knots.partition_point(|other| other.x < x);
        let low = place
            .checked_sub(1)
            .map_or(self.bounds[0], |before| self.knots[before].x);
        let high = self
            .knots
            .get(place)
            .map_or(self.bounds[1], |after| after.x);
        let (clearance, middle) = ((x - low).min(high - x), low.midpoint(high));
        if clearance > 0.02 * (high - low) || (middle.is_infinite() && clearance > 0.0) {
            self.insert(knot)?;
        } else if !accepted && low < middle && middle < high {
            let knot = self.evaluate(log_density, middle)?;
            self.insert(knot)?;
        } else {
            return Ok(accepted);
        }
        self.rebuild().map(|()| accepted)
    }
}

impl<F: FnMut(f64) -> f64> AdaptiveRejection<F> {
    /// The sampler for `log_density` between `low` and `high`, which may be infinite. `start` is
    /// any point inside where the density is positive; one near the mode saves calls.
    ///
    /// # Errors
    ///
    /// If `start` is not strictly inside the range; or if the log density is NaN, is not finite
    /// at `start`, is not concave, or does not fall towards an infinite bound.
    pub fn new(mut log_density: F, low: f64, high: f64, start: f64) -> Result<Self, Error> {
        ordered(low, high)?;
        require(
            low < start && start < high,
            "start",
            "between low and high",
            start,
        )?;
        let hull = Hull::new(&mut log_density, [low, high], start)?;
        Ok(Self { log_density, hull })
    }

    /// One draw.
    ///
    /// # Errors
    ///
    /// With a point where the log density proves to be NaN or not concave. Earlier draws then
    /// have another law, and later calls fail too.
    pub fn sample<R: Rng + ?Sized>(&mut self, rng: &mut R) -> Result<f64, Error> {
        for _ in 0..MAX_TRIES {
            let Hull { pieces, masses, .. } = &self.hull;
            let Some(total) = masses.last() else { break };
            let mass = rng.random::<f64>() * total;
            let piece = pieces[masses
                .partition_point(|&sum| sum <= mass)
                .min(pieces.len() - 1)];
            let x = piece.point(rng.sample(Open01));
            let level = piece.above.at(x) - rng.sample::<f64, _>(Exp1);
            if piece.below.is_some_and(|chord| level <= chord.at(x)) {
                return Ok(x);
            }
            let accepted = self.hull.examine(&mut self.log_density, piece, x, level);
            // An envelope that has proved false must give no more draws.
            if accepted.inspect_err(|_| self.hull.masses.clear())? {
                return Ok(x);
            }
        }
        let middle = self.hull.knots[self.hull.knots.len() / 2];
        Err(refuse("concave, and spread over many floats", middle))
    }

    /// Fills `out` with independent draws.
    ///
    /// # Errors
    ///
    /// As for [`sample`](Self::sample).
    pub fn fill<R: Rng + ?Sized>(&mut self, rng: &mut R, out: &mut [f64]) -> Result<(), Error> {
        out.iter_mut()
            .try_for_each(|value| self.sample(rng).map(|x| *value = x))
    }

    /// How many times the log density has been called.
    pub fn evaluations(&self) -> u64 {
        self.hull.evaluations
    }
}

impl<F> fmt::Debug for AdaptiveRejection<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("AdaptiveRejection")
            .field("evaluations", &self.hull.evaluations)
            .finish_non_exhaustive()
    }
}
