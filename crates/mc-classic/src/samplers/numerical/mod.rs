//! Inversion of a density by piecewise polynomials, after Derflinger, Hörmann and Leydold's PINV.

mod integral;
mod scan;

use alloc::vec::Vec;
use core::f64::consts::PI;

use mc_simd::fearless_simd::prelude::*;
use mc_simd::{LANES, Lanes, Real, dispatch, gather_pairs, ln, polynomial};

use self::integral::Integral;
use super::draws_by_inversion;
use super::guide::Guide;
use crate::Error;
use crate::check::ordered;
use crate::distr::bulk::{BLOCK, Flags, map, mend, split_for_lanes};
use crate::distr::{Cdf, LogDensity};
use crate::special::tails::first_crossing;

/// Coefficients of each polynomial.
const TERMS: usize = 6;
/// The error in u that a piece may have at its test points. The rest of the 10⁻¹⁰ is for the
/// points between, the cut tails and the quadrature.
const PIECE_ERROR: f64 = 4e-11;
const MAX_PIECES: usize = 1 << 18;

/// A fast sampler and a quantile function, from a density alone.
///
/// It scans the range for the density's mass, integrates it, and fits the inverse CDF with
/// polynomials until the error in u, |u − F(quantile(u))|, is at most 10⁻¹⁰. That takes tens of
/// thousands of calls; a draw then takes none. The density need not be normalised, and may have
/// several modes, jumps, gaps, heavy tails and an integrable pole at 0.
///
/// No method can see a bump that it never touches. The scan puts 4,096 points across a finite
/// range, and from 10⁻³ to 10⁷ away from 0 or a bound it steps by 2% of the distance. Check
/// [`range`](Self::range) and [`log_integral`](Self::log_integral) against what you expect.
///
/// ```
/// use mc_classic::prelude::*;
/// use mc_classic::samplers::NumericalInversion;
///
/// let bump = |x: f64| (-x * x / 2.0).exp();
/// let law = NumericalInversion::new(|x| bump(x) + bump(x - 50.0), -10.0, 60.0)?;
/// assert!((law.quantile(0.75) - 50.0).abs() < 1e-9);
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct NumericalInversion {
    pieces: Vec<Piece>,
    guide: Guide,
    range: [f64; 2],
    log_integral: f64,
}

/// The quantile as a polynomial in t = (u − start) × stretch. It holds the start, the stretch and
/// the coefficients, and fills one cache line.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
struct Piece([f64; 2 + TERMS]);

/// The t and the value of a piece at `u`.
#[inline(always)]
fn evaluate<T: Real>([start, stretch, c @ ..]: [T; 2 + TERMS], u: T) -> (T, T) {
    let t = (u - start) * stretch;
    let square = t * t;
    let even = c[0] + square * (c[2] + square * c[4]);
    (t, even + t * (c[1] + square * (c[3] + square * c[5])))
}

/// The user's function, on either scale.
struct Density<'a> {
    function: &'a dyn Fn(f64) -> f64,
    is_log: bool,
}

impl Density<'_> {
    /// The log density, with NaN for +∞.
    fn ln_at(&self, x: f64) -> Result<f64, Error> {
        match (self.function)(x) {
            f64::INFINITY => Ok(f64::NAN),
            value if self.is_log => Ok(value),
            ..0.0 => Err(self.refuse("at least 0", x)),
            value => Ok(ln(value)),
        }
    }

    fn refuse(&self, rule: &'static str, x: f64) -> Error {
        let name = if self.is_log {
            "log_density"
        } else {
            "density"
        };
        Error::function(name, rule, x, (self.function)(x))
    }

    fn too_rough(&self, x: f64) -> Error {
        self.refuse(
            "smooth enough between its jumps to integrate to ten digits",
            x,
        )
    }
}

impl NumericalInversion {
    /// The law with this `density`, up to a constant, between `low` and `high`. Either may be
    /// infinite.
    ///
    /// # Errors
    ///
    /// If `high` is not above `low`. With a point, if the density is negative, is NaN or infinite
    /// beside its mass, has no finite integral, is 0 at every point tried, or is too rough or too
    /// narrow for ten digits.
    pub fn new(density: impl Fn(f64) -> f64, low: f64, high: f64) -> Result<Self, Error> {
        Self::build(
            &Density {
                function: &density,
                is_log: false,
            },
            [low, high],
        )
    }

