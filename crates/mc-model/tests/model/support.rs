use mc_model::prelude::*;
use mc_model::{GradientTarget, Points, Target};
use mc_rng::prelude::*;

pub fn compiled(write: impl FnOnce(&Model)) -> CompiledModel {
    let m = Model::new();
    write(&m);
    m.compile().unwrap_or_else(|error| panic!("{error}"))
}

/// The log density at points that are stored coordinate by coordinate.
pub fn log_densities(model: &CompiledModel, points: &[f64]) -> Vec<f64> {
    let points = Points::new(points, model.dimension());
    let mut values = vec![0.0; points.len()];
    model
        .log_density(&mut model.workspace(), points, &mut values)
        .unwrap();
    values
}

pub fn log_density(model: &CompiledModel, point: &[f64]) -> f64 {
    log_densities(model, point)[0]
}

pub fn with_gradients(model: &CompiledModel, points: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let mut gradients = vec![f64::NAN; points.len()];
    let points = Points::new(points, model.dimension());
    let mut values = vec![0.0; points.len()];
    model
        .log_density_and_gradient(&mut model.workspace(), points, &mut values, &mut gradients)
        .unwrap();
    (values, gradients)
}

pub fn reported(model: &CompiledModel, points: &[f64]) -> Vec<f64> {
    let points = Points::new(points, model.dimension());
    let mut values = vec![0.0; points.len() * model.outputs()];
    model.report(&mut model.workspace(), points, &mut values);
    values
}

/// Numbers between −1 and 1.
pub fn spread(seed: u64, len: usize) -> Vec<f64> {
    let mut rng = SimdRng::seed_from_u64(seed);
    (0..len).map(|_| rng.random_range(-1.0..1.0)).collect()
}

/// The largest gap between the gradient and differences of fourth order, relative to their size.
pub fn gradient_error(model: &CompiledModel, point: &[f64]) -> f64 {
    const STEP: f64 = 1e-5;
    let (value, gradient) = with_gradients(model, point);
    assert!(value[0].is_finite(), "the density is {value:?}");
    assert_eq!(value[0].to_bits(), log_density(model, point).to_bits());
    let errors = gradient.iter().enumerate().map(|(axis, slope)| {
        let moved = point.iter().enumerate().flat_map(|(index, x)| {
            [-2.0, -1.0, 1.0, 2.0].map(|steps| x + f64::from(index == axis) * steps * STEP)
        });
        let f = log_densities(model, &moved.collect::<Vec<_>>());
        let difference = (8.0 * (f[2] - f[1]) - (f[3] - f[0])) / (12.0 * STEP);
        // Rounding in the density gives the difference an error of about 10⁻¹¹ of it.
        let error = (slope - difference).abs() / (1.0 + difference.abs() + 1e-3 * value[0].abs());
        if error.is_nan() { f64::INFINITY } else { error }
    });
    errors.fold(0.0, f64::max)
}

#[track_caller]
pub fn assert_gradient(model: &CompiledModel, point: &[f64]) {
    let error = gradient_error(model, point);
    assert!(error < 1e-6, "the gradient is off by {error:e}");
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let close = |(a, b): (&f64, &f64)| {
        a == b || (a - b).abs() <= tolerance * (1.0 + b.abs()) && b.is_finite()
    };
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(close),
        "{found:?} against {expected:?}"
    );
}

pub fn ln_normal(x: f64, mean: f64, std_dev: f64) -> f64 {
    -0.5 * ((x - mean) / std_dev).powi(2) - (std_dev * std::f64::consts::TAU.sqrt()).ln()
}
