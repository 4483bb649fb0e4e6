//! What is known of a node's values, whatever the parameters are.

use super::Function::*;
use super::{Dense, Id, Node, Op};

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    /// Some element is NaN.
    pub undefined: bool,
    /// No element is below 0, so a test for that folds away.
    pub never_negative: bool,
    /// It depends on a simulated draw.
    pub random: bool,
}

impl Facts {
    pub(super) fn of(node: &Node, known: &[Self]) -> Self {
        let any =
            |args: &[Id], fact: fn(Self) -> bool| args.iter().any(|arg| fact(known[arg.index()]));
        let args = match node.op {
            Op::Parameter { .. } => &node.args[..1],
            Op::Map(Select) => &node.args[1..],
            _ => &node.args[..],
        };
        let undefined = match &node.op {
            Op::Number(bits) => f64::from_bits(*bits).is_nan(),
            Op::Data(table) => table.has_nan(),
            Op::Map(Select | Chain | Less | LessEqual | Equal) => false,
            Op::Map(_) | Op::Reduce(_) | Op::Concat => any(args, |facts| facts.undefined),
            _ => false,
        };
        let never_negative = match &node.op {
            Op::Number(bits) => f64::from_bits(*bits) >= 0.0,
            Op::Data(table) => table.is_never_negative(),
            Op::Map(Exp | Share | Square | Sqrt | Abs) => true,
            Op::Map(Add | Mul | Div | Select)
            | Op::Spread
            | Op::Slice { .. }
            | Op::Gather(_)
            | Op::Scatter(_)
            | Op::Concat
            | Op::Dense(Dense::CumulativeSum { .. }) => !any(args, |facts| !facts.never_negative),
            _ => false,
        };
        let random = match node.op {
            Op::Random(_) => true,
            Op::Parameter { .. } => any(args, |facts| facts.random),
            _ => any(&node.args, |facts| facts.random),
        };
        Self {
            undefined,
            never_negative,
            random,
        }
    }
}