    /// Like [`new`](Self::new), from the logarithm of the density. It cannot underflow, and its
    /// slope leads the scan to a narrow peak from afar.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn from_log_density(
        log_density: impl Fn(f64) -> f64,
        low: f64,
        high: f64,
    ) -> Result<Self, Error> {
        Self::build(
            &Density {
                function: &log_density,
                is_log: true,
            },
            [low, high],
        )
    }

    /// The least and the greatest possible draw. Of the mass that was found, at most 2 × 10⁻¹²
    /// lies beyond each.
    pub fn range(&self) -> (f64, f64) {
        self.range.into()
    }

    /// The logarithm of the density's integral.
    pub fn log_integral(&self) -> f64 {
        self.log_integral
    }

    fn build(density: &Density<'_>, bounds: [f64; 2]) -> Result<Self, Error> {
        ordered(bounds[0], bounds[1])?;
        let integral = Integral::new(density, &scan::scan(density, bounds)?, bounds)?;
        let cut = integral.range();
        let width = 0.5 * cut[1] - 0.5 * cut[0];
        // A bound that the mass all but reaches is the natural end.
        let range = [0, 1].map(
            |side| match (cut[side] - bounds[side]).abs() < 1e-3 * width {
                true => bounds[side],
                false => cut[side],
            },
        );

        let (mut pieces, mut ends) = (Vec::new(), Vec::new());
        let (mut from, mut step) = ((range[0], integral.cdf(range[0])?), width / 64.0);
        while from.0 < range[1] {
            if pieces.len() == MAX_PIECES {
                return Err(density.too_rough(from.0));
            }
            let x = (from.0 + step).clamp(from.0.next_up(), range[1]);
            let to = (x, integral.cdf(x)?.max(from.1));
            let (piece, error) = Piece::fit(&integral, from, to)?;
            if error > PIECE_ERROR {
                step = 0.6 * step.min(x - from.0);
                continue;
            }
            if to.1 > from.1 {
                pieces.push(piece);
                ends.push(to.1);
            }
            step = (x - from.0)
                * if error < PIECE_ERROR / 100.0 {
                    2.0
                } else {
                    1.1
                };
            from = to;
        }
        // The pieces are stretched to take in the mass of the cut tails.
        let mass = [pieces[0].0[0], ends[ends.len() - 1]];
        let rescaled = |u: f64| (u - mass[0]) / (mass[1] - mass[0]);
        for (Piece([start, stretch, ..]), end) in pieces.iter_mut().zip(&mut ends) {
            (*start, *end) = (rescaled(*start), rescaled(*end));
            *stretch = 1.0 / (*end - *start).max(f64::MIN_POSITIVE);
        }
        Ok(Self {
            pieces,
            guide: Guide::new(ends),
            range,
            log_integral: integral.ln_total(),
        })
    }

    #[inline(always)]
    fn clamp<T: Real>(&self, x: T) -> T {
        x.at_least(x.constant(self.range[0]))
            .at_most(x.constant(self.range[1]))
    }

    #[inline(always)]
    fn invert(&self, u: f64) -> f64 {
        self.clamp(evaluate(self.pieces[self.guide.find(u)].0, u).1)
    }

    /// Inverts each probability that lies in the piece where its search starts, and flags the rest.
    #[inline(always)]
    fn invert_most<S: Simd>(&self, simd: S, groups: &mut [[f64; LANES]]) -> Flags {
        let mut missed = [0; BLOCK / LANES];
        for (group, missed) in groups.iter_mut().zip(&mut missed) {
            let mut pieces = [&self.pieces[0]; LANES];
            for lane in 0..LANES {
                pieces[lane] = &self.pieces[self.guide.start(group[lane])];
            }
            let u = Lanes::new(simd, *group);
            let mut piece = [u; 2 + TERMS];
            for (index, pair) in piece.as_chunks_mut().0.iter_mut().enumerate() {
                *pair = gather_pairs(
                    simd,
                    #[inline(always)]
                    |lane| &pieces[lane].0[2 * index..],
                );
            }
            let (t, x) = evaluate(piece, u);
            let inside = u.constant(0.0).less_equal(t) & t.less(u.constant(1.0));
            *group = Lanes::select(inside, self.clamp(x), u).to_array();
            *missed = !inside.to_bitmask() as u8;
        }
        missed
    }

    /// The CDF of the draws at `x`, and their density.
    fn locate(&self, x: f64) -> (f64, f64) {
        let after = self.pieces.partition_point(|piece| piece.0[2] <= x);
        let Some(index) = after.checked_sub(1) else {
            return (0.0, 0.0);
        };
        let (Piece(piece), (start, end)) = (self.pieces[index], self.guide.span(index));
        let excess = |u: f64| evaluate(piece, u).1 - x;
        let [below, above] = [start, end].map(excess);
        let u = match (below < 0.0, above > 0.0) {
            (true, true) => first_crossing([start, end], [below, above], excess),
            (false, _) => start,
            (true, false) => end,
        };
        let [_, stretch, _, rest @ ..] = piece;
        let slopes: [f64; TERMS - 1] =
            core::array::from_fn(|power| rest[power] * (power + 1) as f64);
        let slope = polynomial((u - start) * stretch, &slopes);
        // Past a piece's end by more than rounding lies a gap without mass.
        let in_gap =
            -above > 1e-9 * (above - below) + 4.0 * f64::EPSILON * x.abs() || x > self.range[1];
        (
            u,
            if in_gap {
                0.0
            } else {
                (end - start) / slope.abs()
            },
        )
    }
}

