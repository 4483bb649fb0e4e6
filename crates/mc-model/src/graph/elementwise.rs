//! Building elementwise nodes: folding and local simplification.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Function::{self, *};
use super::{Fixed, Graph, Id, Op, ScalarFunction, Table, Visitor};

/// Applies a formula to constant arguments.
struct Fold<'a>([Fixed<'a>; 3], usize);

impl Visitor<f64> for Fold<'_> {
    type Output = Table;

    fn visit(self, formula: impl Fn(f64, f64, f64) -> f64) -> Table {
        let Self([a, b, c], len) = self;
        (0..len)
            .map(|index| formula(a.at(index), b.at(index), c.at(index)))
            .collect()
    }
}

impl Graph {
    pub fn map(&mut self, function: Function, args: &[Id]) -> Id {
        let mut args = SmallVec::<[Id; 4]>::from(args);
        if matches!(function, Add | Mul | Chain | Equal) {
            // One order, for reuse; it puts scalars, and then constants, on the right.
            args.sort_by_key(|&arg| (self[arg].len == 1, self.is_fixed(arg), arg));
        }
        if let Some(simpler) = self.identity(function, &args) {
            return simpler;
        }
        if let Some(fold) = self.fold(&args) {
            let table = function.accept(fold);
            return self.data(table);
        }
        self.rewrite(function, &args)
            .unwrap_or_else(|| self.insert(Op::Map(function), &args, self.longest(&args)))
    }

    pub fn call(
        &mut self,
        value: &ScalarFunction,
        slopes: &Arc<Vec<ScalarFunction>>,
        args: &[Id],
    ) -> Id {
        if let Some(fold) = self.fold(args) {
            let table = fold.visit(|a, b, c| value.0([a, b, c]));
            return self.data(table);
        }
        let op = Op::Call {
            value: value.clone(),
            slopes: Arc::clone(slopes),
        };
        self.insert(op, args, self.longest(args))
    }

    pub fn add(&mut self, a: Id, b: Id) -> Id {
        self.map(Add, &[a, b])
    }

    pub fn mul(&mut self, a: Id, b: Id) -> Id {
        self.map(Mul, &[a, b])
    }

    pub fn chain(&mut self, a: Id, b: Id) -> Id {
        self.map(Chain, &[a, b])
    }

    pub fn scale(&mut self, a: Id, factor: f64) -> Id {
        let factor = self.number(factor);
        self.mul(a, factor)
    }

    pub fn reciprocal(&mut self, a: Id) -> Id {
        self.map(Div, &[Id::ONE, a])
    }

    pub fn complement(&mut self, a: Id) -> Id {
        self.map(Sub, &[Id::ONE, a])
    }

    fn longest(&self, args: &[Id]) -> usize {
        args.iter().map(|&arg| self[arg].len).max().unwrap_or(1)
    }

