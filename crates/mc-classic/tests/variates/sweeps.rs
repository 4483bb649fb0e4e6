//! Every parameter from its least to its greatest value, through `sample` and through `fill`.

use std::fmt::Debug;

use mc_classic::Error;
use mc_classic::prelude::*;

use crate::checks::{PROBES, both_ways, is_plausible, matches_law};

const SIZES: [f64; 17] = [
    5e-324,
    1e-300,
    1e-20,
    1e-3,
    0.05,
    0.5,
    0.999,
    1.0,
    1.01,
    2.5,
    40.0,
    1e4,
    1e7,
    1e12,
    1e25,
    1e300,
    f64::MAX,
];
const SCALES: [f64; 5] = [1e-300, 0.3, 1.0, 1e280, f64::MAX];
const CHANCES: [f64; 13] = [
    0.0,
    5e-324,
    1e-30,
    1e-18,
    1e-12,
    1e-6,
    0.01,
    0.3,
    0.5,
    0.51,
    0.9,
    1.0 - 1e-15,
    1.0,
];
const COUNTS: [u64; 12] = [
    0,
    1,
    2,
    7,
    8,
    30,
    399,
    5000,
    1 << 30,
    (1 << 53) + 1,
    1 << 62,
    u64::MAX,
];

/// Collects every failure, so that one run shows the whole pattern.
struct Sweep {
    draws: usize,
    accepted: usize,
    failures: Vec<String>,
}

fn ensure(holds: bool, what: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(what()) }
}

impl Sweep {
    fn run(draws: usize, least_accepted: usize, cases: impl FnOnce(&mut Self)) {
        let mut sweep = Self {
            draws,
            accepted: 0,
            failures: Vec::new(),
        };
        cases(&mut sweep);
        assert!(sweep.failures.is_empty(), "{}", sweep.failures.join("\n"));
        assert!(
            sweep.accepted >= least_accepted,
            "only {} accepted",
            sweep.accepted
        );
    }

    fn case<D: Debug>(
        &mut self,
        law: Result<D, Error>,
        check: fn(&D, usize) -> Result<(), String>,
    ) {
        let Ok(law) = law else { return };
        self.accepted += 1;
        if let Err(failure) = check(&law, self.draws) {
            self.failures.push(format!("{law:?}: {failure}"));
        }
    }
}

fn floats<D: BulkDistribution<f64> + LogDensity + Cdf + Quantile>(
    law: &D,
    count: usize,
) -> Result<(), String> {
    let (least, greatest) = (law.quantile(0.0), law.quantile(1.0));
    let mut points = vec![
        f64::NEG_INFINITY,
        f64::MIN,
        -1.0,
        0.0,
        1.0,
        f64::MAX,
        f64::INFINITY,
    ];
    for p in PROBES.into_iter().chain([1e-30, 1e-250]) {
        for (x, upper) in [(law.quantile(p), false), (law.upper_quantile(p), true)] {
            let blur = x.abs().min(f64::MAX) * 1e-12
                + 1e-322
                + 1e-15 * f64::from(x.abs() < 1e-15 && least < 0.0);
            let ends = [x.min(f64::MAX) - blur, x.max(f64::MIN) + blur];
            let [less, more] = match upper {
                true => [law.survival(ends[1]), law.survival(ends[0])],
                false => ends.map(|x| law.cdf(x)),
            };
            ensure(less * (1.0 - 1e-9) <= p && p <= more * (1.0 + 1e-9), || {
                format!("the quantile {x:e} for {p:e} (upper: {upper}) has {less:e} to {more:e}")
            })?;
            points.push(x);
        }
    }
    let mut sums = vec![0.0; points.len()];
    law.add_log_densities(&points, &mut sums);
    for (x, in_lanes) in points.into_iter().zip(sums) {
        let (tails, single) = ([law.cdf(x), law.survival(x)], law.log_density(x));
        let sound = (tails[0] + tails[1] - 1.0).abs() < 1e-11
            && tails.iter().all(|p| (0.0..=1.0).contains(p));
        ensure(sound && !single.is_nan() && !in_lanes.is_nan(), || {
            format!("at {x:e}, tails {tails:?} and log densities {single}, {in_lanes}")
        })?;
    }
    both_ways(law, count).iter().try_for_each(|draws| {
        let stray = draws.iter().find(|x| !(least..=greatest).contains(x));
        ensure(stray.is_none(), || {
            format!("{stray:?} is outside {least:e} to {greatest:e}")
        })?;
        matches_law(draws, law)
    })
}

