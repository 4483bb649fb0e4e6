//! The random numbers of the chains in a walker.

use mc_classic::prelude::*;

use super::layout::{Layout, Row, Set, members};

/// Draws for each chain from its own generator, and only for the chains asked, so that a chain's
/// numbers never depend on its neighbours.
pub(crate) trait Noise {
    /// A uniform on [0, 1) for each chain in `lanes`, and zeros elsewhere.
    fn uniforms(&mut self, layout: Layout, lanes: Set) -> Row;

    /// Fills `lanes` of `vector` with standard normals.
    fn normals(&mut self, layout: Layout, lanes: Set, vector: &mut [Row]);
}

/// A generator, or a chain that has one.
pub(crate) trait Source {
    fn rng(&mut self) -> &mut impl Rng;
}

impl<R: Rng> Source for R {
    #[inline]
    fn rng(&mut self) -> &mut impl Rng {
        self
    }
}

/// One generator for each chain of a walker.
pub(crate) struct Generators<'a, C>(pub(crate) &'a mut [C]);

impl<C: Source> Noise for Generators<'_, C> {
    fn uniforms(&mut self, layout: Layout, lanes: Set) -> Row {
        let mut row = Row::default();
        for chain in members(layout.chains_in(lanes)) {
            layout.set(&mut row, chain, self.0[chain].rng().random());
        }
        row
    }

    fn normals(&mut self, layout: Layout, lanes: Set, vector: &mut [Row]) {
        for chain in members(layout.chains_in(lanes)) {
            let rng = self.0[chain].rng();
            if layout.across_chains {
                for row in &mut *vector {
                    row[chain] = StandardNormal.sample(rng);
                }
            } else {
                StandardNormal.fill(rng, &mut vector.as_flattened_mut()[..layout.dimension]);
            }
        }
    }
}
