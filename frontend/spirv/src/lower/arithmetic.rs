//! Arithmetic, comparisons and logic, one component at a time.

use refcl_builtins::op::{FloatOp, IntOp, MathFn, ScalarOp};
use refcl_builtins::types::Sign::{Signed, Unsigned};
use refcl_builtins::types::{ScalarType, Sign};
use refcl_ir::{Value, Values};
use refcl_library::Promises;
use spirv::{Decoration, Op};

use super::{Body, Operand, Operation};
use crate::error::{Result, bail, ensure};

/// What an instruction does to each component.
#[derive(Clone, Copy)]
enum Meaning {
    Int(IntOp),
    /// With its operands exchanged.
    IntReversed(IntOp),
    Float(FloatOp),
    Compare(Comparison),
    /// The builtin of OpenCL C with this name.
    Builtin(&'static str, Sign),
}

/// A comparison of floats, as one of the IR's.
#[derive(Clone, Copy)]
struct Comparison {
    op: FloatOp,
    is_reversed: bool,
    is_negated: bool,
}

fn meaning(op: Op) -> Option<Meaning> {
    use Meaning::*;
    let compare = |op, is_reversed, is_negated| Compare(Comparison { op, is_reversed, is_negated });
    Some(match op {
        Op::SNegate => Int(IntOp::Neg),
        Op::IAdd => Int(IntOp::Add),
        Op::ISub => Int(IntOp::Sub),
        Op::IMul => Int(IntOp::Mul),
        Op::UDiv => Int(IntOp::Div(Unsigned)),
        Op::SDiv => Int(IntOp::Div(Signed)),
        Op::UMod => Int(IntOp::Rem(Unsigned)),
        Op::SRem | Op::SMod => Int(IntOp::Rem(Signed)),
        Op::ShiftLeftLogical => Int(IntOp::Shl),
        Op::ShiftRightLogical => Int(IntOp::Shr(Unsigned)),
        Op::ShiftRightArithmetic => Int(IntOp::Shr(Signed)),
        Op::BitwiseAnd | Op::LogicalAnd => Int(IntOp::And),
        Op::BitwiseOr | Op::LogicalOr => Int(IntOp::Or),
        Op::BitwiseXor => Int(IntOp::Xor),
        Op::Not | Op::LogicalNot => Int(IntOp::Not),
        Op::IEqual | Op::LogicalEqual => Int(IntOp::Eq),
        Op::INotEqual | Op::LogicalNotEqual => Int(IntOp::Ne),
        Op::ULessThan => Int(IntOp::Lt(Unsigned)),
        Op::SLessThan => Int(IntOp::Lt(Signed)),
        Op::ULessThanEqual => Int(IntOp::Le(Unsigned)),
        Op::SLessThanEqual => Int(IntOp::Le(Signed)),
        Op::UGreaterThan => IntReversed(IntOp::Lt(Unsigned)),
        Op::SGreaterThan => IntReversed(IntOp::Lt(Signed)),
        Op::UGreaterThanEqual => IntReversed(IntOp::Le(Unsigned)),
        Op::SGreaterThanEqual => IntReversed(IntOp::Le(Signed)),

        Op::FNegate => Float(FloatOp::Neg),
        Op::FAdd => Float(FloatOp::Add),
        Op::FSub => Float(FloatOp::Sub),
        Op::FMul | Op::VectorTimesScalar => Float(FloatOp::Mul),
        Op::FDiv => Float(FloatOp::Div),
        Op::FOrdEqual => compare(FloatOp::Eq, false, false),
        Op::FUnordNotEqual => compare(FloatOp::Ne, false, false),
        Op::FOrdLessThan => compare(FloatOp::Lt, false, false),
        Op::FOrdLessThanEqual => compare(FloatOp::Le, false, false),
        Op::FOrdGreaterThan => compare(FloatOp::Lt, true, false),
        Op::FOrdGreaterThanEqual => compare(FloatOp::Le, true, false),
        Op::FUnordLessThan => compare(FloatOp::Le, true, true),
        Op::FUnordLessThanEqual => compare(FloatOp::Lt, true, true),
        Op::FUnordGreaterThan => compare(FloatOp::Le, false, true),
        Op::FUnordGreaterThanEqual => compare(FloatOp::Lt, false, true),

        Op::FOrdNotEqual | Op::LessOrGreater | Op::FUnordEqual => Builtin("islessgreater", Signed),
        Op::Ordered => Builtin("isordered", Signed),
        Op::Unordered => Builtin("isunordered", Signed),
        Op::IsNan => Builtin("isnan", Signed),
        Op::IsInf => Builtin("isinf", Signed),
        Op::IsFinite => Builtin("isfinite", Signed),
        Op::IsNormal => Builtin("isnormal", Signed),
        Op::SignBitSet => Builtin("signbit", Signed),
        Op::FRem => Builtin("fmod", Signed),
        Op::BitCount => Builtin("popcount", Unsigned),
        Op::BitReverse => Builtin("bit_reverse", Unsigned),
        Op::BitFieldInsert => Builtin("bitfield_insert", Unsigned),
        Op::BitFieldSExtract => Builtin("bitfield_extract_signed", Signed),
        Op::BitFieldUExtract => Builtin("bitfield_extract_unsigned", Unsigned),
        _ => return None,
    })
}

impl Body<'_, '_> {
    pub(super) fn arithmetic(&mut self, operation: &Operation) -> Result<Option<Values>> {
        let count = operation.ty.parts;
        let Some(meaning) = meaning(operation.op) else { return self.compound(operation) };
        let operands = self.get_all(operation.operands)?;
        let Some(first) = operands.first() else { bail!("an operand is missing") };
        let ((machine, bits), index) = (first.ty.numbers()?, self.reader.index);
        let promises = Promises {
            fits: self.reader.target.assert_no_signed_overflow
                && self.follows_source
                && (index.is(operation.id, Decoration::NoSignedWrap)
                    || matches!(operation.op, Op::SDiv | Op::SRem))
                && !first.ty.is_odd(),
            may_contract: !index.is(operation.id, Decoration::NoContraction),
        };
        let mut parts = match meaning {
            Meaning::Int(op) => self.each(count, &operands, |body, values| {
                let result = body.integer(op, bits, values, promises)?;
                match operation.op {
                    Op::SMod => body.with_sign_of_divisor(result, values[1], bits),
                    _ => Ok(result),
                }
            })?,
            Meaning::IntReversed(op) => self.each(count, &operands, |body, values| {
                body.integer(op, bits, &Values::from_iter(values.iter().rev().copied()), promises)
            })?,
            Meaning::Float(op) => self.each(count, &operands, |body, values| {
                body.operate(ScalarOp::Float(op, machine), values, promises)
            })?,
            Meaning::Compare(comparison) => self
                .each(count, &operands, |body, values| body.compare(comparison, machine, values))?,
            Meaning::Builtin(name, sign) => self.builtin(name, sign, &operands, &operation.ty)?,
        };
        if operation.op == Op::FUnordEqual {
            for part in &mut parts {
                *part = self.scalar(ScalarOp::Int(IntOp::Not, ScalarType::Bool), &[*part])?;
            }
        }
        Ok(Some(parts))
    }

