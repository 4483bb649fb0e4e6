//! Laws of one number: their bounds, truncation and censoring.

use super::family::{End, Family, Values};
use super::site::{Rule, Site};
use super::tails::Tail;
use super::{Censoring, Law};
use crate::{Condition, Var};

/// A family with its arguments, at one site.
pub struct Scalar<'m> {
    family: &'static Family,
    args: Vec<Var<'m>>,
    support: [Var<'m>; 2],
    truncation: [Var<'m>; 2],
}

impl<'m> Scalar<'m> {
    pub fn new(site: &Site<'m, '_>, family: &'static Family, law: &Law<'_>) -> Self {
        let args = family.arguments.iter().zip(&law.args);
        let args: Vec<_> = args
            .map(|(&(role, rule), arg)| site.elementwise(role, rule, arg))
            .collect();
        let support = family.support.1.map(|end| match end {
            End::At(value) => site.model.number(value),
            End::Argument(position) => args[position],
        });
        let scalar = Self {
            family,
            args,
            support,
            truncation: law.limits(site),
        };
        let [lower, upper] = scalar.bounds();
        if scalar.is_discrete() {
            scalar
                .truncation
                .into_iter()
                .for_each(|limit| require_whole(site, limit));
        }
        require_room(site, [lower - f64::from(scalar.is_discrete()), upper]);
        scalar
    }

    pub fn is_discrete(&self) -> bool {
        self.family.support.0 == Values::Whole
    }

    /// Whether every element has the same law.
    pub fn is_alike(&self) -> bool {
        self.args
            .iter()
            .chain(&self.truncation)
            .all(|arg| arg.is_uniform())
    }

    /// The ends of the support, after truncation.
    pub fn bounds(&self) -> [Var<'m>; 2] {
        tighter(self.support, self.truncation)
    }

    /// The rule for data, and where fixed arguments show that it is broken.
    pub fn data_rule(&self, data: Var<'m>, censored: Condition<'m>) -> (String, Condition<'m>) {
        let values = self.family.support.0;
        let mut outside = match values {
            Values::Open => (data.equal(self.support[0]) | data.equal(self.support[1])) & !censored,
            Values::Whole => !data.map(f64::fract, |_| 1.0).equal(0.0),
            Values::Closed => Condition(data.zeros()),
        };
        for [lower, upper] in [self.support, self.truncation] {
            let beyond = [data.less(lower), data.greater(upper)]
                .into_iter()
                .filter(|beyond| beyond.0.is_fixed());
            outside = beyond.fold(outside, |outside, beyond| outside | beyond);
        }
        let kind = if self.is_discrete() {
            "a whole number "
        } else {
            ""
        };
        let side = if values == Values::Open {
            "between"
        } else {
            "from"
        };
        let range = match self.bounds().map(Var::as_number) {
            [Some(lower), Some(upper)] => format!(
                " ({side} {lower} {} {upper})",
                if values == Values::Open { "and" } else { "to" }
            ),
            _ => String::new(),
        };
        (
            format!(
                "{kind}in the support of its {} law{range}",
                self.family.name
            ),
            outside,
        )
    }

    /// The log density, for an `x` that may lie beyond the truncation unless it is `inside`.
    pub fn log_density(
        &self,
        site: &Site<'m, '_>,
        law: &Law<'_>,
        x: Var<'m>,
        inside: bool,
    ) -> Var<'m> {
        let mut value = (self.family.log_density)(&self.args, x);
        let [lower, upper] = self.truncation;
        for (censored, ends) in law.censored_rows(site, x) {
            if self.is_discrete() {
                require_whole(site, ends[1]);
            }
            value = censored.select(self.ln_mass(tighter(ends, self.truncation)), value);
        }
        if !law.bounds.is_empty() {
            value -= self.ln_mass(self.truncation);
            if !inside {
                value = (x.less(lower) | x.greater(upper)).select(f64::NEG_INFINITY, value);
            }
        }
        self.family
            .arguments
            .iter()
            .zip(&self.args)
            .fold(value, |value, (role, &arg)| role.1.guard(arg, value))
    }

    /// The log tail at any point.
    fn ln_tail(&self, x: Var<'m>, tail: Tail) -> Var<'m> {
        let [lower, upper] = self.support;
        let below = if self.is_discrete() {
            x.less(lower)
        } else {
            x.less_equal(lower)
        };
        let (none, inside) = (
            f64::NEG_INFINITY,
            (self.family.ln_tail)(&self.args, x, tail),
        );
        below.select(
            tail.pick(none, 0.0),
            x.greater_equal(upper).select(tail.pick(0.0, none), inside),
        )
    }

    /// ln P(lower ≤ X ≤ upper).
    fn ln_mass(&self, [lower, upper]: [Var<'m>; 2]) -> Var<'m> {
        let lower = lower - f64::from(self.is_discrete());
        if upper.as_number() == Some(f64::INFINITY) {
            return self.ln_tail(lower, Tail::Upper);
        }
        let below_upper = self.ln_tail(upper, Tail::Lower);
        if lower.as_number() == Some(f64::NEG_INFINITY) {
            return below_upper;
        }
        // The difference of the two smaller tails keeps the digits.
        let above_lower = self.ln_tail(lower, Tail::Upper);
        let from_below = below_upper.less(above_lower);
        let larger = from_below.select(below_upper, above_lower);
        let smaller = from_below.select(
            self.ln_tail(lower, Tail::Lower),
            self.ln_tail(upper, Tail::Upper),
        );
        larger + (-(smaller - larger).exp_m1()).ln()
    }

    pub fn draw(&self, site: &Site<'m, '_>, ordered: bool) -> Result<Var<'m>, &'static str> {
        let (args, alike) = ([&self.truncation[..], &self.args].concat(), self.is_alike());
        if ordered && !alike && !args.iter().all(|arg| arg.is_fixed()) {
            return Err(
                "is ordered, with laws that differ and depend on parameters, so its prior has no sampler",
            );
        }
        let (family, width) = (self.family, site.shape.grid()[1]);
        Ok(site.random(&args, move |rng, sheet| {
            if ordered {
                return family.draw_ordered(rng, sheet, width, alike);
            }
            for index in 0..sheet.len() {
                sheet.set(index, family.draw_element(rng, sheet, index)?);
            }
            Ok(())
        }))
    }
}

fn require_whole(site: &Site<'_, '_>, limit: Var<'_>) {
    if !limit.is_fixed() {
        site.refuse("is a count, so its bounds must be data");
    }
    limit.require(
        &|| format!("a bound of {}", site.subject()),
        "a whole number or infinite",
        |value| value == value.trunc(),
    );
}

pub fn require_room<'m>(site: &Site<'m, '_>, [lower, upper]: [Var<'m>; 2]) {
    upper.forbid(
        &|| format!("the upper bound of {}", site.subject()),
        "above the lower one",
        upper.less_equal(lower),
    );
}

/// The part that two intervals share.
fn tighter<'m>(a: [Var<'m>; 2], b: [Var<'m>; 2]) -> [Var<'m>; 2] {
    let pick = |a: Var<'m>, b: Var<'m>, open: f64, inner: fn(Var<'m>, Var<'m>) -> Var<'m>| match (
        a.as_number(),
        b.as_number(),
    ) {
        (Some(a), _) if a == open => b,
        (_, Some(b)) if b == open => a,
        _ => inner(a, b),
    };
    [
        pick(a[0], b[0], f64::NEG_INFINITY, Var::max),
        pick(a[1], b[1], f64::INFINITY, Var::min),
    ]
}

