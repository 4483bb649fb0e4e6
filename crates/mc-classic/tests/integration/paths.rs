use mc_classic::Transform;
use mc_classic::prelude::*;

use crate::{assert_agrees, check};

/// The covariance of two coordinates, exactly: the transform is linear in its normals.
fn covariance(paths: &Brownian) -> impl Fn(usize, usize) -> f64 + use<> {
    let size = paths.dimension();
    let one_sigma = 0.841_344_746_068_542_9;
    let mut block: Vec<f64> = (0..size * size)
        .map(|entry| {
            if entry % (size + 1) == 0 {
                one_sigma
            } else {
                0.5
            }
        })
        .collect();
    paths.transform(&mut block);
    move |a, b| {
        (0..size)
            .map(|normal| block[a * size + normal] * block[b * size + normal])
            .sum()
    }
}

#[test]
fn any_grid_has_the_covariance_of_brownian_motion() {
    fn property(steps: Vec<u8>) -> bool {
        let mut times = vec![0.0];
        steps
            .iter()
            .take(20)
            .for_each(|&step| times.push(times[times.len() - 1] + f64::from(step) / 100.0 + 1e-6));
        let correlation = [[1.0, -0.6, 1.0], [-0.6, 1.0, -0.6], [1.0, -0.6, 1.0]];
        let paths = Brownian::new(&times)
            .unwrap()
            .with_correlation(&correlation)
            .unwrap();
        let (covariance, size) = (covariance(&paths), paths.dimension());
        (0..size).all(|a| {
            (0..size).all(|b| {
                (covariance(a, b) - times[a.min(b) / 3] * correlation[a % 3][b % 3]).abs() < 1e-12
            })
        })
    }
    check(property as fn(_) -> _);
}

#[test]
fn the_first_coordinate_sets_the_end_of_the_path() {
    let times: Vec<f64> = (1..=252).map(|day| f64::from(day) / 252.0).collect();
    let paths = Brownian::new(&times).unwrap();
    let square = |method| {
        expect(&paths, |w| w[251].cos())
            .method(method)
            .evaluations(1 << 14)
            .run()
            .unwrap()
    };
    assert_agrees(&square(Method::Plain), (-0.5f64).exp(), 4e-3);
    assert_agrees(&square(Method::Sobol), (-0.5f64).exp(), 2e-4);
}

#[test]
fn drawn_paths_have_the_right_increments() {
    let paths = Brownian::new(&[0.5, 0.6, 3.0]).unwrap();
    let (mut rng, mut path, mut squares) =
        (SimdRng::seed_from_u64(1), [0.0; 3], Accumulator::new());
    for _ in 0..20_000 {
        paths.fill(&mut rng, &mut path).unwrap();
        squares.push((path[1] - path[0]).powi(2));
    }
    assert_agrees(&squares.estimate().unwrap(), 0.1, 0.0011);
    assert!(paths.fill(&mut rng, &mut [0.0; 4]).is_err());
}

#[test]
fn bad_grids_and_correlations_are_refused() {
    for times in [
        &[][..],
        &[1.0, 1.0],
        &[-1.0],
        &[f64::NAN],
        &[1.0, f64::INFINITY],
    ] {
        assert!(Brownian::new(times).is_err());
    }
    let message = |matrix: [[f64; 2]; 2]| {
        Brownian::new(&[1.0])
            .unwrap()
            .with_correlation(&matrix)
            .unwrap_err()
            .to_string()
    };
    assert!(message([[1.0, 0.5], [0.4, 1.0]]).contains("mirror image, got 0.4"));
    assert!(message([[2.0, 0.0], [0.0, 1.0]]).contains("diagonal, got 2.0"));
    assert!(message([[1.0, 1.1], [1.1, 1.0]]).contains("positive semi-definite"));
}
