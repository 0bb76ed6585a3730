//! How undefinedness passes through pure operations, and the instructions that compute it.
//!
//! Arithmetic makes its whole result undefined if any operand bit is. Operations that move or mask
//! bits are followed bit by bit, so `x & 0` and a word that is filled a byte at a time are defined.

use cranelift_entity::SecondaryMap;
use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::{ScalarType, Sign};
use refcl_ir::{Builder, InstData, Op, Remark, Type, Value};

pub const CAUSE: ScalarType = ScalarType::I32;

/// How undefined a value can be, whatever the kernel's inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    #[default]
    Never,
    AllOrNothing,
    /// Only for integers.
    BitByBit,
}

pub type Doubts = SecondaryMap<Value, Doubt>;

/// The doubt about the result of a pure operation or a collective.
pub fn doubt(inst: &InstData, doubts: &Doubts) -> Doubt {
    use IntOp::{And, Not, Or, RotateLeft, Shl, Shr, Xor};
    let most =
        |values: &[Value]| values.iter().map(|&value| doubts[value]).max().unwrap_or_default();
    let whole = most(&inst.args).min(Doubt::AllOrNothing);
    match inst.op {
        Op::Remark(Remark::Choosing) => Doubt::Never,
        Op::Remark(Remark::Open(_)) => doubts[inst.args[0]].max(Doubt::AllOrNothing),
        _ if whole == Doubt::Never => whole,
        Op::Remark(_) => doubts[inst.args[0]].max(whole),
        Op::Scalar(ScalarOp::Int(_, ScalarType::Bool)) => whole,
        Op::Scalar(ScalarOp::Int(And | Or | Shl | Shr(_) | RotateLeft, _)) => Doubt::BitByBit,
        Op::Scalar(ScalarOp::IntToInt { .. }) => Doubt::BitByBit,
        Op::Scalar(ScalarOp::Int(Not | Xor, _)) => most(&inst.args),
        Op::Select => most(&inst.args[1..]).max(whole),
        _ => whole,
    }
}

#[derive(Clone, Copy)]
pub struct Shadow {
    /// Zero if the value is defined, else a `Cause`.
    pub cause: Value,
    /// The undefined bits, for a value that is in doubt bit by bit.
    pub bits: Option<Value>,
}

/// Emits the instructions that compute shadows.
pub struct Shadows {
    pub builder: Builder,
    /// None for a value that is never in doubt.
    pub of: SecondaryMap<Value, Option<Shadow>>,
}

impl Shadows {
    pub fn cause(&mut self, value: Value) -> Value {
        self.any_cause(&[value])
    }

    /// The cause of one of the values that are undefined, or zero.
    pub fn any_cause(&mut self, values: &[Value]) -> Value {
        let mut causes: Vec<_> =
            values.iter().filter_map(|&value| Some(self.of[value]?.cause)).collect();
        causes.dedup();
        let any = causes.into_iter().reduce(|one, other| self.either(one, other));
        any.unwrap_or_else(|| self.builder.constant(CAUSE, 0))
    }

    pub fn either(&mut self, cause: Value, other: Value) -> Value {
        self.builder.int(IntOp::Max(Sign::Unsigned), &[cause, other])
    }

    pub fn bits(&mut self, value: Value) -> Value {
        let ty = self.builder.scalar_type(value);
        match self.of[value] {
            None => self.builder.constant(ty, 0),
            Some(Shadow { bits: Some(bits), .. }) => bits,
            Some(Shadow { cause, .. }) => self.all_bits_if(cause, ty),
        }
    }

    fn is_nonzero(&mut self, value: Value) -> Value {
        let ty = self.builder.scalar_type(value);
        if ty == ScalarType::Bool {
            return value;
        }
        let zero = self.builder.constant(ty, 0);
        self.builder.int(IntOp::Ne, &[value, zero])
    }

    fn all_bits_if(&mut self, cause: Value, ty: ScalarType) -> Value {
        let is_undefined = self.is_nonzero(cause);
        if ty == ScalarType::Bool {
            return is_undefined;
        }
        let [ones, zeros] = [u64::MAX, 0].map(|bits| self.builder.constant(ty, bits));
        self.builder.select(is_undefined, ones, zeros)
    }

    /// `bits`, or all of them if `decider` is undefined.
    fn spoiled_by(&mut self, bits: Value, decider: Value) -> Value {
        let Some(shadow) = self.of[decider] else { return bits };
        let spoiled = self.all_bits_if(shadow.cause, self.builder.scalar_type(bits));
        self.builder.int(IntOp::Or, &[bits, spoiled])
    }

