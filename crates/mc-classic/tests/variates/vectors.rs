//! Laws of vectors, one draw at a time, in blocks, and as maps of uniforms.

use mc_classic::prelude::*;
use mc_classic::{Error, Law, Points};

use crate::checks::{assert_close, assert_mean, both_ways, matches_law, rng};

const DRAWS: usize = 20_000;

/// Draws by every route that the law has.
fn routes(law: &(impl Law + BulkDistribution<Vec<f64>>)) -> Vec<Vec<Vec<f64>>> {
    let rows = |block: &[f64]| {
        (0..DRAWS)
            .map(|index| Points::new(block, law.dimension()).point(index))
            .collect()
    };
    let mut routes = both_ways(law, DRAWS).to_vec();
    let mut block = vec![0.0; DRAWS * law.dimension()];
    law.sample_points(&mut rng().into(), &mut block);
    routes.push(rows(&block));
    if let Some(transform) = law.as_transform() {
        Open01.fill(&mut rng(), &mut block);
        transform.transform(&mut block);
        routes.push(rows(&block));
    }
    routes
}

#[track_caller]
fn assert_law<P>(points: &[P], statistic: impl Fn(&P) -> f64, law: &(impl Cdf + Quantile)) {
    matches_law(&points.iter().map(statistic).collect::<Vec<_>>(), law).unwrap();
}

fn norm(point: &[f64]) -> f64 {
    point.iter().map(|x| x * x).sum::<f64>().sqrt()
}

/// On the sphere in d dimensions, (1 + x)/2 is Beta((d − 1)/2, (d − 1)/2) for each coordinate.
fn assert_isotropic<P: AsRef<[f64]>>(points: &[P]) {
    let dimension = points[0].as_ref().len();
    let half = (dimension as f64 - 1.0) / 2.0;
    for axis in [0, dimension - 1] {
        let height = |point: &P| (1.0 + point.as_ref()[axis] / norm(point.as_ref())) / 2.0;
        assert_law(points, height, &Beta::new(half, half).unwrap());
    }
}

fn assert_on_sphere<P: AsRef<[f64]>>(points: &[P]) {
    assert_isotropic(points);
    assert!(
        points
            .iter()
            .all(|point| (norm(point.as_ref()) - 1.0).abs() < 1e-14)
    );
}

/// In the ball the radius has density d·r^(d − 1).
fn assert_in_ball<P: AsRef<[f64]>>(points: &[P]) {
    assert_isotropic(points);
    let radius = Beta::new(points[0].as_ref().len() as f64, 1.0).unwrap();
    assert_law(points, |point| norm(point.as_ref()), &radius);
}

#[test]
fn spheres_and_balls_are_uniform() -> Result<(), Error> {
    for dimension in [2, 3, 50] {
        routes(&Sphere::new(dimension)?)
            .iter()
            .for_each(|points| assert_on_sphere(points));
        routes(&Ball::new(dimension)?)
            .iter()
            .for_each(|points| assert_in_ball(points));
    }
    for points in routes(&Ball::new(1)?) {
        assert_law(&points, |point| point[0], &Uniform::new(-1.0, 1.0)?);
    }
    both_ways(&UnitCircle, DRAWS)
        .iter()
        .for_each(|points| assert_on_sphere(points));
    both_ways(&UnitSphere, DRAWS)
        .iter()
        .for_each(|points| assert_on_sphere(points));
    both_ways(&UnitDisc, DRAWS)
        .iter()
        .for_each(|points| assert_in_ball(points));
    both_ways(&UnitBall, DRAWS)
        .iter()
        .for_each(|points| assert_in_ball(points));

    let area = 4.0 * std::f64::consts::PI;
    assert_close(
        UnitSphere.log_density([0.0, 1.0, 0.0]),
        -area.ln(),
        1e-14,
        "area",
    );
    assert_close(
        UnitBall.log_density([0.0; 3]),
        -(area / 3.0).ln(),
        1e-14,
        "volume",
    );
    assert_eq!(UnitDisc.log_density([1.0, 0.1]), f64::NEG_INFINITY);
    Ok(())
}

