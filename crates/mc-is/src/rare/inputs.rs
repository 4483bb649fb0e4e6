//! The law of a limit state's inputs.

use mc_classic::distr::Quantile;
use mc_classic::{Independent, Law};

/// Random inputs, as a map of as many independent standard normals.
///
/// An [`Independent`] law is one. So is a slice of `&(dyn Quantile + Sync)`, one for each input,
/// for distributions that have nothing but a quantile. Implement it for inputs that depend on
/// each other.
///
/// ```
/// use mc_is::prelude::*;
///
/// /// Two unit normals with a correlation of 0.6.
/// struct Pair;
///
/// impl mc_is::Inputs for Pair {
///     fn dimension(&self) -> usize {
///         2
///     }
///
///     fn map_normals(&self, points: &mut [f64]) {
///         let (first, second) = points.split_at_mut(points.len() / 2);
///         first.iter().zip(second).for_each(|(x, y)| *y = 0.6 * x + 0.8 * *y);
///     }
/// }
///
/// let found = rare_event(Pair, |x| 9.0 - x[0] - x[1]).run()?.estimate;
/// let exact = mc_is::special::normal_survival(9.0 / 3.2f64.sqrt());
/// assert!((found.value() - exact).abs() < 5.0 * found.standard_error());
/// # Ok::<(), mc_is::Error>(())
/// ```
pub trait Inputs: Send + Sync {
    /// The number of inputs.
    fn dimension(&self) -> usize;

    /// Replaces a block of standard normal points, stored coordinate by coordinate, by inputs.
    fn map_normals(&self, points: &mut [f64]);
}

impl Inputs for Independent {
    fn dimension(&self) -> usize {
        Law::dimension(self)
    }

    fn map_normals(&self, points: &mut [f64]) {
        Independent::map_normals(self, points);
    }
}

impl Inputs for [&(dyn Quantile + Sync)] {
    fn dimension(&self) -> usize {
        self.len()
    }

    fn map_normals(&self, points: &mut [f64]) {
        let len = (points.len() / self.len().max(1)).max(1);
        for (distribution, scores) in self.iter().zip(points.chunks_exact_mut(len)) {
            distribution.at_normal_scores(scores);
        }
    }
}

impl<I: Inputs + ?Sized> Inputs for &I {
    fn dimension(&self) -> usize {
        (**self).dimension()
    }

    fn map_normals(&self, points: &mut [f64]) {
        (**self).map_normals(points);
    }
}