impl Law<'_> {
    /// The bounds given to `above`, `below` and `between`.
    pub(super) fn limits<'m>(&self, site: &Site<'m, '_>) -> [Var<'m>; 2] {
        let line = [f64::NEG_INFINITY, f64::INFINITY].map(|end| site.model.number(end));
        self.bounds.iter().fold(line, |limits, [lower, upper]| {
            let lower = site.elementwise("lower bound", Rule::Any, lower);
            tighter(
                limits,
                [lower, site.elementwise("upper bound", Rule::Any, upper)],
            )
        })
    }

    /// For each kind of censoring, its rows and the interval that each is known to lie in.
    pub(super) fn censored_rows<'m>(
        &self,
        site: &Site<'m, '_>,
        x: Var<'m>,
    ) -> Vec<(Condition<'m>, [Var<'m>; 2])> {
        let (mut rows, mut taken) = (Vec::new(), Condition(x.zeros()));
        for (kind, operand) in &self.censoring {
            let given = site.elementwise("censoring", Rule::Any, operand);
            let subject = || format!("the censoring of {}", site.subject());
            if !given.is_fixed() {
                site.refuse("has censoring that depends on parameters, but it must be data");
            }
            let (censored, ends) = match kind {
                Censoring::Left => (given.equal(1.0), [site.model.number(f64::NEG_INFINITY), x]),
                Censoring::Right => (given.equal(1.0), [x, site.model.number(f64::INFINITY)]),
                Censoring::Interval => (given.greater(x), [x, given]),
            };
            match kind {
                Censoring::Interval => {
                    given.forbid(&subject, "at least the observed value", given.less(x))
                }
                _ => given.require(&subject, "true or false", |flag| flag == 0.0 || flag == 1.0),
            }
            given.forbid(&subject, "of one kind in each row", censored & taken);
            taken = taken | censored;
            rows.push((censored, ends));
        }
        rows
    }
}
