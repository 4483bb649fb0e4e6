//! Merging and splitting the components of a mixture.

use mc_classic::distr::MultivariateT;
use mc_classic::{Points, Proposal};
use ndarray::{Array1, Array2};

use crate::rows::place_of_largest;

/// A law with its share of the mass.
pub(super) type Component = (f64, MultivariateT);

fn outer(vector: &Array1<f64>) -> Array2<f64> {
    Array2::from_shape_fn((vector.len(), vector.len()), |(row, column)| {
        vector[row] * vector[column]
    })
}

fn location(law: &MultivariateT) -> Array1<f64> {
    law.location().iter().copied().collect()
}

/// The logarithm of a law's volume, up to a constant.
fn log_volume(law: &MultivariateT) -> f64 {
    let mut peak = [0.0];
    law.log_densities(Points::single(law.location()), &mut peak);
    -peak[0]
}

/// The law with the moments of a mixture that has the `share` of `one` and the rest of `other`.
fn blend(one: &MultivariateT, other: &MultivariateT, share: f64) -> Option<MultivariateT> {
    let gap = location(one) - location(other);
    let centre = location(other) + &gap * share;
    let scale = &one.scale() * share
        + &other.scale() * (1.0 - share)
        + outer(&gap) * (share * (1.0 - share));
    MultivariateT::new(&centre.to_vec(), &scale, one.nu()).ok()
}

pub(super) fn merged(one: &Component, other: &Component) -> Option<Component> {
    let mass = one.0 + other.0;
    Some((
        mass,
        blend(
            &one.1,
            &other.1,
            if mass > 0.0 { one.0 / mass } else { 0.5 },
        )?,
    ))
}

/// The components with the closest pair merged, and how far apart that pair was: the rise in log
/// volume from merging them as equals, so that a faint mode counts as much as a strong one.
pub(super) fn without_closest_pair(components: &[Component]) -> Option<(Vec<Component>, f64)> {
    let volumes: Vec<f64> = components.iter().map(|part| log_volume(&part.1)).collect();
    let distance = |(first, second): (usize, usize)| {
        let joint = blend(&components[first].1, &components[second].1, 0.5)?;
        Some((
            log_volume(&joint) - (volumes[first] + volumes[second]) / 2.0,
            first,
            second,
        ))
    };
    let pairs =
        (0..components.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    let (distance, first, second) = pairs
        .filter_map(distance)
        .min_by(|a, b| a.0.total_cmp(&b.0))?;
    let mut simpler = components.to_vec();
    simpler[first] = merged(&components[first], &components[second])?;
    simpler.remove(second);
    Some((simpler, distance))
}

/// Half of a component on each side of its centre, along its longest axis.
pub(super) fn halves((mass, law): &Component) -> Option<[Component; 2]> {
    /// The share of the variance along the axis that the move accounts for.
    const MOVED: f64 = 0.6;
    let scale = law.scale();
    let mut axis = scale
        .row(place_of_largest(&scale.diag().to_vec()))
        .to_owned();
    for _ in 0..16 {
        axis = scale.dot(&(&axis / axis.dot(&axis).sqrt()));
    }
    // Of a length that leaves the matrix positive definite, however roughly the axis is known.
    let image = scale.dot(&axis);
    let shift = &image * (MOVED / axis.dot(&image)).sqrt();
    let narrower = &scale - &outer(&shift);
    let side = |sign: f64| {
        let centre = location(law) + &shift * sign;
        Some((
            mass / 2.0,
            MultivariateT::new(&centre.to_vec(), &narrower, law.nu()).ok()?,
        ))
    };
    Some([side(1.0)?, side(-1.0)?])
}

/// `law` moved to `centre`, with its matrix multiplied by `factor`.
pub(super) fn resized(
    law: &MultivariateT,
    centre: &[f64],
    factor: f64,
    nu: f64,
) -> Option<MultivariateT> {
    MultivariateT::new(centre, &(&law.scale() * factor), nu).ok()
}
