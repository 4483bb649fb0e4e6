//! Several proposals as one.

use mc_classic::distr::WeightedAliasIndex;
use mc_classic::{Law, Points, Proposal, block_len, check};
use mc_rng::{AnyRng, Distribution};
use mc_simd::ln;

use crate::Error;
use crate::rows::{normalise, rescale, scatter, softmax_columns};

/// A proposal that takes each draw from one of several, chosen at random.
///
/// A draw is weighted by the density of the whole mixture, whichever component made it. That is
/// the balance heuristic of multiple importance sampling: each component need suit only a part of
/// the integrand, and one with a share α bounds the weights at 1/α times what it would give alone.
///
/// ```
/// use mc_is::prelude::*;
///
/// // A narrow peak on a wide base. Components of different types go in as `&dyn Proposal`.
/// let peak = Independent::new(Normal::new(3.0, 0.01)?, 1);
/// let base = Independent::new(Cauchy::new(0.0, 1.0)?, 1);
/// let both = Mixture::new([(1.0, peak), (1.0, base)])?;
/// let function = |x: &[f64]| (-x[0].abs()).exp() + 100.0 * (-(100.0 * (x[0] - 3.0)).powi(2)).exp();
/// let integral = importance_integral(both, function).run()?.estimate;
/// let exact = 2.0 + std::f64::consts::PI.sqrt();
/// assert!((integral.value() - exact).abs() < 5.0 * integral.standard_error());
/// assert!(integral.relative_error() < 0.002);
/// # Ok::<(), mc_is::Error>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "balance heuristic", alias = "MIS")]
pub struct Mixture<P> {
    shares: Vec<f64>,
    components: Vec<P>,
    choice: WeightedAliasIndex<f64>,
}

impl<P: Proposal> Mixture<P> {
    /// The mixture of these (share, proposal) pairs. The shares need not sum to 1.
    ///
    /// # Errors
    ///
    /// If a share is negative or not finite, none is positive, or the dimensions differ.
    pub fn new(parts: impl IntoIterator<Item = (f64, P)>) -> Result<Self, Error> {
        let (mut shares, components): (Vec<f64>, Vec<P>) = parts.into_iter().unzip();
        let choice = WeightedAliasIndex::new(shares.clone())?;
        for component in &components {
            check::size(
                "a component's dimension",
                component.dimension(),
                components[0].dimension(),
            )?;
        }
        rescale(&mut shares);
        normalise(&mut shares);
        Ok(Self {
            shares,
            components,
            choice,
        })
    }

    /// Each component, with its share of the draws. The shares sum to 1.
    pub fn components(&self) -> impl ExactSizeIterator<Item = (f64, &P)> {
        self.shares.iter().copied().zip(&self.components)
    }

    /// Writes the log density at each point, and returns the probability that each component
    /// made it, a row for each component.
    pub(crate) fn responsibilities(
        &self,
        points: Points<'_>,
        log_densities: &mut [f64],
    ) -> Vec<f64> {
        let mut table = vec![0.0; self.components.len() * points.len()];
        for (row, (share, component)) in table.chunks_exact_mut(points.len()).zip(self.components())
        {
            if share > 0.0 {
                component.log_densities(points, row);
            }
            let log_share = ln(share);
            row.iter_mut().for_each(|log| *log += log_share);
        }
        softmax_columns(&mut table, log_densities);
        table
    }
}

impl<P: Proposal> Law for Mixture<P> {
    fn dimension(&self) -> usize {
        self.components[0].dimension()
    }

    fn sample_points(&self, rng: &mut AnyRng<'_>, points: &mut [f64]) {
        let len = points.len() / self.dimension().max(1);
        let mut members = vec![Vec::new(); self.components.len()];
        for place in 0..len {
            let component: usize = self.choice.sample(rng);
            members[component].push(place);
        }
        let mut drawn = Vec::new();
        for (component, members) in self.components.iter().zip(&members) {
            if !members.is_empty() {
                drawn.resize(members.len() * self.dimension(), 0.0);
                component.sample_points(rng, &mut drawn);
                scatter(&drawn, members, points, len);
            }
        }
    }
}

impl<P: Proposal> Proposal for Mixture<P> {
    fn log_densities(&self, points: Points<'_>, log_densities: &mut [f64]) {
        let len = block_len(self.dimension().max(8 * self.components.len()));
        for (start, logs) in (0..).step_by(len).zip(log_densities.chunks_mut(len)) {
            self.responsibilities(points.slice(start..start + logs.len()), logs);
        }
    }
}