/// The CDF of the draws, which is within 10⁻¹⁰ of the true one.
impl Cdf for NumericalInversion {
    fn cdf(&self, x: f64) -> f64 {
        if x.is_nan() { x } else { self.locate(x).0 }
    }

    fn survival(&self, x: f64) -> f64 {
        1.0 - self.cdf(x)
    }
}

/// The normalised density of the draws themselves, so importance weights made from it are exact.
/// Where there is mass, it has about six digits of the true density.
impl LogDensity for NumericalInversion {
    fn log_density(&self, x: f64) -> f64 {
        if x.is_nan() { x } else { ln(self.locate(x).1) }
    }
}

impl Piece {
    /// The piece between two points (x, u) of the CDF, and its largest error in u.
    fn fit(
        integral: &Integral<'_>,
        from: (f64, f64),
        to: (f64, f64),
    ) -> Result<(Self, f64), Error> {
        let (width, mass) = (to.0 - from.0, to.1 - from.1);
        let mut piece = Self([from.1, 1.0 / mass, from.0, width, 0.0, 0.0, 0.0, 0.0]);
        // A straight line cannot be wrong by more than the mass that it spans.
        if mass <= PIECE_ERROR || from.0.next_up() == to.0 {
            return Ok((
                piece,
                if width.is_finite() {
                    0.0
                } else {
                    f64::INFINITY
                },
            ));
        }

        // Chebyshev's nodes in x, stretched to reach both ends.
        let angle = |node: usize| libm::cos((2 * node + 1) as f64 * PI / (2 * TERMS) as f64);
        let (mut offsets, mut ts) = ([0.0; TERMS], [0.0; TERMS]);
        (offsets[TERMS - 1], ts[TERMS - 1]) = (width, 1.0);
        for node in 1..TERMS - 1 {
            let x = from.0 + width * 0.5 * (1.0 - angle(node) / angle(0));
            (offsets[node], ts[node]) = (x - from.0, (integral.cdf(x)? - from.1) / mass);
        }
        // Beside a pole, the nodes are so uneven in u that the tests could miss an error.
        if ts.array_windows().any(|[left, right]| right - left > 0.35) {
            return Ok((piece, f64::INFINITY));
        }
        piece.0[3..].copy_from_slice(&interpolate(&ts, offsets)[1..]);

        let (mut error, mut previous) = (0.0f64, from.0);
        for &[left, right] in ts.array_windows() {
            for share in [0.1, 0.5, 0.9] {
                let u = from.1 + mass * (left + share * (right - left));
                let x = evaluate(piece.0, u).1;
                if !(previous..=to.0).contains(&x) || error > PIECE_ERROR {
                    return Ok((piece, f64::INFINITY));
                }
                (error, previous) = (error.max((integral.cdf(x)? - u).abs()), x);
            }
        }
        Ok((piece, error))
    }
}

/// The coefficients of the polynomial through the points (`nodes`, `values`).
fn interpolate(nodes: &[f64; TERMS], mut values: [f64; TERMS]) -> [f64; TERMS] {
    // Newton's divided differences, and then his nested form multiplied out.
    for order in 1..TERMS {
        for index in (order..TERMS).rev() {
            values[index] =
                (values[index] - values[index - 1]) / (nodes[index] - nodes[index - order]);
        }
    }
    for order in (0..TERMS - 1).rev() {
        for index in order..TERMS - 1 {
            values[index] -= nodes[order] * values[index + 1];
        }
    }
    values
}

draws_by_inversion!(
    NumericalInversion,
    fn quantiles(&self, probabilities: &mut [f64]) {
        let (whole, rest) = split_for_lanes(probabilities);
        for block in whole.chunks_mut(BLOCK) {
            let missed = dispatch!(simd => self.invert_most(simd, block.as_chunks_mut().0));
            mend(block, &missed, |p| self.quantile(p));
        }
        map(rest, |p| self.quantile(p));
    }
);