fn counts<D>(law: &D, count: usize) -> Result<(), String>
where
    D: BulkDistribution<u64> + LogDensity<u64> + Cdf<u64> + Quantile<u64>,
{
    let both = both_ways(law, count);
    let support = law.quantile(0.0)..=law.quantile(1.0);
    ensure(both.iter().flatten().all(|k| support.contains(k)), || {
        "a draw is outside".into()
    })?;
    for p in PROBES {
        let (low, high) = (law.quantile(p), law.upper_quantile(p));
        let is_least = law.cdf(low) >= p && (low == 0 || law.cdf(low - 1) < p);
        let is_least_upper = law.survival(high) <= p && (high == 0 || law.survival(high - 1) > p);
        ensure(is_least && is_least_upper, || {
            format!("wrong quantiles {low}, {high} for {p}")
        })?;
        for k in [low, high] {
            let (cdf, mass) = (law.cdf(k), law.log_density(k).exp());
            // One rounding of a parameter moves the CDF this much.
            let rounding = 1e-15 * (k as f64).sqrt();
            let step = cdf - k.checked_sub(1).map_or(0.0, |below| law.cdf(below));
            ensure((mass - step).abs() < 1e-11 + rounding, || {
                format!("the mass at {k} is {mass:e}, but the CDF steps by {step:e}")
            })?;
            for draws in &both {
                let hits = draws.iter().filter(|&&draw| draw <= k).count();
                ensure(is_plausible(hits, count, [cdf; 2]), || {
                    format!("{hits} draws up to {k}, against {cdf}")
                })?;
            }
        }
    }
    // A wide law has as many odd draws as even ones, however large they are.
    if law.quantile(0.75) - law.quantile(0.25) > 1 << 20 && law.log_density(1) < -10.0 {
        for draws in &both {
            let odd = draws.iter().filter(|&&k| k % 2 == 1).count();
            ensure(is_plausible(odd, count, [0.5; 2]), || {
                format!("{odd} draws are odd")
            })?;
        }
    }
    Ok(())
}

/// For a law without a CDF: no NaN, and a finite log density where the draws fall.
fn draws_have_density<D: BulkDistribution<f64> + LogDensity>(
    law: &D,
    count: usize,
) -> Result<(), String> {
    let draws = both_ways(law, count).concat();
    ensure(draws.iter().all(|x| !x.is_nan()), || "a draw is NaN".into())?;
    let stray = draws
        .iter()
        .step_by(count / 8)
        .find(|&&x| x.is_finite() && !law.log_density(x).is_finite());
    ensure(stray.is_none(), || format!("no density at {stray:?}"))
}

fn shapes(sweep: &mut Sweep) {
    for a in SIZES {
        sweep.case(ChiSquared::new(a), floats);
        sweep.case(StudentT::new(a), floats);
        sweep.case(Exp::new(a), floats);
        sweep.case(Pert::new(0.0, 1.0).with_shape(a).with_mode(0.25), floats);
        for b in SIZES {
            sweep.case(Beta::new(a, b), floats);
            sweep.case(FisherF::new(a, b), floats);
            sweep.case(InverseGaussian::new(a, b), floats);
        }
        for scale in SCALES {
            sweep.case(Gamma::new(a, scale), floats);
            sweep.case(LogGamma::new(a, scale.max(0.3)), floats);
            sweep.case(Weibull::new(scale, a), floats);
            sweep.case(Pareto::new(scale, a), floats);
            sweep.case(Frechet::new(0.0, scale, a), floats);
            sweep.case(SkewNormal::new(0.0, scale, -a), draws_have_density);
        }
        for lean in [0.0, -0.5, 1.0 - 1e-15] {
            sweep.case(NormalInverseGaussian::new(a, a * lean), draws_have_density);
        }
    }
    sweep.case(StudentT::new(f64::INFINITY), floats);
    sweep.case(Exp::new(f64::INFINITY), floats);
    sweep.case(Weibull::new(2.0, f64::INFINITY), floats);
    sweep.case(Pareto::new(2.0, f64::INFINITY), floats);
}

fn locations_and_scales(sweep: &mut Sweep) {
    for scale in SIZES.into_iter().chain([0.0]) {
        for location in [0.0, -3.0 * scale, 1e300] {
            sweep.case(Normal::new(location, scale), floats);
            sweep.case(Cauchy::new(location, scale), floats);
            sweep.case(Laplace::new(location, scale), floats);
            sweep.case(Logistic::new(location, scale), floats);
            sweep.case(Gumbel::new(location, scale), floats);
            sweep.case(
                Uniform::new_inclusive(location, location + scale).map_err(Error::from),
                floats,
            );
            for peak in [0.0, 0.3, 1.0] {
                sweep.case(
                    Triangular::new(location, location + scale, location + peak * scale),
                    floats,
                );
            }
        }
        for mu in [-800.0, 0.0, 2.0] {
            sweep.case(LogNormal::new(mu, scale), floats);
        }
    }
    for start in [
        f64::NEG_INFINITY,
        -1e300,
        -40.0,
        -1.9,
        -0.5,
        0.0,
        0.7,
        10.0,
        38.0,
        1e4,
        1e299,
    ] {
        for width in [1e-300, 1e-9, 0.02, 0.99, 2.01, 50.0, f64::INFINITY] {
            let end = if start.is_finite() {
                start + width
            } else {
                width
            };
            sweep.case(TruncatedNormal::new(0.0, 1.0, start, end), floats);
            sweep.case(TruncatedNormal::new(start * 3.0, 3.0, -width, 0.0), floats);
        }
    }
}

