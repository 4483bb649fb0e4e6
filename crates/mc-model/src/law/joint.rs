//! The laws of vectors and matrices.

use std::f64::consts::PI;

use mc_simd::{Real, ln};

use super::continuous::{beta, gamma_scale, normal, uniform};
use super::site::Rule::{self, Count, Finite, Positive};
use super::site::Site;
use super::{Kind, Law};
use crate::var::Shape;
use crate::{Operand, Var};

/// What one observation is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Vector,
    Simplex,
    CorrelationFactor,
    Counts,
    Category,
}

#[derive(Debug)]
pub struct Joint {
    pub outcome: Outcome,
    pub arguments: &'static [(&'static str, Rule)],
    /// The shape that arguments of these shapes imply.
    pub shape: fn(&[Shape]) -> Shape,
    pub log_density: for<'m> fn(&Site<'m, '_>, &[Var<'m>], Var<'m>) -> Var<'m>,
    pub draw: for<'m> fn(&Site<'m, '_>, &[Var<'m>]) -> Var<'m>,
}

impl Joint {
    /// The outcome, after checking that the variable's shape suits it.
    pub fn outcome_at(&self, site: &Site<'_, '_>) -> Outcome {
        let ([rows, columns], rank) = (site.shape.grid(), site.shape.sides().len());
        let (fits, needs) = match self.outcome {
            Outcome::Category => (rank < 2, "a scalar or a vector"),
            Outcome::CorrelationFactor => {
                (rank == 2 && rows == columns && rows > 0, "a square matrix")
            }
            _ => (rank > 0 && columns > 0, "a vector, or a matrix of them"),
        };
        if site.part_of.is_some() {
            site.refuse("has gaps, so it needs a law of numbers");
        } else if !fits {
            Var::mismatch(
                &format!("the law of {}", site.subject()),
                needs,
                &[site.blank()],
            );
        }
        self.outcome
    }

    fn arguments<'m>(&self, site: &Site<'m, '_>, operands: &[Operand<'_>]) -> Vec<Var<'m>> {
        self.outcome_at(site);
        self.arguments
            .iter()
            .zip(operands)
            .map(|(&(role, rule), operand)| site.argument(role, rule, operand))
            .collect()
    }

    pub fn check_data<'m>(&self, site: &Site<'m, '_>, operands: &[Operand<'_>], data: Var<'m>) {
        let (subject, totals) = (
            || site.subject(),
            || format!("the sum of {}", site.subject()),
        );
        match self.outcome_at(site) {
            Outcome::Simplex => {
                Positive.check(data, &subject);
                data.row_sums()
                    .require(&totals, "1 within 1e-8", |sum| (sum - 1.0).abs() <= 1e-8);
            }
            Outcome::Counts => {
                Count.check(data, &subject);
                let sums = data.row_sums();
                sums.forbid(
                    &totals,
                    "its number of trials",
                    !sums.equal(self.arguments(site, operands)[0]),
                );
            }
            Outcome::CorrelationFactor => {
                _ = site.refuse("is data, but `lkj_cholesky` is only a prior")
            }
            Outcome::Vector | Outcome::Category => {}
        }
    }

    pub fn log_density<'m>(
        &self,
        site: &Site<'m, '_>,
        operands: &[Operand<'_>],
        x: Var<'m>,
    ) -> Var<'m> {
        let args = self.arguments(site, operands);
        if site.model.has_failed() {
            return x;
        }
        let guards = self
            .arguments
            .iter()
            .zip(&args)
            .map(|(role, &arg)| role.1.guard(arg, arg.zeros()).sum());
        guards.fold((self.log_density)(site, &args, x), |value, guard| {
            value + guard
        })
    }

    pub fn draw<'m>(&self, site: &Site<'m, '_>, operands: &[Operand<'_>]) -> Var<'m> {
        let args = self.arguments(site, operands);
        if site.model.has_failed() {
            site.blank()
        } else {
            (self.draw)(site, &args)
        }
    }
}

/// Independent draws of a law of numbers.
pub fn independent<'m>(site: &Site<'m, '_>, shape: Shape, law: &Law<'_>) -> Var<'m> {
    law.draw(&Site {
        shape,
        ..site.clone()
    })
    .unwrap_or_else(|reason| site.refuse(reason))
}

/// A simplex: positive numbers that sum to 1, with means in proportion to `alpha`.
pub fn dirichlet<'m>(alpha: impl Into<Operand<'m>>) -> Law<'m> {
    static JOINT: Joint = Joint {
        outcome: Outcome::Simplex,
        arguments: &[("alpha", Positive)],
        shape: |shapes| shapes[0],
        log_density: |site, args, x| {
            let alpha = site.spread("alpha", args[0]);
            (x.ln().ln_power(alpha - 1.0) - alpha.ln_gamma()).row_sums()
                + alpha.row_sums().ln_gamma()
        },
        draw: |site, args| {
            // On the log scale, since a gamma variate of small shape underflows.
            let (alpha, draw) = (site.spread("alpha", args[0]), |law| {
                independent(site, site.shape, &law).ln()
            });
            (draw(gamma_scale(alpha + 1.0, 1.0)) + draw(uniform(0.0, 1.0)) / alpha).softmax()
        },
    };
    Law::new(Kind::Joint(&JOINT), [alpha.into()])
}