#[test]
fn the_squared_norm_of_a_normal_point_concentrates() -> Result<(), Error> {
    let (dimension, std_dev) = (400, 0.3);
    let mut points = vec![0.0; dimension * DRAWS];
    Normal::new(0.0, std_dev)?.fill(&mut rng(), &mut points);
    let squares: Vec<f64> = points
        .chunks(dimension)
        .map(|x| (norm(x) / std_dev).powi(2))
        .collect();
    let exact = ChiSquared::new(400.0)?;
    matches_law(&squares, &exact).unwrap();
    // The normal limit d + √(2d)·Z is off by about 0.19/√d at the centre.
    let limit = Normal::new(400.0, 800f64.sqrt())?;
    assert!(
        [360.0, 400.0, 440.0]
            .iter()
            .all(|&x| (exact.cdf(x) - limit.cdf(x)).abs() < 0.01)
    );
    Ok(())
}

#[test]
fn dirichlet_shares_are_beta() -> Result<(), Error> {
    for alpha in [
        [2.0, 3.0, 1.0],
        [0.3, 5.0, 0.02],
        [0.15, 0.7, 2.0],
        [1e-3; 3],
        [1e-320, 2e-320, 1e-320],
        [1e12, 2e12, 0.5],
    ] {
        let rest = alpha[1] + alpha[2];
        for points in routes(&Dirichlet::new(&alpha)?) {
            assert_law(&points, |shares| shares[0], &Beta::new(alpha[0], rest)?);
            assert!(
                points
                    .iter()
                    .all(|shares| (shares.iter().sum::<f64>() - 1.0).abs() < 1e-15)
            );
        }
    }
    for (a, b, x) in [(2.0, 0.5, 0.3), (3e9, 1e9, 0.75), (1.0, 2e3, 0.0)] {
        let ours = Dirichlet::new(&[a, b])?.log_density(&[x, 1.0 - x]);
        assert_close(ours, Beta::new(a, b)?.log_density(x), 1e-12, a);
    }
    Ok(())
}

#[test]
fn multinomial_counts_are_binomial() -> Result<(), Error> {
    let weights = [0.0, 5.0, 1e-17, 3.0, 2.0, 0.0];
    for n in [0, 1, 40, 1 << 62] {
        for draws in both_ways(&Multinomial::new(n, &weights)?, DRAWS) {
            assert!(draws.iter().all(|counts| counts.iter().sum::<u64>() == n));
            for (category, weight) in weights.iter().enumerate() {
                let mean = n as f64 * weight / 10.0;
                assert_mean(
                    draws.iter().map(|counts| counts[category] as f64),
                    mean,
                    mean.sqrt(),
                );
            }
        }
    }
    let law = Multinomial::new(4, &[0.5, 0.3, 0.2])?;
    assert_close(
        law.log_density(&[2, 1, 1]).exp(),
        12.0 * 0.25 * 0.06,
        1e-13,
        "mass",
    );
    assert_eq!(law.log_density(&[2, 1, 0]), f64::NEG_INFINITY);
    Ok(())
}

