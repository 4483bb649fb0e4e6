//! The laws of categories, and of counts among them.

use mc_classic::distr::{Binomial, Distribution};
use mc_rng::SimdRng;
use mc_simd::{LANES, Real};

use super::continuous::{logistic, uniform};
use super::joint::{Joint, Outcome, independent};
use super::site::Rule::{Count, Finite, NotNegative};
use super::site::Site;
use super::{Kind, Law};
use crate::program::Sheet;
use crate::var::Shape;
use crate::{Operand, Var};

/// How `n` trials fall into categories with chances in proportion to `weights`.
pub fn multinomial<'m>(n: impl Into<Operand<'m>>, weights: impl Into<Operand<'m>>) -> Law<'m> {
    static JOINT: Joint = Joint {
        outcome: Outcome::Counts,
        arguments: &[("n", Count), ("weights", NotNegative)],
        shape: |shapes| match (shapes[0], shapes[1]) {
            (Shape::Vector(rows), Shape::Vector(columns)) => Shape::Matrix(rows, columns),
            (_, weights) => weights,
        },
        log_density: |site, args, counts| {
            let weights = site.spread("weights", args[1]);
            let ln_chances = weights.ln() - weights.row_sums().ln().as_column();
            (ln_chances.ln_power(counts) - (counts + 1.0).ln_gamma()).row_sums()
                + (args[0] + 1.0).ln_gamma()
        },
        draw: |site, args| {
            let columns = site.shape.grid()[1];
            site.random(
                &[
                    site.spread("n", args[0].as_column()),
                    site.spread("weights", args[1]),
                ],
                move |rng, sheet| draw_multinomial(rng, sheet, columns),
            )
        },
    };
    Law::new(Kind::Joint(&JOINT), [n.into(), weights.into()])
}

/// Each count is binomial, given the trials and the weight that are left.
fn draw_multinomial(rng: &mut SimdRng, sheet: Sheet<'_>, columns: usize) -> Result<(), String> {
    let mut weights_left = vec![[0.0; LANES]; columns + 1];
    for first in (0..sheet.len()).step_by(columns) {
        for column in (0..columns).rev() {
            let (weights, later) = (sheet.arg(1, first + column), weights_left[column + 1]);
            weights_left[column] = std::array::from_fn(|lane| later[lane] + weights[lane]);
        }
        let mut trials = sheet.arg(0, first).map(|trials| trials as u64);
        for (index, left) in (first..first + columns).zip(&weights_left) {
            let (weights, mut counts) = (sheet.arg(1, index), [0.0; LANES]);
            for lane in 0..sheet.lanes {
                let chance = if trials[lane] == 0 {
                    0.0
                } else {
                    weights[lane] / left[lane]
                };
                let law = Binomial::new(trials[lane], chance)
                    .map_err(|_| format!("a multinomial law with a chance of {chance}"))?;
                let count: u64 = law.sample(rng);
                (counts[lane], trials[lane]) = (count as f64, trials[lane] - count);
            }
            sheet.set(index, counts);
        }
    }
    Ok(())
}

/// A category, counted from 0, with chances in proportion to `weights`: one vector for all
/// observations, or a matrix with a row for each.
pub fn categorical<'m>(weights: impl Into<Operand<'m>>) -> Law<'m> {
    static JOINT: Joint = Joint {
        arguments: &[("weights", NotNegative)],
        log_density: |site, args, k| (CATEGORICAL.log_density)(site, &[args[0].ln()], k),
        draw: |site, args| (CATEGORICAL.draw)(site, &[args[0].ln()]),
        ..CATEGORICAL
    };
    Law::new(Kind::Joint(&JOINT), [weights.into()])
}

/// [`categorical`] with weights exp(`ln_weights`), accurate for any of them.
pub fn categorical_logit<'m>(ln_weights: impl Into<Operand<'m>>) -> Law<'m> {
    Law::new(Kind::Joint(&CATEGORICAL), [ln_weights.into()])
}