    /// Emits an operation with the assertions and remarks that the same one has in OpenCL C.
    pub(super) fn operate(
        &mut self,
        op: ScalarOp,
        operands: &[Value],
        promises: Promises,
    ) -> Result<Value> {
        self.check_operands(op, operands)?;
        Ok(self.reader.target.marks.operation(&mut self.builder, op, operands, promises))
    }

    /// An operation on integers of `bits` bits.
    fn integer(
        &mut self,
        op: IntOp,
        bits: u32,
        operands: &[Value],
        promises: Promises,
    ) -> Result<Value> {
        let (mut operands, machine) =
            (Values::from(operands), self.builder.scalar_type(operands[0]));
        if let (IntOp::Shl | IntOp::Shr(_), [_, count]) = (op, &mut operands[..]) {
            *count = self.resized(*count, Unsigned, machine)?;
        }
        self.check_operands(ScalarOp::Int(op, machine), &operands)?;
        if let IntOp::Div(sign)
        | IntOp::Rem(sign)
        | IntOp::Shr(sign)
        | IntOp::Lt(sign)
        | IntOp::Le(sign) = op
        {
            operands.iter_mut().for_each(|value| *value = self.filled(*value, bits, sign));
        }
        let result = self.operate(ScalarOp::Int(op, machine), &operands, promises)?;
        Ok(if op.is_comparison() { result } else { self.masked(result, bits) })
    }

    fn with_sign_of_divisor(
        &mut self,
        remainder: Value,
        divisor: Value,
        bits: u32,
    ) -> Result<Value> {
        let signs = self.builder.int(IntOp::Xor, &[remainder, divisor]);
        let (signs, zero) = (self.filled(signs, bits, Signed), self.like(signs, 0));
        let both =
            [self.builder.int(IntOp::Lt(Signed), &[signs, zero]), self.is_nonzero(remainder)];
        let differs = self.builder.int(IntOp::And, &both);
        let moved = self.integer(IntOp::Add, bits, &[remainder, divisor], Promises::default())?;
        Ok(self.builder.select(differs, moved, remainder))
    }

    fn compare(&mut self, how: Comparison, ty: ScalarType, operands: &[Value]) -> Result<Value> {
        let mut operands = Values::from(operands);
        if how.is_reversed {
            operands.reverse();
        }
        let holds = self.scalar(ScalarOp::Float(how.op, ty), &operands)?;
        Ok(if how.is_negated { self.builder.int(IntOp::Not, &[holds]) } else { holds })
    }

