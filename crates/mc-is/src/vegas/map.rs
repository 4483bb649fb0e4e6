//! The change of variable that VEGAS learns for each coordinate.

use mc_run::Runner;
use mc_simd::fearless_simd::prelude::*;
use mc_simd::{LANES, Lanes, ROUNDER, Real, dispatch, gather_pairs, slice};

use crate::rows::{effective_count, normalise};

/// Each axis of the unit cube, cut into bins that are drawn from equally often.
#[derive(Clone, Debug)]
pub(super) struct Map {
    /// A power of two.
    bins: usize,
    /// The start and the width of each bin, axis by axis.
    table: Vec<[f64; 2]>,
}

impl Map {
    /// The identity, with as many bins as passes of `len` points can shape.
    pub fn new(dimension: usize, len: usize) -> Self {
        let bins = (len / 2)
            .min((1 << 18) / dimension)
            .clamp(16, 1024)
            .next_power_of_two();
        let width = 1.0 / bins as f64;
        let axis = (0..bins).map(|bin| [bin as f64 * width, width]);
        Self {
            bins,
            table: axis.cycle().take(bins * dimension).collect(),
        }
    }

    /// Maps a block of points within the open cube, and writes the Jacobians and as many of the
    /// coordinates' bins as there is room for.
    pub fn apply(&self, points: &mut [f64], jacobians: &mut Vec<f64>, bins: &mut [u16]) {
        const LAST: f64 = 1f64.next_down();
        let (count, mask) = (self.bins as f64, self.bins - 1);
        let len = points.len() * self.bins / self.table.len();
        jacobians.clear();
        jacobians.resize(len, 1.0);
        dispatch!(simd => {
            for (bin, y) in bins.iter_mut().zip(&*points) {
                *bin = ((y * count - 0.5 + ROUNDER).to_bits() as usize & mask) as u16;
            }
            for (row, table) in points.chunks_exact_mut(len).zip(self.table.chunks_exact(self.bins)) {
                let table = &table[..=mask];
                for (group, jacobians) in row.chunks_mut(LANES).zip(jacobians.chunks_mut(LANES)) {
                    let position = Lanes::load(simd, group, 0.5) * count;
                    let whole = position - 0.5 + ROUNDER;
                    let bins = whole.to_bits().to_array();
                    let [start, width] = gather_pairs(simd, #[inline(always)] |lane| &table[bins[lane] as usize & mask]);
                    let x = start + width * (position - (whole - ROUNDER));
                    x.at_most(x.constant(LAST)).store(group);
                    (Lanes::load(simd, jacobians, 1.0) * (width * count)).store(jacobians);
                }
            }
        });
    }

    /// Gives the bins of each axis equal shares of the integral of some function, given its
    /// weighted `sizes` at the points of a pass, and the `bins` of their coordinates.
    pub fn refine(&mut self, runner: &mut Runner<'_>, sizes: &[f64], bins: &[u16]) {
        let (dimension, count) = (
            (self.table.len() / self.bins) as f64,
            effective_count(sizes),
        );
        if sizes.iter().all(|&size| size == sizes[0]) {
            return;
        }
        // Noise in the map adds about dimension × windows/count to the variance's logarithm. Some
        // blur always stays, so that fine bins reach past the edge of a step.
        let windows = (count / (10.0 * dimension)).clamp(6.0, 64.0);
        let reach = (self.bins as f64 / (2.0 * windows)) as usize;
        let trust = count / (count + 4.0 * dimension);
        // In few dimensions the cells do most of the work, and the map can afford more caution.
        let even_share = (0.25 / dimension).min(0.3 / (dimension * dimension));
        let overall = slice::sum(sizes) / sizes.len() as f64;
        runner.for_each(
            self.table.chunks_exact_mut(self.bins).enumerate(),
            |_, (axis, table)| {
                let mut sums = vec![[0.0; 2]; table.len()];
                for (size, &bin) in sizes.iter().zip(&bins[axis * sizes.len()..]) {
                    let [sum, points] = &mut sums[usize::from(bin)];
                    (*sum, *points) = (*sum + size, *points + 1.0);
                }

                let mean =
                    |[sum, points]: [f64; 2]| if points > 0.0 { sum / points } else { overall };
                let mut masses: Vec<f64> = blurred(&blurred(&sums, reach), reach)
                    .into_iter()
                    .map(mean)
                    .collect();
                normalise(&mut masses);
                for (mass, [_, width]) in masses.iter_mut().zip(&*table) {
                    // The even share keeps every part of the axis in reach.
                    *mass = trust * *mass + (1.0 - trust) / table.len() as f64 + even_share * width;
                }
                rebin(table, &masses);
            },
        );
    }
}

/// The sums over each bin and those within `reach` of it.
fn blurred(sums: &[[f64; 2]], reach: usize) -> Vec<[f64; 2]> {
    let mut running = vec![[0.0; 2]];
    for [sum, points] in sums {
        let [sum_before, points_before] = running[running.len() - 1];
        running.push([sum_before + sum, points_before + points]);
    }
    let window = |bin: usize| {
        let (low, high) = (
            running[bin.saturating_sub(reach)],
            running[sums.len().min(bin + reach + 1)],
        );
        [high[0] - low[0], high[1] - low[1]]
    };
    (0..sums.len()).map(window).collect()
}

/// Moves the edges so that each bin gets an equal part of `masses`, one for each old bin.
fn rebin(table: &mut [[f64; 2]], masses: &[f64]) {
    let part = slice::sum(masses) / table.len() as f64;
    let mut edges = vec![0.0];
    let (mut old, mut passed) = (0, 0.0);
    for new in 1..table.len() {
        let goal = part * new as f64;
        while passed + masses[old] < goal && old + 1 < table.len() {
            passed += masses[old];
            old += 1;
        }
        let [start, width] = table[old];
        edges.push((start + width * (goal - passed) / masses[old]).clamp(edges[new - 1], 1.0));
    }
    edges.push(1.0);
    for (bin, pair) in table.iter_mut().zip(edges.windows(2)) {
        *bin = [pair[0], pair[1] - pair[0]];
    }
}
