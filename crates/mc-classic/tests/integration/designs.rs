use std::sync::Mutex;

use mc_classic::prelude::*;

use crate::{assert_close, check};

fn sobol_points(sobol: &Sobol, start: u64, count: usize) -> Vec<f64> {
    let mut points = vec![0.0; count * sobol.dimension()];
    sobol.fill(start, &mut points).unwrap();
    points
}

fn is_one_a_cell(cells: impl Iterator<Item = usize>) -> bool {
    let mut cells: Vec<usize> = cells.collect();
    cells.sort_unstable();
    cells.iter().copied().eq(0..cells.len())
}

#[test]
fn unscrambled_points_match_scipy() {
    let sobol = Sobol::new(Sobol::MAX_DIMENSION).unwrap();
    assert!(sobol_points(&sobol, 0, 1).iter().all(|&x| x == 0.0));
    let point = sobol_points(&sobol, 1000, 1);
    let picked = [0, 1, 2, 7, 99, 999, 1000, 21_200].map(|axis| point[axis] * 1024.0);
    assert_eq!(
        picked,
        [225.0, 99.0, 531.0, 921.0, 191.0, 205.0, 579.0, 85.0]
    );
}

#[test]
fn the_sequence_ends_with_an_error() {
    let sobol = Sobol::new(50).unwrap();
    assert!(
        sobol_points(&sobol, (1 << 32) - 700, 700)
            .iter()
            .all(|x| (0.0..1.0).contains(x))
    );
    assert!(
        sobol.fill((1 << 32) - 1, &mut [0.0; 100]).is_err()
            && sobol.fill(u64::MAX, &mut [0.0; 50]).is_err()
    );
    assert!(sobol.fill(0, &mut [0.0; 51]).is_err());
    assert!(Sobol::new(0).is_err() && Sobol::new(Sobol::MAX_DIMENSION + 1).is_err());
}

#[test]
fn a_point_does_not_depend_on_the_block_that_asks_for_it() {
    fn property(start: u32, count: u16) -> bool {
        let sobol = Sobol::new(3)
            .unwrap()
            .scrambled(&mut SimdRng::seed_from_u64(1));
        let (start, count) = (u64::from(start / 2), 1 + usize::from(count % 700));
        let block = sobol_points(&sobol, start, count);
        (0..count).all(|index| {
            Points::new(&block, 3).point(index) == sobol_points(&sobol, start + index as u64, 1)
        })
    }
    // Every way in which a short block can lie across groups of 16.
    assert!((0..40).all(|start| (0..50).all(|count| property(2 * start, count))));
    check(property as fn(_, _) -> _);
}

#[test]
fn scrambling_keeps_the_net_and_avoids_the_edges() {
    let points = sobol_points(
        &Sobol::new(1000)
            .unwrap()
            .scrambled(&mut SimdRng::seed_from_u64(2)),
        0,
        1024,
    );
    assert!(points.iter().all(|&x| x > 0.0 && x < 1.0));
    assert!(
        points
            .chunks(1024)
            .all(|axis| is_one_a_cell(axis.iter().map(|x| (x * 1024.0) as usize)))
    );
    for columns in (0..=10).map(|bits| 1usize << bits) {
        let cell = |(x, y): (&f64, &f64)| {
            (x * columns as f64) as usize + columns * (y * (1024 / columns) as f64) as usize
        };
        assert!(is_one_a_cell(
            points[..1024].iter().zip(&points[1024..]).map(cell)
        ));
    }
}

#[test]
fn the_scramble_has_the_variance_of_a_full_nested_one() {
    // On one axis a nested scramble is stratified sampling, so the mean of n points has variance
    // 1/(12n³). A digital shift alone gives n times that.
    let (mut rng, count) = (SimdRng::seed_from_u64(3), 256.0);
    let squares = (0..4000).map(|_| {
        let points = sobol_points(&Sobol::new(1).unwrap().scrambled(&mut rng), 0, 256);
        (points.iter().sum::<f64>() / count - 0.5).powi(2)
    });
    assert_close(
        squares.sum::<f64>() / 4000.0,
        1.0 / (12.0 * count * count * count),
        0.25,
    );
}

#[test]
fn latin_hypercubes_and_strata_have_one_point_a_cell() {
    let replicates = |method| {
        let seen = Mutex::new(Vec::new());
        let record = |x: &[f64]| {
            seen.lock().unwrap().push([x[0], x[1], x[2]]);
            x[0]
        };
        integrate(&[(0.0, 1.0); 3], record)
            .method(method)
            .evaluations(16 * 4096)
            .threads(1)
            .run()
            .unwrap();
        seen.into_inner().unwrap()
    };
    for points in replicates(Method::LatinHypercube).chunks(4096) {
        assert!(
            (0..3).all(|axis| is_one_a_cell(points.iter().map(|x| (x[axis] * 4096.0) as usize)))
        );
    }
    for points in replicates(Method::Stratified).chunks(4096) {
        assert!(is_one_a_cell(points.iter().map(|x| {
            x.iter().fold(0, |cell, x| 16 * cell + (x * 16.0) as usize)
        })));
    }
}
