//! The tests of uniformity: their p-values, their level and their power.

use mc_classic::Error;
use mc_classic::prelude::*;
use mc_classic::uniformity::{chi_square, kolmogorov_smirnov, serial};

use crate::checks::{assert_close, matches_law, rng};

#[test]
fn p_values_match_scipy() -> Result<(), Error> {
    for (n, gap, exact) in [
        (10, 0.2, 0.748719),
        (10, 0.3, 0.270536),
        (10, 0.4, 0.0589892),
        (10, 0.8, 2.208e-07),
        (100, 0.05, 0.953216),
        (100, 0.1, 0.252693),
        (100, 0.3, 1.77199e-08),
        (10000, 0.01, 0.268219),
        (10000, 0.05, 3.63263e-22),
    ] {
        let values: Vec<f64> = (0..n)
            .map(|index| (f64::from(index) / f64::from(n)).max(gap))
            .collect();
        let outcome = kolmogorov_smirnov(&values)?;
        assert_close(outcome.statistic, gap, 1e-14, n);
        assert!(
            (outcome.p_value - exact).abs() < (0.01 * exact).min(0.005),
            "{outcome:?} for {n}"
        );
    }
    // Counts of 14 and 6 give 3.2 on one degree of freedom.
    let outcome = chi_square(&[&[0.0; 14][..], &[1.0; 6]].concat(), 2)?;
    assert_close(outcome.statistic, 3.2, 1e-14, "statistic");
    assert_close(
        outcome.p_value,
        2.0 * StandardNormal.survival(3.2f64.sqrt()),
        1e-12,
        "p-value",
    );
    Ok(())
}

#[test]
fn a_good_generator_gives_uniform_p_values() -> Result<(), Error> {
    let (mut rng, mut values, mut p_values) = (rng(), [0.0; 1500], [const { Vec::new() }; 3]);
    for _ in 0..2000 {
        StandardUniform.fill(&mut rng, &mut values);
        p_values[0].push(kolmogorov_smirnov(&values[..200])?.p_value);
        p_values[1].push(chi_square(&values, 30)?.p_value);
        p_values[2].push(serial(&values, 3, 3)?.p_value);
    }
    p_values
        .iter()
        .for_each(|p_values| matches_law(p_values, &StandardUniform).unwrap());
    Ok(())
}

#[test]
fn randu_fails_on_triples_only() -> Result<(), Error> {
    let randu: Vec<f64> = Lcg::randu(1)?.take(300_000).collect();
    for outcome in [
        kolmogorov_smirnov(&randu)?,
        chi_square(&randu, 100)?,
        serial(&randu, 2, 20)?,
    ] {
        assert!(outcome.p_value > 1e-6, "{outcome:?}");
    }
    assert!(serial(&randu, 3, 20)?.p_value < 1e-100);

    let bent: Vec<f64> = randu.iter().map(|u| u.powf(1.03)).collect();
    assert!(kolmogorov_smirnov(&bent)?.p_value < 1e-6 && chi_square(&bent, 10)?.p_value < 1e-6);
    Ok(())
}

#[test]
fn too_few_or_stray_values_are_refused() {
    let message = serial(&[0.5; 100], 3, 10).unwrap_err().to_string();
    assert_eq!(
        message,
        "the number of values must be at least 15000, got 100"
    );
    let message = kolmogorov_smirnov(&[f64::NAN; 10]).unwrap_err().to_string();
    assert_eq!(message, "values[0] must be from 0 to 1, got NaN");
    assert!(serial(&[0.5; 100], 32, usize::MAX).is_err() && chi_square(&[0.5; 100], 0).is_err());
}