/// The Cholesky factor L of a correlation matrix whose density is in proportion to
/// det(LLᵀ)^(`eta` − 1). It is a prior for [`sample_matrix`](crate::Model::sample_matrix).
pub fn lkj_cholesky<'m>(eta: impl Into<Operand<'m>>) -> Law<'m> {
    /// The rows are independent. Left of the diagonal, row i is a point w of the unit ball in i
    /// dimensions, with density in proportion to (1 − |w|²)^(b − 1). These are i/2 and b.
    fn rows<'m>(site: &Site<'m, '_>, eta: Var<'m>) -> (Var<'m>, Var<'m>) {
        let order = site.shape.grid()[0];
        let eta = Site {
            shape: Shape::Scalar,
            ..site.clone()
        }
        .spread("eta", eta);
        let half = eta.adopt((1..order).map(|row| row as f64 / 2.0).collect::<Vec<_>>());
        (half, eta + ((order - 1) as f64 / 2.0 - half))
    }
    static JOINT: Joint = Joint {
        outcome: Outcome::CorrelationFactor,
        arguments: &[("eta", Positive)],
        shape: |_| Shape::Scalar,
        log_density: |site, args, factor| {
            let (half, b) = rows(site, args[0]);
            let normaliser = half * ln(PI) + b.ln_gamma() - (b + half).ln_gamma();
            ((b - 1.0) * 2.0 * factor.diagonal().slice(1..).ln() - normaliser).sum()
        },
        draw: |site, args| {
            let ((half, b), model, order) = (rows(site, args[0]), site.model, site.shape.grid()[0]);
            let squares = model
                .concat([
                    model.number(1.0),
                    independent(site, b.shape, &beta(b, half)),
                ])
                .as_column();
            let below = 1.0 - model.identity(order).cumulative_sum();
            let directions = independent(site, below.shape, &normal(0.0, 1.0)) * below;
            let lengths = directions
                .square()
                .row_sums()
                .as_column()
                .max(f64::MIN_POSITIVE);
            let factor = directions * ((1.0 - squares) / lengths).sqrt()
                + model.identity(order) * squares.sqrt();
            Var {
                shape: site.shape,
                ..factor
            }
        },
    };
    Law::new(Kind::Joint(&JOINT), [eta.into()])
}

/// The multivariate normal law, from its covariance matrix.
pub fn multi_normal<'m>(
    mean: impl Into<Operand<'m>>,
    covariance: impl Into<Operand<'m>>,
) -> Law<'m> {
    fn with_factor<'m>(site: &Site<'m, '_>, args: &[Var<'m>]) -> [Var<'m>; 2] {
        let covariance = Var {
            origin: site.origin.derived(),
            ..args[1]
        };
        let scales = covariance.diagonal().abs().sqrt();
        let uneven = (covariance - covariance.transpose())
            .abs()
            .greater(scales * scales.as_column() * 1e-8);
        covariance.forbid(
            &|| format!("the covariance of {}", site.subject()),
            "symmetric",
            uneven,
        );
        [args[0], covariance.cholesky()]
    }
    static JOINT: Joint = Joint {
        arguments: &[("mean", Finite), ("covariance", Finite)],
        log_density: |site, args, x| (MULTI_NORMAL.log_density)(site, &with_factor(site, args), x),
        draw: |site, args| (MULTI_NORMAL.draw)(site, &with_factor(site, args)),
        ..MULTI_NORMAL
    };
    Law::new(Kind::Joint(&JOINT), [mean.into(), covariance.into()])
}

/// The multivariate normal law with covariance LLᵀ, for a lower triangular `factor` L.
pub fn multi_normal_cholesky<'m>(
    mean: impl Into<Operand<'m>>,
    factor: impl Into<Operand<'m>>,
) -> Law<'m> {
    Law::new(Kind::Joint(&MULTI_NORMAL), [mean.into(), factor.into()])
}

const MULTI_NORMAL: Joint = Joint {
    outcome: Outcome::Vector,
    arguments: &[("mean", Finite), ("factor", Finite)],
    shape: |shapes| {
        shapes[0]
            .broadcast(shapes[1].without_last())
            .unwrap_or(shapes[0])
    },
    log_density: |site, args, x| {
        let (residuals, factor, [rows, columns]) =
            (x - site.spread("mean", args[0]), args[1], x.shape.grid());
        let subject = || format!("the factor of {}", site.subject());
        factor
            .diagonal()
            .require(&subject, "positive on its diagonal", |value| value > 0.0);
        factor.forbid(
            &subject,
            "0 above its diagonal",
            !factor.equal(factor.lower_triangle()),
        );
        let standard = factor
            .solve_lower(residuals.reshape(rows, columns).transpose())
            .transpose();
        normal(0.0, 1.0)
            .log_density(
                site,
                Var {
                    shape: x.shape,
                    ..standard
                },
            )
            .row_sums()
            - factor.diagonal().ln().sum()
    },
    draw: |site, args| {
        let noise = independent(site, site.shape, &normal(0.0, 1.0));
        site.spread("mean", args[0]) + noise.matmul(args[1].lower_triangle().transpose())
    },
};
