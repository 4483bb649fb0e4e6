//! Log densities with hand-written gradients.

mod design;
mod eight_schools;
mod garch;
mod mixture;
mod radon;
mod regression;
mod terms;
mod wells;

use crate::{Data, Error};
use regression::Regression;

/// A posterior on unbounded coordinates. The methods panic on slices of the wrong length.
pub trait Model: std::fmt::Debug + Send + Sync {
    /// The number of coordinates.
    fn dimension(&self) -> usize;

    /// The names of the reported parameters, of which there are as many as coordinates.
    fn names(&self) -> Vec<String>;

    /// The log density at `x`, with the log Jacobian and up to a constant. Overwrites `gradient`.
    fn log_density_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64;

    /// Writes the reported parameters at `x`, on their natural scale.
    fn to_natural(&self, x: &[f64], natural: &mut [f64]);
}

pub(crate) fn build(name: &str, data: &Data) -> Result<Option<Box<dyn Model>>, Error> {
    let data_set = name.split_once('-').map_or(name, |(data_set, _)| data_set);
    Ok(Some(match data_set {
        "eight_schools" => Box::new(eight_schools::EightSchools::new(data)?),
        "kidiq" => Box::new(Regression::kidiq(data)?),
        "earnings" => Box::new(Regression::earnings(data)?),
        "sblrc" => Box::new(Regression::sblrc(data)?),
        "nes2000" => Box::new(Regression::nes(data)?),
        "arK" => Box::new(Regression::autoregression(data)?),
        "garch" => Box::new(garch::Garch::new(data)?),
        "low_dim_gauss_mix" => Box::new(mixture::Mixture::new(data)?),
        "radon_all" => Box::new(radon::Radon::new(data)?),
        "wells_data" => Box::new(wells::Wells::new(data)?),
        _ => return Ok(None),
    }))
}

/// The names `before`, then `vector[1]` to `vector[length]`, then `after`.
fn names(before: &[&str], (vector, length): (&str, usize), after: &[&str]) -> Vec<String> {
    let elements = (1..=length).map(|index| format!("{vector}[{index}]"));
    let owned = |name: &&str| name.to_string();
    before
        .iter()
        .map(owned)
        .chain(elements)
        .chain(after.iter().map(owned))
        .collect()
}
