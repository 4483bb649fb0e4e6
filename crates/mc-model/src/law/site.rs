//! The statement that a law is being applied in.

use std::sync::Arc;

use mc_classic::Failure;
use mc_rng::SimdRng;

use crate::graph::{Op, Shared};
use crate::program::Sheet;
use crate::var::{Origin, Shape};
use crate::{Error, Model, Operand, Var};

/// What a law's argument must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Finite,
    Positive,
    NotNegative,
    Probability,
    Count,
    /// Infinite or not.
    Any,
}

impl Rule {
    fn text(self) -> &'static str {
        match self {
            Self::Finite => "finite",
            Self::Positive => "finite and positive",
            Self::NotNegative => "finite and not negative",
            Self::Probability => "from 0 to 1",
            Self::Count => "a whole number that is not negative",
            Self::Any => "a number",
        }
    }

    fn allows(self, value: f64) -> bool {
        match self {
            Self::Any => !value.is_nan(),
            _ if !value.is_finite() => false,
            Self::Finite => true,
            Self::Positive => value > 0.0,
            Self::NotNegative => value >= 0.0,
            Self::Probability => (0.0..=1.0).contains(&value),
            Self::Count => value >= 0.0 && value.fract() == 0.0,
        }
    }

    /// Records an error if `var` is fixed and breaks the rule.
    pub fn check(self, var: Var<'_>, subject: &dyn Fn() -> String) {
        var.require(subject, self.text(), |value| self.allows(value));
    }

    /// `log_density`, or NaN where an argument that depends on parameters is out of range.
    pub fn guard<'m>(self, argument: Var<'m>, log_density: Var<'m>) -> Var<'m> {
        let broken = match self {
            _ if argument.is_fixed() => return log_density,
            Self::Finite | Self::Any => return log_density,
            Self::Probability => argument.less(0.0) | argument.greater(1.0),
            Self::Positive | Self::NotNegative | Self::Count => argument.less(0.0),
        };
        broken.select(argument.model.number(f64::NAN), log_density)
    }
}

#[derive(Clone)]
pub struct Site<'m, 'n> {
    pub model: &'m Model,
    pub name: &'n str,
    pub origin: Origin,
    /// The shape of the variable that has the law.
    pub shape: Shape,
    /// The shape that the law's arguments have, and the elements of it that the variable is.
    pub part_of: Option<(Shape, Vec<usize>)>,
}

impl<'m> Site<'m, '_> {
    pub fn subject(&self) -> String {
        format!("`{}`", self.name)
    }

    pub fn refuse(&self, reason: &'static str) -> Var<'m> {
        self.model.fail(Error::Unsupported {
            variable: self.subject(),
            reason,
        })
    }

    /// Zeros with the variable's name and shape.
    pub fn blank(&self) -> Var<'m> {
        Var {
            origin: self.origin,
            shape: self.shape,
            ..self.model.number(0.0)
        }
    }

    /// A law's argument, checked if it is fixed.
    pub fn argument(&self, role: &str, rule: Rule, operand: &Operand<'_>) -> Var<'m> {
        let subject = || format!("the {role} of {}", self.subject());
        let var = self.model.adopt(operand.clone(), &subject);
        rule.check(var, &subject);
        if rule == Rule::Count && !var.is_fixed() {
            self.refuse("has a number of trials that depends on parameters, but it must be data");
        }
        var
    }

    /// The same, for each element of the variable.
    pub fn elementwise(&self, role: &str, rule: Rule, operand: &Operand<'_>) -> Var<'m> {
        self.spread(role, self.argument(role, rule, operand))
    }

    /// `var` for each element of the variable.
    pub fn spread(&self, role: &str, var: Var<'m>) -> Var<'m> {
        let shape = self.part_of.as_ref().map_or(self.shape, |whole| whole.0);
        let Some(stretched) = var.stretched(shape) else {
            let operation = format!("the {role} of {}", self.subject());
            return Var::mismatch(
                &operation,
                "to broadcast to the variable's shape",
                &[
                    var,
                    Var {
                        shape,
                        ..self.blank()
                    },
                ],
            );
        };
        self.part_of
            .as_ref()
            .map_or(stretched, |(_, rows)| stretched.take(rows))
    }

    /// A simulated value of the variable. If `fill` fails, it describes the law that it could not
    /// draw from.
    pub fn random(
        &self,
        args: &[Var<'m>],
        fill: impl Fn(&mut SimdRng, Sheet<'_>) -> Result<(), String> + Send + Sync + 'static,
    ) -> Var<'m> {
        let variable = self.subject();
        let draw = move |rng: &mut SimdRng, sheet: Sheet<'_>| {
            fill(rng, sheet).map_err(|law| {
                Failure::fatal(Error::Draw {
                    variable: variable.clone(),
                    law,
                })
            })
        };
        let args: Vec<_> = args.iter().map(|arg| arg.id).collect();
        Var::derive(&[self.blank()], self.shape, |graph| {
            graph.insert(Op::Random(Shared(Arc::new(draw))), &args, self.shape.len())
        })
    }
}