    /// The shadow of `value`, whose cause is `own`, if `other` can spoil all of it too.
    pub fn with_cause(&mut self, value: Value, own: Value, other: Value, doubt: Doubt) -> Shadow {
        let bits = (doubt == Doubt::BitByBit).then(|| {
            let both = [self.bits(value), self.all_bits_if(other, self.builder.scalar_type(value))];
            self.builder.int(IntOp::Or, &both)
        });
        Shadow { cause: self.either(own, other), bits }
    }

    /// The shadow of a pure operation's result, which is in this much doubt.
    pub fn of_pure(&mut self, inst: &InstData, doubt: Doubt) -> Shadow {
        let args = &inst.args[..];
        let by_bit = doubt == Doubt::BitByBit;
        let (bits, may_drop_bits) = match inst.op {
            Op::Select => return self.of_select(args, by_bit),
            Op::Scalar(ScalarOp::Int(op @ (IntOp::And | IntOp::Or), _)) => {
                (self.masked(op, args), true)
            }
            Op::Scalar(ScalarOp::Int(IntOp::Mul, _)) => return self.of_product(args),
            _ if !by_bit => return Shadow { cause: self.any_cause(args), bits: None },
            Op::Scalar(ScalarOp::Int(IntOp::Not, _)) => (self.bits(args[0]), false),
            Op::Scalar(ScalarOp::Int(IntOp::Xor, _)) => {
                let both = [self.bits(args[0]), self.bits(args[1])];
                (self.builder.int(IntOp::Or, &both), false)
            }
            Op::Scalar(ScalarOp::Int(shift, _)) => {
                let bits = self.bits(args[0]);
                let moved = self.builder.int(shift, &[bits, args[1]]);
                (self.spoiled_by(moved, args[1]), shift != IntOp::RotateLeft)
            }
            Op::Scalar(resize @ ScalarOp::IntToInt { from, to, .. }) => {
                let bits = self.bits(args[0]);
                (self.builder.scalar(resize, &[bits]), to.bits() < from.bits())
            }
            _ => unreachable!("`doubt` follows no other operation bit by bit"),
        };
        let mut cause = self.any_cause(args);
        if may_drop_bits {
            let (is_undefined, defined) = (self.is_nonzero(bits), self.builder.constant(CAUSE, 0));
            cause = self.builder.select(is_undefined, cause, defined);
        }
        Shadow { cause, bits: by_bit.then_some(bits) }
    }

    /// A bit of `a & b` or `a | b` is defined if both operands' are, or if a defined one decides it.
    fn masked(&mut self, op: IntOp, args: &[Value]) -> Value {
        let mut undefined = None;
        for (own, other) in [(args[0], args[1]), (args[1], args[0])] {
            if self.of[own].is_none() {
                continue;
            }
            let mut passes =
                if op == IntOp::And { other } else { self.builder.int(IntOp::Not, &[other]) };
            if self.of[other].is_some() {
                let unknown = self.bits(other);
                passes = self.builder.int(IntOp::Or, &[passes, unknown]);
            }
            let bits = self.bits(own);
            let passed = self.builder.int(IntOp::And, &[bits, passes]);
            undefined = Some(
                undefined.map_or(passed, |first| self.builder.int(IntOp::Or, &[first, passed])),
            );
        }
        undefined.expect("an operand is in doubt if the result is")
    }

    /// A product of integers is defined if a factor is a defined zero.
    fn of_product(&mut self, factors: &[Value]) -> Shadow {
        let (mut cause, defined) = (self.any_cause(factors), self.builder.constant(CAUSE, 0));
        for &factor in factors {
            let both = [factor, self.cause(factor)].map(|it| self.is_nonzero(it));
            let counts = self.builder.int(IntOp::Or, &both);
            cause = self.builder.select(counts, cause, defined);
        }
        Shadow { cause, bits: None }
    }

    fn of_select(&mut self, args: &[Value], by_bit: bool) -> Shadow {
        let condition = args[0];
        let [if_true, if_false] = [args[1], args[2]].map(|value| self.cause(value));
        let mut cause = self.builder.select(condition, if_true, if_false);
        if let Some(shadow) = self.of[condition] {
            cause = self.either(cause, shadow.cause);
        }
        let bits = by_bit.then(|| {
            let [if_true, if_false] = [args[1], args[2]].map(|value| self.bits(value));
            let chosen = self.builder.select(condition, if_true, if_false);
            self.spoiled_by(chosen, condition)
        });
        Shadow { cause, bits }
    }
}

/// Whether a value of this type can be in doubt bit by bit.
pub fn has_bits(ty: Type) -> bool {
    matches!(ty, Type::Scalar(scalar) if !scalar.is_float() && scalar != ScalarType::Bool)
}
