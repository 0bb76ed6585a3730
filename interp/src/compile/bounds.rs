//! Interval arithmetic, to learn which 64-bit values fit in 32 bits.
//!
//! An operation that might wrap gives the whole range of its type, so bounds are never too tight.

use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::{ScalarType, Sign};

/// The least and the greatest value of an integer, read as signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub low: i64,
    pub high: i64,
}

impl Bounds {
    pub fn exactly(value: i64) -> Self {
        Self { low: value, high: value }
    }

    pub fn up_to(high: i64) -> Self {
        Self { low: 0, high }
    }

    pub fn of_type(ty: ScalarType) -> Self {
        let high = i64::MAX >> (64 - ty.bits());
        Self { low: !high, high }
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn fits(self, ty: ScalarType) -> bool {
        self.union(Self::of_type(ty)) == Self::of_type(ty)
    }

    pub fn is_natural(self) -> bool {
        self.low >= 0
    }

    pub fn of_result(op: ScalarOp, args: &[Self]) -> Self {
        let ty = op.result_type();
        let exact = match (op, args) {
            (ScalarOp::IntToInt { from, sign, to }, &[a]) => {
                let reads_as_signed =
                    sign == Sign::Signed || a.is_natural() || to.bits() < from.bits();
                Some(if reads_as_signed { a } else { Self::up_to(from.truncate(u64::MAX) as i64) })
            }
            (ScalarOp::Int(op, _), &[a, b]) if ty != ScalarType::Bool => a.combine(op, b, ty),
            _ => None,
        };
        exact.filter(|bounds| bounds.fits(ty)).unwrap_or(Self::of_type(ty))
    }

    /// None if the result is unknown or may wrap.
    fn combine(self, op: IntOp, other: Self, ty: ScalarType) -> Option<Self> {
        let corners = |apply: &dyn Fn(i64, i64) -> Option<i64>| {
            let mut bounds = Self::exactly(apply(self.low, other.low)?);
            for (a, b) in [(self.low, other.high), (self.high, other.low), (self.high, other.high)]
            {
                bounds = bounds.union(Self::exactly(apply(a, b)?));
            }
            Some(bounds)
        };
        let natural = self.is_natural() && other.is_natural();
        let is_shift = other.is_natural() && other.high < i64::from(ty.bits()) - 1;
        match op {
            IntOp::Add => corners(&i64::checked_add),
            IntOp::Sub => corners(&i64::checked_sub),
            IntOp::Mul => corners(&i64::checked_mul),
            IntOp::Shl if is_shift => corners(&|a, count| a.checked_mul(1 << count)),
            IntOp::Shr(sign) if is_shift && (natural || sign == Sign::Signed) => {
                corners(&|a, count| Some(a >> count))
            }
            IntOp::Shr(Sign::Unsigned) if is_shift && other.low > 0 => {
                Some(Self::up_to((ty.truncate(u64::MAX) >> other.low) as i64))
            }
            IntOp::Min(sign) if natural || sign == Sign::Signed => corners(&|a, b| Some(a.min(b))),
            IntOp::Max(sign) if natural || sign == Sign::Signed => corners(&|a, b| Some(a.max(b))),
            IntOp::And | IntOp::Min(Sign::Unsigned) => {
                let limits = [self, other].into_iter().filter(|each| each.is_natural());
                limits.map(|each| each.high).min().map(Self::up_to)
            }
            IntOp::Or | IntOp::Xor if natural => {
                Some(Self::up_to((u64::MAX >> (self.high | other.high | 1).leading_zeros()) as i64))
            }
            IntOp::Div(_) if natural && other.low > 0 => corners(&i64::checked_div),
            IntOp::Rem(sign) if other.low > 0 && (natural || sign == Sign::Unsigned) => {
                Some(Self::up_to(other.high - 1))
            }
            IntOp::Rem(_) if natural => Some(Self::up_to(self.high)),
            _ => None,
        }
    }
}
