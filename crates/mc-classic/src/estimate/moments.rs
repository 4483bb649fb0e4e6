//! Central moments of several outputs, which merge without losing digits.

use mc_simd::{LANES, Lanes, Real, Simd, dispatch, slice};

use super::accumulator::MAX_CORRELATED;

/// The mean of one output, and the sums of the squares and cubes of its deviations.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "checkpoint", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Central {
    pub mean: f64,
    pub squares: f64,
    pub cubes: f64,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "checkpoint", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Moments {
    pub count: u64,
    pub outputs: Vec<Central>,
    /// Sums of products of deviations, for each output with each earlier one; none where there
    /// are too many outputs.
    products: Vec<f64>,
}

/// The pairs of outputs in the order of `Moments::products`.
fn pairs(outputs: usize) -> impl Iterator<Item = (usize, usize)> {
    (1..outputs).flat_map(|later| (0..later).map(move |earlier| (later, earlier)))
}

fn kept_pairs(outputs: usize) -> usize {
    if outputs > MAX_CORRELATED {
        0
    } else {
        outputs * (outputs - 1) / 2
    }
}

impl Moments {
    pub fn new(outputs: usize) -> Self {
        Self {
            count: 0,
            outputs: vec![Central::default(); outputs],
            products: vec![0.0; kept_pairs(outputs)],
        }
    }

    pub fn fits(&self, other: &Self) -> bool {
        // Far above any run, and far enough from overflow for sums of counts.
        const MOST_DRAWS: u64 = 1 << 50;
        (self.outputs.len(), self.products.len()) == (other.outputs.len(), other.products.len())
            && self.count <= MOST_DRAWS
    }

    /// The moments of a block that holds each output in turn, given each one's own.
    pub fn of_block(values: &[f64], centrals: Vec<Central>) -> Self {
        let (outputs, len) = (centrals.len(), values.len() / centrals.len());
        let mut block = Self {
            count: len as u64,
            outputs: centrals,
            products: vec![0.0; kept_pairs(outputs)],
        };
        if !block.products.is_empty() {
            let mut deviations = values.to_vec();
            for (row, central) in deviations.chunks_exact_mut(len).zip(&block.outputs) {
                row.iter_mut().for_each(|value| *value -= central.mean);
            }
            for (product, (a, b)) in block.products.iter_mut().zip(pairs(outputs)) {
                *product = slice::dot(&deviations[a * len..][..len], &deviations[b * len..][..len]);
            }
        }
        block
    }

    /// The sum of products of two outputs' deviations, if it is kept.
    pub fn product(&self, a: usize, b: usize) -> Option<f64> {
        if a == b {
            return Some(self.outputs[a].squares);
        }
        let (later, earlier) = (a.max(b), a.min(b));
        self.products
            .get(later * (later - 1) / 2 + earlier)
            .copied()
    }

    /// Multiplies one output by `factor`.
    pub fn scale(&mut self, output: usize, factor: f64) {
        let central = &mut self.outputs[output];
        central.mean *= factor;
        central.squares *= factor * factor;
        central.cubes *= factor * factor * factor;
        for (product, (a, b)) in self.products.iter_mut().zip(pairs(self.outputs.len())) {
            if a == output || b == output {
                *product *= factor;
            }
        }
    }

    /// The pairwise update of Chan, Golub and LeVeque, carried to the third moment.
    pub fn merge(&mut self, other: &Self) {
        if other.count == 0 {
            return;
        }
        let (here, there) = (self.count as f64, other.count as f64);
        let total = here + there;
        let weight = here * there / total;
        let gap = |output: usize| other.outputs[output].mean - self.outputs[output].mean;
        let products = self.products.iter_mut().zip(&other.products);
        for ((product, other_product), (a, b)) in products.zip(pairs(self.outputs.len())) {
            *product += other_product + gap(a) * gap(b) * weight;
        }
        for (ours, theirs) in self.outputs.iter_mut().zip(&other.outputs) {
            let gap = theirs.mean - ours.mean;
            ours.cubes += theirs.cubes
                + gap
                    * (gap * gap * weight * (here - there)
                        + 3.0 * (here * theirs.squares - there * ours.squares))
                    / total;
            ours.squares += theirs.squares + gap * gap * weight;
            ours.mean += gap * (there / total);
        }
        self.count += other.count;
    }
}

/// Independent running results, which hide the latency of the arithmetic.
const STRANDS: usize = 4;

/// Folds `values` into three running results with `step`, which `padding` must leave unchanged,
/// and joins the strands of each with `join`.
#[inline(always)]
fn fold<S: Simd>(
    values: &[f64],
    start: [Lanes<S>; 3],
    padding: f64,
    step: impl Fn([Lanes<S>; 3], Lanes<S>) -> [Lanes<S>; 3],
    join: impl Fn([Lanes<S>; 3], [Lanes<S>; 3]) -> [Lanes<S>; 3],
) -> [Lanes<S>; 3] {
    let (simd, mut strands) = (start[0].simd(), [start; STRANDS]);
    let (chunks, rest) = values.as_chunks::<{ STRANDS * LANES }>();
    for chunk in chunks {
        for (strand, group) in strands.iter_mut().zip(chunk.as_chunks().0) {
            *strand = step(*strand, Lanes::new(simd, *group));
        }
    }
    for group in rest.chunks(LANES) {
        strands[0] = step(strands[0], Lanes::load(simd, group, padding));
    }
    join(join(strands[0], strands[1]), join(strands[2], strands[3]))
}

/// Two passes; the second also corrects the rounding of the first.
pub(super) fn central_moments(values: &[f64]) -> Central {
    let count = values.len() as f64;
    let rough = slice::sum(values) / count;
    let [first, second, third] = dispatch!(simd => {
        let sums = fold(
            values,
            [Lanes::splat(simd, 0.0); 3],
            rough,
            #[inline(always)]
            |[first, second, third], x| {
                let deviation = x - rough;
                let square = deviation * deviation;
                [first + deviation, second + square, third + square * deviation]
            },
            #[inline(always)]
            |a, b| [a[0] + b[0], a[1] + b[1], a[2] + b[2]],
        );
        [sums[0].sum(), sums[1].sum(), sums[2].sum()]
    });
    let shift = first / count;
    Central {
        mean: rough + shift,
        squares: (second - shift * first).max(0.0),
        cubes: third - 3.0 * shift * second + 2.0 * shift * shift * first,
    }
}

/// The least and the largest of `values`, if all are finite.
pub(super) fn finite_range(values: &[f64]) -> Option<(f64, f64)> {
    let (least, most, zero) = dispatch!(simd => {
        let first = Lanes::splat(simd, values[0]);
        let [least, most, zero] = fold(
            values,
            [first, first, first * 0.0],
            values[0],
            // x × 0 is NaN unless x is finite.
            #[inline(always)]
            |[least, most, zero], x| [least.at_most(x), most.at_least(x), zero + x * 0.0],
            #[inline(always)]
            |a, b| [a[0].at_most(b[0]), a[1].at_least(b[1]), a[2] + b[2]],
        );
        (least.to_array(), most.to_array(), zero.sum())
    });
    (zero == 0.0).then(|| {
        (
            least.into_iter().fold(f64::MAX, f64::at_most),
            most.into_iter().fold(f64::MIN, f64::at_least),
        )
    })
}