const CATEGORICAL: Joint = Joint {
    outcome: Outcome::Category,
    arguments: &[("ln_weights", Finite)],
    shape: |shapes| shapes[0].without_last(),
    log_density: |site, args, k| {
        let [rows, count] = args[0].shape.grid();
        let totals = site.spread("weights", args[0].log_sum_exp());
        let places = (0..)
            .zip(categories(site, k, count))
            .map(|(row, k)| row % rows.max(1) * count + k);
        let flat = Var {
            shape: Shape::vector(args[0].len()),
            ..args[0]
        };
        Var {
            shape: k.shape,
            ..flat.take(&places.collect::<Vec<_>>())
        } - totals
    },
    draw: |site, args| {
        count_below(
            site,
            args[0].softmax().cumulative_sum(),
            &uniform(0.0, 1.0),
            args[0].shape.grid()[1].saturating_sub(1),
        )
    },
};

/// One of the categories 0, 1, …, K: the number of the K increasing `cutpoints` that lie below
/// `location` plus standard logistic noise.
pub fn ordered_logistic<'m>(
    location: impl Into<Operand<'m>>,
    cutpoints: impl Into<Operand<'m>>,
) -> Law<'m> {
    static JOINT: Joint = Joint {
        outcome: Outcome::Category,
        arguments: &[("location", Finite), ("cutpoints", Finite)],
        shape: |shapes| shapes[0],
        log_density: |site, args, k| {
            let (location, cutpoints, model) =
                (site.spread("location", args[0]), args[1], site.model);
            let lower = model.concat([model.number(f64::NEG_INFINITY), cutpoints]);
            let upper = model.concat([cutpoints, model.number(f64::INFINITY)]);
            upper.forbid(
                &|| format!("the cutpoints of {}", site.subject()),
                "increasing",
                upper.less_equal(lower),
            );
            let k = categories(site, k, lower.len());
            let each = |values: Var<'_>| Var {
                shape: site.shape,
                id: values.take(&k).id,
                ..location
            };
            // σ(b) − σ(a) = σ(b) σ(−a) (1 − e^(a − b)), with no cancellation.
            each((-(lower - upper).exp_m1()).ln())
                - (location - each(upper)).softplus()
                - (each(lower) - location).softplus()
        },
        draw: |site, args| {
            count_below(
                site,
                site.model.concat([args[1]]),
                &logistic(args[0], 1.0),
                args[1].len(),
            )
        },
    };
    Law::new(Kind::Joint(&JOINT), [location.into(), cutpoints.into()])
}

/// The observed categories, which must be data.
fn categories(site: &Site<'_, '_>, k: Var<'_>, count: usize) -> Vec<usize> {
    let rule = format!("a category, counted from 0 and below {count}");
    k.require(&|| site.subject(), &rule, |k| {
        k.fract() == 0.0 && (0.0..count as f64).contains(&k)
    });
    let values = k.values().unwrap_or_else(|| {
        site.refuse("is a category, so it must be data");
        Vec::new()
    });
    values
        .into_iter()
        .map(|k| k.min(count as f64) as usize)
        .collect()
}

/// For each element, how many of its row's increasing `thresholds` lie below a draw of `law`, up to `most`.
fn count_below<'m>(
    site: &Site<'m, '_>,
    thresholds: Var<'m>,
    law: &Law<'_>,
    most: usize,
) -> Var<'m> {
    let [rows, columns] = thresholds.shape.grid();
    let args = [independent(site, site.shape, law), thresholds];
    site.random(&args, move |_, sheet| {
        let columns_in_use = Vec::from_iter(0..most);
        for index in 0..sheet.len() {
            let first = index % rows.max(1) * columns;
            let (drawn, mut counts) = (sheet.arg(0, index), [0.0; LANES]);
            for lane in 0..sheet.lanes {
                let threshold = |column: usize| sheet.arg(1, first + column)[lane];
                // The rows are checked on their first use.
                if index < rows
                    && !(0..most)
                        .all(|column| threshold(column.saturating_sub(1)) <= threshold(column))
                {
                    return Err(
                        "a law of categories with weights that are NaN or cutpoints out of order"
                            .into(),
                    );
                }
                counts[lane] = columns_in_use
                    .partition_point(|&column| threshold(column) <= drawn[lane])
                    as f64;
            }
            sheet.set(index, counts);
        }
        Ok(())
    })
}
