//! The correlated part of a mass matrix, laid out for products in lanes.

use std::ops::Range;

use mc_simd::{LANES, Lanes, Simd};

use super::layout::{Layout, Row, Rows};
use crate::gradient::mass::Correlation;

/// C in G⁻¹ = D C Cᵀ D, where D is diagonal.
#[derive(Debug, Default)]
pub(crate) enum Factor {
    #[default]
    Identity,
    /// C = I + Σ gain·uuᵀ.
    LowRank {
        directions: Rows,
        gains: Vec<f64>,
    },
    Triangular {
        lower: Banded,
        upper: Banded,
    },
}

impl Factor {
    pub(crate) fn new(layout: Layout, correlation: &Correlation) -> Self {
        match correlation {
            Correlation::None => Self::Identity,
            Correlation::LowRank {
                directions: columns,
                variances,
            } => {
                let mut directions = Rows::new(variances.len() * layout.rows());
                for (index, vector) in directions.chunks_mut(layout.rows()).enumerate() {
                    for chain in 0..layout.chains() {
                        layout.write(vector, chain, columns.col_as_slice(index));
                    }
                }
                let gains = variances.iter().map(|x| x.sqrt() - 1.0).collect();
                Self::LowRank { directions, gains }
            }
            Correlation::Dense { lower } => Self::Triangular {
                lower: Banded::new(layout, |row| 0..row + 1, |row, at| lower[(row, at)]),
                upper: Banded::new(
                    layout,
                    |row| row..layout.dimension,
                    |row, at| lower[(at, row)],
                ),
            },
        }
    }

    /// C times `vector`, or Cᵀ times it, in `scratch` unless that is `vector` itself.
    #[inline(always)]
    pub(super) fn times<'a, S: Simd>(
        &self,
        simd: S,
        layout: Layout,
        transposed: bool,
        vector: &'a [Row],
        scratch: &'a mut [Row],
    ) -> &'a [Row] {
        match self {
            Self::Identity => return vector,
            Self::LowRank { directions, gains } => {
                scratch.copy_from_slice(vector);
                for (direction, gain) in directions.chunks_exact(vector.len()).zip(gains) {
                    let mut sum = Lanes::splat(simd, 0.0);
                    for (u, v) in direction.iter().zip(vector) {
                        sum += Lanes::new(simd, *u) * Lanes::new(simd, *v);
                    }
                    let weight = layout.total(sum) * *gain;
                    for (out, u) in scratch.iter_mut().zip(direction) {
                        *out = (Lanes::new(simd, *out) + Lanes::new(simd, *u) * weight).to_array();
                    }
                }
            }
            Self::Triangular { lower, upper } => {
                let matrix = if transposed { upper } else { lower };
                if layout.across_chains {
                    matrix.times(
                        simd,
                        vector,
                        scratch,
                        #[inline(always)]
                        |row| Lanes::new(simd, row),
                    );
                } else {
                    let values = vector.as_flattened();
                    matrix.times(
                        simd,
                        values,
                        scratch,
                        #[inline(always)]
                        |x| Lanes::splat(simd, x),
                    );
                }
            }
        }
        scratch
    }
}

/// For each row of a product, the weights of the coordinates that reach it.
#[derive(Debug)]
pub(crate) struct Banded {
    spans: Vec<Range<usize>>,
    weights: Rows,
}

impl Banded {
    /// The matrix whose row i holds `entry(i, j)` for j in `band(i)`.
    fn new(
        layout: Layout,
        band: impl Fn(usize) -> Range<usize>,
        entry: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let coordinate = |row: usize, lane: usize| (row * LANES + lane) / layout.chains();
        let last = |row| coordinate(row, LANES - 1).min(layout.dimension - 1);
        let spans: Vec<_> = (0..layout.rows())
            .map(|row| band(coordinate(row, 0)).start..band(last(row)).end)
            .collect();
        let mut weights = Rows::new(spans.iter().map(Range::len).sum());
        let places = (0..).zip(&spans);
        let places = places.flat_map(|(row, span)| span.clone().map(move |at| (row, at)));
        for (weight, (row, at)) in weights.iter_mut().zip(places) {
            *weight = std::array::from_fn(|lane| match coordinate(row, lane) {
                i if i < layout.dimension && band(i).contains(&at) => entry(i, at),
                _ => 0.0,
            });
        }
        Self { spans, weights }
    }

    #[inline(always)]
    fn times<S: Simd, X: Copy>(
        &self,
        simd: S,
        coordinates: &[X],
        product: &mut [Row],
        spread: impl Fn(X) -> Lanes<S>,
    ) {
        let mut rest = &*self.weights;
        for (out, span) in product.iter_mut().zip(&self.spans) {
            let weights;
            (weights, rest) = rest.split_at(span.len());
            let (weights, last_weights) = weights.as_chunks::<4>();
            let (values, last_values) = coordinates[span.clone()].as_chunks::<4>();
            // Four running sums hide the latency of an addition.
            let mut sums = [Lanes::splat(simd, 0.0); 4];
            for (weights, values) in weights.iter().zip(values) {
                for index in 0..4 {
                    sums[index] += Lanes::new(simd, weights[index]) * spread(values[index]);
                }
            }
            for (weight, value) in last_weights.iter().zip(last_values) {
                sums[0] += Lanes::new(simd, *weight) * spread(*value);
            }
            *out = ((sums[0] + sums[1]) + (sums[2] + sums[3])).to_array();
        }
    }
}