#[cfg(feature = "multivariate")]
#[test]
fn multivariate_laws_have_their_projections_and_densities() -> Result<(), Error> {
    use mc_classic::ndarray::array;

    let (centre, matrix) = ([1.0, -2.0], array![[4.0, -1.2], [-1.2, 1.0]]);
    let projection = |x: &Vec<f64>| (x[0] + 2.0 * x[1] + 3.0) / 3.2f64.sqrt();
    let square = |x: &Vec<f64>| {
        let (a, b) = (x[0] - 1.0, x[1] + 2.0);
        (a * a + 2.4 * a * b + 4.0 * b * b) / 2.56
    };
    let (x, ln_peak) = (vec![0.3, 0.4], -(2.0 * std::f64::consts::PI * 1.6).ln());

    let normal = MultivariateNormal::new(&centre, &matrix)?;
    for points in routes(&normal) {
        assert_law(&points, projection, &StandardNormal);
        assert_law(&points, square, &ChiSquared::new(2.0)?);
    }
    assert_close(
        normal.log_density(&x),
        ln_peak - square(&x) / 2.0,
        1e-13,
        "normal",
    );
    assert_eq!(
        normal.log_density(&[f64::INFINITY, f64::NEG_INFINITY]),
        f64::NEG_INFINITY
    );

    let t = MultivariateT::new(&centre, &matrix, 3.0)?;
    for points in routes(&t) {
        assert_law(&points, projection, &StudentT::new(3.0)?);
        assert_law(&points, |x| square(x) / 2.0, &FisherF::new(2.0, 3.0)?);
    }
    assert_close(
        t.log_density(&x),
        ln_peak - 2.5 * (square(&x) / 3.0).ln_1p(),
        1e-13,
        "t",
    );

    let refused = |matrix| {
        MultivariateNormal::new(&centre, &matrix)
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        refused(array![[1.0, 0.5], [0.0, 1.0]]),
        "covariance[0, 1] must be equal to its mirror image, got 0.5"
    );
    assert!(refused(array![[1.0, 2.0], [2.0, 1.0]]).contains("positive definite"));
    Ok(())
}

#[test]
fn independent_log_densities_have_the_same_bits_in_blocks_of_any_length() -> Result<(), Error> {
    let (normal, count) = (Normal::new(1.0, 2.0)?, Poisson::new(3.0)?);
    let law = Independent::new(normal, 700).and(count, 3).and(Exp1, 1);
    let mut values = vec![0.0; 704 * 100];
    law.sample_points(&mut rng().into(), &mut values);
    let (points, mut whole) = (Points::new(&values, 704), [0.0; 100]);
    law.log_densities(points, &mut whole);
    for len in [0, 1, 7, 64, 65] {
        let mut part = vec![0.0; len];
        law.log_densities(points.slice(30..30 + len), &mut part);
        assert_eq!(part, whole[30..30 + len]);
    }
    let point = points.point(0);
    let normals = point[..700].iter().map(|&x| normal.log_density(x));
    let counts = point[700..703].iter().map(|&k| count.log_density(k as u64));
    assert!((normals.chain(counts).sum::<f64>() - point[703] - whole[0]).abs() < 1e-10);
    Ok(())
}

#[cfg(feature = "multivariate")]
#[test]
fn single_normal_vectors_agree_with_blocks_in_few_and_many_dimensions() -> Result<(), Error> {
    for dimension in [3, 40] {
        let entry = |(row, column): (usize, usize)| 2.0 * 0.8f64.powi(row.abs_diff(column) as i32);
        let covariance = mc_classic::ndarray::Array2::from_shape_fn((dimension, dimension), entry);
        let law = MultivariateNormal::new(&vec![1.0; dimension], &covariance)?;
        let (peak, mut rng) = (law.log_density(law.mean()), rng());
        let mut squared_distances = Accumulator::new();
        for _ in 0..2000 {
            let (draw, mut in_block): (Vec<f64>, _) = (law.sample(&mut rng), [0.0]);
            law.log_densities(Points::single(&draw), &mut in_block);
            assert!((law.log_density(&draw) - in_block[0]).abs() < 1e-11);
            squared_distances.push(2.0 * (peak - in_block[0]));
        }
        // They are chi-square, with a variance of twice the dimension.
        let gap = squared_distances.estimate()?.value() - dimension as f64;
        assert!(gap.abs() < 5.0 * (2.0 * dimension as f64 / 2000.0).sqrt());
    }
    Ok(())
}