    fn fold(&self, args: &[Id]) -> Option<Fold<'_>> {
        let mut values = [Fixed::Same(0.0); 3];
        for (value, &arg) in values.iter_mut().zip(args) {
            *value = self.fixed(arg)?;
        }
        Some(Fold(values, self.longest(args)))
    }

    /// The arguments of a node that applies `function`.
    fn applies<const N: usize>(&self, id: Id, function: Function) -> Option<[Id; N]> {
        let node = &self[id];
        node.args[..]
            .try_into()
            .ok()
            .filter(|_| node.function() == Some(function))
    }

    /// A node that already equals the result.
    fn identity(&self, function: Function, args: &[Id]) -> Option<Id> {
        Some(match (function, args) {
            (Add | Sub, &[a, Id::ZERO]) | (Add, &[Id::ZERO, a]) => a,
            (Mul | Div | Chain, &[a, Id::ONE]) | (Mul | Chain, &[Id::ONE, a]) => a,
            (Chain, &[_, Id::ZERO]) => Id::ZERO,
            (Select, &[Id::ONE, a, _] | &[Id::ZERO, _, a]) => a,
            (Select, &[_, a, b]) if a == b => a,
            (Neg, &[a]) => self.applies::<1>(a, Neg)?[0],
            (Ln, &[a]) => self.applies::<1>(a, Exp)?[0],
            (Less, &[a, Id::ZERO]) if self.facts(a).never_negative => Id::ZERO,
            (Less, &[Id::ONE, a]) if self[a].function() == Some(Share) => Id::ZERO,
            _ => return None,
        })
    }

    /// A cheaper or more accurate form of the result.
    fn rewrite(&mut self, function: Function, args: &[Id]) -> Option<Id> {
        Some(match (function, args) {
            (Add | Sub, &[a, b]) => return self.rewrite_sum(function, a, b),
            (Mul, &[a, b]) => return self.rewrite_product(a, b),
            (Chain, &[a, b]) if self.as_number(b).is_some_and(f64::is_finite) => self.mul(a, b),
            (Div, &[a, b]) if a != Id::ONE && (self.is_fixed(b) || self[b].len < self[a].len) => {
                let reciprocal = self.reciprocal(b);
                self.mul(a, reciprocal)
            }
            (Ln, &[a]) => return self.rewrite_ln(a),
            (Ln1p, &[negated]) => {
                let [p] = self.applies(negated, Neg)?;
                self.ln_complement(p)?
            }
            _ => return None,
        })
    }

    fn rewrite_sum(&mut self, function: Function, a: Id, b: Id) -> Option<Id> {
        if let Some([b]) = self.applies(b, Neg) {
            return Some(self.map(if function == Add { Sub } else { Add }, &[a, b]));
        }
        if function == Sub {
            return (a == Id::ZERO).then(|| self.map(Neg, &[b]));
        }
        let [a] = self.applies(a, Neg)?;
        Some(self.map(Sub, &[b, a]))
    }

    fn rewrite_ln(&mut self, a: Id) -> Option<Id> {
        if let Some([square]) = self.applies(a, Sqrt) {
            let ln = self.map(Ln, &[square]);
            return Some(self.scale(ln, 0.5));
        }
        // The logarithms of p and 1 − p stay accurate where a logistic p rounds to 0 or 1.
        if let Some([a, b, decay]) = self.applies(a, Share) {
            return Some(self.ln_share(a, b, decay));
        }
        match self.applies(a, Sub)? {
            [Id::ONE, p] => self.ln_complement(p),
            _ => None,
        }
    }

    fn rewrite_product(&mut self, a: Id, b: Id) -> Option<Id> {
        if a == b {
            return Some(self.map(Square, &[a]));
        }
        if self.as_number(b) == Some(-1.0) {
            return Some(self.map(Neg, &[a]));
        }
        // (c·x)·x, as people write a square.
        for (scaled, x) in [(a, b), (b, a)] {
            if let Some([inner, factor]) = self.applies(scaled, Mul)
                && inner == x
                && self[factor].len == 1
            {
                let square = self.map(Square, &[x]);
                return Some(self.mul(square, factor));
            }
        }
        None
    }

    /// ln(1 − p), where p is a logistic or a normal probability.
    fn ln_complement(&mut self, p: Id) -> Option<Id> {
        if let Some([a, b, decay]) = self.applies(p, Share) {
            return Some(self.ln_share(b, a, decay));
        }
        let [ln_p] = self.applies(p, Exp)?;
        let [x] = self.applies(ln_p, NormalLnCdf)?;
        let mirrored = self.map(Neg, &[x]);
        Some(self.map(NormalLnCdf, &[mirrored]))
    }

    fn ln_share(&mut self, a: Id, b: Id, decay: Id) -> Id {
        let gap = self.map(Sub, &[b, a]);
        let softplus = self.map(LogAddExp, &[gap, Id::ZERO, decay]);
        self.map(Neg, &[softplus])
    }
}