    /// The instructions that take several operations, or combine components.
    fn compound(&mut self, operation: &Operation) -> Result<Option<Values>> {
        use Op::*;
        Ok(Some(match operation.op {
            Any | All => {
                let op = if operation.op == Any { IntOp::Or } else { IntOp::And };
                let vector = self.get(operation.first::<1>()?[0])?;
                self.fold(ScalarOp::Int(op, ScalarType::Bool), &vector.parts)?
            }
            FMod => {
                let operands = self.get_all(&operation.first::<2>()?)?;
                self.each(operation.ty.parts, &operands, Self::floored_remainder)?
            }
            Dot => {
                let operands = self.get_all(&operation.first::<2>()?)?;
                let (count, (ty, _)) = (operands[0].ty.parts, operation.ty.numbers()?);
                if count <= 4 {
                    return self.builtin("dot", Signed, &operands, &operation.ty).map(Some);
                }
                let promises = Promises { may_contract: true, ..Promises::default() };
                let products = self.each(count, &operands, |body, pair| {
                    body.operate(ScalarOp::Float(FloatOp::Mul, ty), pair, promises)
                })?;
                self.fold(ScalarOp::Float(FloatOp::Add, ty), &products)?
            }
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => self.two_halves(operation)?,
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => {
                self.integer_dot(operation)?
            }
            _ => return Ok(None),
        }))
    }

    fn fold(&mut self, op: ScalarOp, values: &[Value]) -> Result<Values> {
        let Some((&first, rest)) = values.split_first() else { bail!("its operand is no vector") };
        let result =
            rest.iter().try_fold(first, |so_far, &next| self.scalar(op, &[so_far, next]))?;
        Ok(Values::from_elem(result, 1))
    }

    /// The remainder that has the sign of the divisor.
    fn floored_remainder(&mut self, operands: &[Value]) -> Result<Value> {
        let ty = self.builder.scalar_type(operands[0]);
        let remainder = self.scalar(ScalarOp::Math(MathFn::Fmod, ty), operands)?;
        let signed = self.builder.float(FloatOp::CopySign, &[remainder, operands[1]]);
        // Zeros are equal whatever their signs.
        let agrees = self.builder.float(FloatOp::Eq, &[signed, remainder]);
        let moved = self.builder.float(FloatOp::Add, &[remainder, operands[1]]);
        Ok(self.builder.select(agrees, signed, moved))
    }

    /// The low halves of the components, and then the high ones.
    fn two_halves(&mut self, operation: &Operation) -> Result<Values> {
        let operands = self.get_all(&operation.first::<2>()?)?;
        let (count, (ty, _)) = (operands[0].ty.parts, operands[0].ty.numbers()?);
        ensure!(!operands[0].ty.is_odd(), "it cannot take integers of an odd width");
        let low_op = match operation.op {
            Op::IAddCarry => IntOp::Add,
            Op::ISubBorrow => IntOp::Sub,
            _ => IntOp::Mul,
        };
        let mut parts =
            self.each(count, &operands, |it, pair| it.scalar(ScalarOp::Int(low_op, ty), pair))?;
        let mut lows = parts.clone().into_iter();
        parts.extend(self.each(count, &operands, |body, pair| {
            let (builder, low) = (&mut body.builder, lows.next().expect("each has a low half"));
            let high = match operation.op {
                Op::IAddCarry => builder.int(IntOp::Lt(Unsigned), &[low, pair[0]]),
                Op::ISubBorrow => builder.int(IntOp::Lt(Unsigned), pair),
                Op::UMulExtended => builder.int(IntOp::MulHi(Unsigned), pair),
                _ => builder.int(IntOp::MulHi(Signed), pair),
            };
            Ok(builder.resize(high, Unsigned, ty))
        })?);
        Ok(parts)
    }

    fn integer_dot(&mut self, operation: &Operation) -> Result<Values> {
        let signs = match operation.op {
            Op::SDot | Op::SDotAccSat => [Signed, Signed],
            Op::UDot | Op::UDotAccSat => [Unsigned, Unsigned],
            _ => [Signed, Unsigned],
        };
        let (([left, right], rest), (ty, _)) = (operation.split()?, operation.ty.numbers()?);
        let mut operands = self.get_all(&[left, right])?;
        for (Operand { parts, .. }, sign) in operands.iter_mut().zip(signs) {
            if let [packed] = parts[..] {
                let packed = self.resized(packed, Unsigned, ScalarType::I32)?;
                *parts = [0, 8, 16, 24].map(|at| self.field(packed, at, ScalarType::I8)).into();
            }
            *parts = parts.iter().map(|&it| self.resized(it, sign, ty)).collect::<Result<_>>()?;
        }
        let count = operands[0].parts.len() as u64;
        let products =
            self.each(count, &operands, |it, pair| it.scalar(ScalarOp::Int(IntOp::Mul, ty), pair))?;
        let mut sum = self.fold(ScalarOp::Int(IntOp::Add, ty), &products)?;
        if let Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat = operation.op {
            let addend = self.single(rest.first().copied().unwrap_or_default(), ty.into())?;
            sum[0] = self.scalar(ScalarOp::Int(IntOp::AddSat(signs[0]), ty), &[sum[0], addend])?;
        }
        Ok(sum)
    }
}
