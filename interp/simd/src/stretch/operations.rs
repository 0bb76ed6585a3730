//! What the links of a stretch compute. Tests hold each equal to its definition.

use refcl_builtins::op::ScalarOp::{self, Float, Int};
use refcl_builtins::op::{FloatOp, IntOp};
use refcl_builtins::types::Sign::{Signed, Unsigned};

/// Calls a macro with the name of every operation and what it gives, in the methods of a vector. `r` is the
/// running value, `a` the first other operand and `b` the last. `count` is `b` as the count of a shift,
/// and `back` is the count that completes a rotation.
macro_rules! with_operations {
    ($then:ident) => {
        $then! {
            V r a b count back sign;
            Load = b,
            Store = r,
            StoreAndEnd = r,
            Canonical = r.replace_nans(V::repeat(V::QUIET_NAN)),

            Not = r.xor(V::repeat(u64::MAX)),
            Neg = V::repeat(0).sub(r),
            Add = r.add(b),
            Sub = r.sub(b),
            SubFrom = b.sub(r),
            Mul = r.mul(b),
            Square = r.mul(r),
            And = r.and(b),
            Or = r.or(b),
            Xor = r.xor(b),
            Shl = r.shl(count),
            Shr = r.shr(count),
            ShrSigned = r.sar(count),
            Rotate = r.shl(count).or(r.shr(back)),
            Min = r.min(b),
            Max = r.max(b),
            AddProduct = r.add(a.mul(b)),
            AddShl = r.add(a.shl(count)),
            AddRotated = r.add(a.shl(count).or(a.shr(back))),
            OrShl = r.or(a.shl(count)),
            OrAnd = r.or(a.and(b)),
            XorAnd = r.xor(a.and(b)),
            XorShl = r.xor(a.shl(count)),
            XorShr = r.xor(a.shr(count)),
            XorRotated = r.xor(a.shl(count).or(a.shr(back))),

            FloatNeg = r.xor(sign),
            FloatAbs = r.or(sign).xor(sign),
            FloatSqrt = r.sqrt(),
            FloatAdd = r.fadd(b),
            FloatSub = r.fsub(b),
            FloatSubFrom = b.fsub(r),
            FloatMul = r.fmul(b),
            FloatSquare = r.fmul(r),
            FloatDiv = r.fdiv(b),
            FloatDivInto = b.fdiv(r),
            FloatAddProduct = r.fadd(a.fmul(b)),
            FloatSubProduct = r.fsub(a.fmul(b)),
            FloatSubFromProduct = a.fmul(b).fsub(r),
            FmaAsFactor = r.fma(a, b),
            FmaAsTerm = a.fma(b, r),
        }
    };
}
pub(super) use with_operations;

macro_rules! names {
    ($($_local:ident)*; $($name:ident = $_value:expr,)*) => {
        #[derive(Clone, Copy, Debug)]
        pub(super) enum Operation { $($name,)* }
    };
}
with_operations!(names);

impl Operation {
    pub(super) fn with_running_value_at(op: ScalarOp, position: usize) -> Option<Self> {
        Some(match (op, position) {
            (Int(IntOp::Not, _), _) => Self::Not,
            (Int(IntOp::Neg, _), _) => Self::Neg,
            (Int(IntOp::Add, _), _) => Self::Add,
            (Int(IntOp::Sub, _), 0) => Self::Sub,
            (Int(IntOp::Sub, _), _) => Self::SubFrom,
            (Int(IntOp::Mul, _), _) => Self::Mul,
            (Int(IntOp::And, _), _) => Self::And,
            (Int(IntOp::Or, _), _) => Self::Or,
            (Int(IntOp::Xor, _), _) => Self::Xor,
            (Int(IntOp::Shl, _), 0) => Self::Shl,
            (Int(IntOp::Shr(Unsigned), _), 0) => Self::Shr,
            (Int(IntOp::Shr(Signed), _), 0) => Self::ShrSigned,
            (Int(IntOp::RotateLeft, _), 0) => Self::Rotate,
            (Int(IntOp::Min(Signed), _), _) => Self::Min,
            (Int(IntOp::Max(Signed), _), _) => Self::Max,
            (Float(FloatOp::Neg, _), _) => Self::FloatNeg,
            (Float(FloatOp::Abs, _), _) => Self::FloatAbs,
            (Float(FloatOp::Sqrt, _), _) => Self::FloatSqrt,
            (Float(FloatOp::Add, _), _) => Self::FloatAdd,
            (Float(FloatOp::Sub, _), 0) => Self::FloatSub,
            (Float(FloatOp::Sub, _), _) => Self::FloatSubFrom,
            (Float(FloatOp::Mul, _), _) => Self::FloatMul,
            (Float(FloatOp::Div, _), 0) => Self::FloatDiv,
            (Float(FloatOp::Div, _), _) => Self::FloatDivInto,
            (Float(FloatOp::Fma, _), 2) => Self::FmaAsTerm,
            (Float(FloatOp::Fma, _), _) => Self::FmaAsFactor,
            _ => return None,
        })
    }

    pub(super) fn with_running_value_twice(op: ScalarOp) -> Option<Self> {
        match op {
            Int(IntOp::Mul, _) => Some(Self::Square),
            Float(FloatOp::Mul, _) => Some(Self::FloatSquare),
            _ => None,
        }
    }

    pub(super) fn accumulating(inner: ScalarOp, outer: ScalarOp, swapped: bool) -> Option<Self> {
        Some(match (inner, outer) {
            (Int(inner, _), Int(outer, _)) => match (outer, inner) {
                (IntOp::Add, IntOp::Mul) => Self::AddProduct,
                (IntOp::Add, IntOp::Shl) => Self::AddShl,
                (IntOp::Add, IntOp::RotateLeft) => Self::AddRotated,
                (IntOp::Or, IntOp::Shl) => Self::OrShl,
                (IntOp::Or, IntOp::And) => Self::OrAnd,
                (IntOp::Xor, IntOp::And) => Self::XorAnd,
                (IntOp::Xor, IntOp::Shl) => Self::XorShl,
                (IntOp::Xor, IntOp::Shr(Unsigned)) => Self::XorShr,
                (IntOp::Xor, IntOp::RotateLeft) => Self::XorRotated,
                _ => return None,
            },
            (Float(FloatOp::Mul, _), Float(FloatOp::Add, _)) => Self::FloatAddProduct,
            (Float(FloatOp::Mul, _), Float(FloatOp::Sub, _)) if swapped => Self::FloatSubProduct,
            (Float(FloatOp::Mul, _), Float(FloatOp::Sub, _)) => Self::FloatSubFromProduct,
            _ => return None,
        })
    }
}
