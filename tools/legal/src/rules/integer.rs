//! The range of an integer operation, such as those that follow a conversion which could go
//! either way. A few values are tried one by one. More need an operation that keeps their order.

use refcl_builtins::eval::{Backend, Evaluator};
use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::{FloatMode, ScalarType, Sign};
use smallvec::SmallVec;

use super::{Samples, combinations, read_integer};
use crate::range::Range;

/// An operand with up to this many values has each of them tried.
const MOST_TRIED: i128 = 4;
const SIGNS: [Sign; 2] = [Sign::Signed, Sign::Unsigned];

#[derive(Debug)]
pub struct IntegerRule {
    op: ScalarOp,
    ty: ScalarType,
    evaluator: Evaluator,
}

impl IntegerRule {
    pub fn new(op: ScalarOp) -> Self {
        let evaluator = Evaluator::new(op, FloatMode::default(), Backend::Host);
        Self { op, ty: op.operand_types()[0], evaluator }
    }

    /// None if the result may be anything.
    pub fn apply(&self, operands: &[Range]) -> Option<Range> {
        let ends_as = |sign| operands.iter().map(move |it| it.integers(self.ty, sign));
        // Most operations are the same modulo the width, whichever way an operand is read.
        let ends = ends_as(Sign::Signed).zip(ends_as(Sign::Unsigned)).map(|(a, b)| a.or(b));
        let ends: SmallVec<[_; 3]> = ends.collect::<Option<_>>()?;
        let bits = |value: i128| self.ty.truncate(value as u64);
        if ends.iter().all(|[low, high]| high - low < MOST_TRIED) {
            return self.hull_of(ends.iter().map(|&[low, high]| (low..=high).map(bits).collect()));
        }
        let at_ends = |sign: Sign| {
            let ends: SmallVec<[_; 3]> = ends_as(sign).collect::<Option<_>>()?;
            self.hull_as(sign, ends.iter().map(|ends| ends.iter().copied().map(bits).collect()))
        };
        let exactly = |ends| Range::of_integers(ends, self.op.result_type());
        let (op, [a, b], [c, d]) = match self.op {
            ScalarOp::Int(op, _) => (op, ends[0], ends[ends.len() - 1]),
            ScalarOp::IntToInt { from, to, .. } if to < from => return exactly(ends[0]),
            ScalarOp::IntToInt { sign, .. } => return at_ends(sign),
            _ => return None,
        };
        match op {
            IntOp::Add => exactly([a + c, b + d]),
            IntOp::Sub => exactly([a - d, b - c]),
            IntOp::Neg => exactly([-b, -a]),
            IntOp::Mul => {
                let products =
                    [a.checked_mul(c)?, a.checked_mul(d)?, b.checked_mul(c)?, b.checked_mul(d)?];
                exactly([products.into_iter().min()?, products.into_iter().max()?])
            }
            IntOp::Shl if c == d => {
                let factor = 1 << c.rem_euclid(self.ty.bits().into());
                exactly([a.checked_mul(factor)?, b.checked_mul(factor)?])
            }
            IntOp::And if c >= 0 => exactly([0, d]),
            IntOp::Eq | IntOp::Ne => {
                let ends = SIGNS
                    .iter()
                    .find_map(|&sign| ends_as(sign).collect::<Option<SmallVec<[_; 2]>>>());
                let are_apart = ends.is_some_and(|it| it[0][1] < it[1][0] || it[1][1] < it[0][0]);
                Some(if are_apart {
                    Range::single((op == IntOp::Ne).into())
                } else {
                    Range::EITHER
                })
            }
            IntOp::Shr(sign) if c == d => at_ends(sign),
            IntOp::Div(sign) if c > 0 => at_ends(sign),
            IntOp::Lt(sign) | IntOp::Le(sign) => at_ends(sign).or(Some(Range::EITHER)),
            IntOp::Min(sign)
            | IntOp::Max(sign)
            | IntOp::AddSat(sign)
            | IntOp::SubSat(sign)
            | IntOp::HalfAdd(sign)
            | IntOp::RoundedHalfAdd(sign) => at_ends(sign),
            _ => None,
        }
    }

    /// Of the two ways to read the results, takes the one in which they lie closer together.
    fn hull_of(&self, samples: impl Iterator<Item = Samples> + Clone) -> Option<Range> {
        let hulls = SIGNS.iter().filter_map(|&sign| self.hull_as(sign, samples.clone()));
        hulls.min_by(|a, b| (a.high - a.low).total_cmp(&(b.high - b.low)))
    }

    fn hull_as(&self, sign: Sign, samples: impl Iterator<Item = Samples>) -> Option<Range> {
        let (samples, ty) = (SmallVec::<[_; 3]>::from_iter(samples), self.op.result_type());
        let results =
            combinations(&samples).map(|bits| read_integer(ty, sign, self.evaluator.call(bits)));
        let ends =
            results.fold([i128::MAX, i128::MIN], |[low, high], it| [low.min(it), high.max(it)]);
        Range::of_integers(ends, ty)
    }
}