fn whole_numbers(sweep: &mut Sweep) {
    let means = [
        0.0,
        0.12,
        3.99,
        4.0,
        9.0,
        199.0,
        201.0,
        1999.0,
        4.1e9,
        1e16,
        Poisson::MAX_LAMBDA,
    ];
    for mean in SIZES.into_iter().chain(means) {
        sweep.case(Poisson::new(mean), counts);
    }
    sweep.case(Ok(StandardGeometric), counts);
    for p in CHANCES {
        sweep.case(Geometric::new(p), counts);
        for n in COUNTS {
            sweep.case(Binomial::new(n, p), counts);
        }
        for r in SIZES {
            sweep.case(NegativeBinomial::new(r, p), counts);
        }
    }
    for s in [
        0.0,
        1e-300,
        0.5,
        1.0 - 1e-12,
        1.0,
        1.0 + 1e-15,
        1.1,
        1.35,
        2.0,
        9.0,
        60.0,
        1e300,
        f64::INFINITY,
    ] {
        sweep.case(Zeta::new(s), counts);
        for n in [1.0, 2.0, 10.5, 500.0, 1e8, 1e12, 1.8e19, 1e300] {
            sweep.case(Zipf::new(n, s), counts);
        }
    }
}

#[test]
fn every_shape_gives_the_right_law() {
    Sweep::run(4000, 1350, shapes);
}

#[test]
fn every_location_and_scale_gives_the_right_law() {
    Sweep::run(4000, 550, locations_and_scales);
}

#[test]
fn every_law_of_counts_is_right() {
    Sweep::run(4000, 380, whole_numbers);
}

#[test]
#[ignore = "a hundred times the draws"]
fn every_law_is_right_in_its_tails() {
    Sweep::run(400_000, 2280, |sweep| {
        shapes(sweep);
        locations_and_scales(sweep);
        whole_numbers(sweep);
    });
}

#[test]
fn the_base_laws_are_right_far_out() {
    Sweep::run(4_000_000, 7, |sweep| {
        sweep.case(Ok(StandardNormal), floats);
        sweep.case(Ok(Exp1), floats);
        sweep.case(Gamma::new(0.3, 1.0), floats);
        sweep.case(Gamma::new(1.1, 1.0), floats);
        sweep.case(Poisson::new(4.5), counts);
        sweep.case(Poisson::new(3000.0), counts);
        sweep.case(Binomial::new(9, 0.5), counts);
    });
}

#[test]
fn the_check_catches_a_slightly_wrong_law() {
    let [draws, _] = both_ways(&Gamma::new(2.52, 1.0).unwrap(), 1_000_000);
    assert!(matches_law(&draws, &Gamma::new(2.5, 1.0).unwrap()).is_err());
    // A ziggurat that forgets its tail differs in one draw in 20,000.
    let [mut draws, _]: [Vec<f64>; 2] = both_ways(&StandardNormal, 4_000_000);
    draws.retain(|z| z.abs() < 4.04);
    assert!(matches_law(&draws, &StandardNormal).is_err());
}

#[test]
fn hypergeometric_draws_match_their_masses() {
    for population in COUNTS {
        let parts = [0, 1, 3, population / 100, population / 3, population / 2];
        let parts = parts
            .map(|part| part.min(population))
            .map(|part| [part, population - part]);
        for &marked in parts.as_flattened() {
            for &taken in parts.as_flattened().iter().step_by(3) {
                let law = Hypergeometric::new(population, marked, taken).unwrap();
                let all = u128::from(population.max(1));
                let product = u128::from(marked) * u128::from(taken);
                let share = |part: u64| part as f64 / all as f64;
                let variance = share(marked)
                    * share(population - marked)
                    * taken as f64
                    * (population - taken) as f64
                    / (all as f64 - 1.0).max(1.0);
                let gap = |k: u64| {
                    (i128::from(k) - (product / all) as i128) as f64
                        - (product % all) as f64 / all as f64
                };
                for draws in both_ways(&law, 1000) {
                    let mean = draws.iter().map(|&k| gap(k)).sum::<f64>() / 1e3;
                    assert!(
                        mean.abs() <= 6.0 * (variance / 1e3).sqrt() + 0.01,
                        "{law:?}"
                    );
                    let mass = law.log_density(draws[0]).exp();
                    let hits = draws[1..].iter().filter(|&&k| k == draws[0]).count();
                    assert!(mass > 0.0 && is_plausible(hits, 999, [mass; 2]), "{law:?}");
                    if variance > 100.0 {
                        let near = draws
                            .iter()
                            .filter(|&&k| gap(k).abs() < variance.sqrt())
                            .count();
                        assert!(is_plausible(near, 1000, [0.65, 0.71]), "{law:?}");
                    }
                }
            }
        }
    }
}
