//! Conversions and bit casts, and the upkeep of integers of odd widths.
//!
//! Optimisers make integers such as `i33`. One is held in the next wider machine type with its
//! upper bits zero. It is [filled](Body::filled) before an operation that needs its sign, and each
//! result is [masked](Body::masked) again.

use refcl_builtins::bounds::Grade;
use refcl_builtins::op::{IntOp, ScalarOp, SmallFormat};
use refcl_builtins::types::Sign::{Signed, Unsigned};
use refcl_builtins::types::{Rounding, ScalarType, Sign};
use refcl_ir::{self as ir, Value, Values};
use refcl_library::{Builtin, Overload, reinterpret};
use spirv::{Decoration, FPRoundingMode, Op};

use super::{Body, Operand, Operation};
use crate::error::{Result, ensure};
use crate::types::{Type, arithmetic};
use crate::words::known;

pub(super) fn rounding(mode: u32) -> Result<Rounding> {
    Ok(match known(FPRoundingMode::from_u32(mode), "rounding mode")? {
        FPRoundingMode::RTE => Rounding::NearestEven,
        FPRoundingMode::RTZ => Rounding::TowardZero,
        FPRoundingMode::RTP => Rounding::TowardPositive,
        FPRoundingMode::RTN => Rounding::TowardNegative,
    })
}

impl Body<'_, '_> {
    pub(super) fn convert(&mut self, operation: &Operation) -> Result<Option<Values>> {
        let signs = match operation.op {
            Op::ConvertFToU | Op::ConvertUToF | Op::UConvert => [Unsigned; 2],
            Op::ConvertFToS | Op::ConvertSToF | Op::SConvert | Op::FConvert => [Signed; 2],
            Op::SatConvertSToU => [Signed, Unsigned],
            Op::SatConvertUToS => [Unsigned, Signed],
            Op::Bitcast => {
                let operand = self.get(operation.first::<1>()?[0])?;
                return self.bitcast(&operand, &operation.ty).map(Some);
            }
            Op::ConvertFToBF16INTEL | Op::ConvertBF16ToFINTEL => {
                let op = match operation.op {
                    Op::ConvertBF16ToFINTEL => ScalarOp::Widen(SmallFormat::BFloat16),
                    _ => ScalarOp::Narrow { format: SmallFormat::BFloat16, saturate: false },
                };
                let operands = self.get_all(&operation.first::<1>()?)?;
                return self
                    .each(operation.ty.parts, &operands, |it, one| it.scalar(op, one))
                    .map(Some);
            }
            _ => return Ok(None),
        };
        let (operand, index) = (self.get(operation.first::<1>()?[0])?, self.reader.index);
        let ((from, from_bits), (to, to_bits)) = (operand.ty.numbers()?, operation.ty.numbers()?);
        let saturate =
            signs[0] != signs[1] || index.is(operation.id, Decoration::SaturatedConversion);
        ensure!(
            operand.ty.parts == operation.ty.parts
                && to != ScalarType::Bool
                && !(from == ScalarType::Bool && (to.is_float() || saturate))
                && !(saturate && (to.is_float() || operation.ty.is_odd())),
            "it cannot convert between these types"
        );
        let mode = index.decoration(operation.id, Decoration::FPRoundingMode);
        let overload = Overload {
            builtin: Builtin::Convert { saturate, rounding: mode.map(rounding).transpose()? },
            grade: Grade::Full,
            parameters: vec![operand.ty.in_c(signs[0])],
            result: operation.ty.in_c(signs[1]),
        };
        let filled = operand.parts.iter().map(|&it| self.filled(it, from_bits, signs[0])).collect();
        let parts = self.reader.target.marks.call(&mut self.builder, &overload, &[filled]);
        Ok(Some(parts.into_iter().map(|part| self.masked(part, to_bits)).collect()))
    }

    fn bitcast(&mut self, operand: &Operand, to: &Type) -> Result<Values> {
        let is_pointer = |ty: &Type| !ty.is_aggregate() && ty.part_type() == ir::Type::Pointer;
        if is_pointer(&operand.ty) && is_pointer(to) {
            return Ok(operand.parts.clone());
        }
        let numbers =
            |ty: &Type| if is_pointer(ty) { Ok((ScalarType::I64, 64)) } else { ty.numbers() };
        let ((from, from_bits), (machine, bits)) = (numbers(&operand.ty)?, numbers(to)?);
        let total = operand.ty.parts * u64::from(from_bits);
        ensure!(total == to.parts * u64::from(bits), "the two types differ in size");
        let is_whole = |ty: ScalarType, bits| ty.bits() == bits && ty != ScalarType::Bool;
        let mut parts = if is_whole(from, from_bits) && is_whole(machine, bits) {
            reinterpret(
                &mut self.builder,
                &operand.parts,
                arithmetic(machine, Unsigned),
                to.parts as u8,
            )
        } else {
            ensure!(total <= 64, "it is too wide for components of an odd width");
            let whole = self.joined(&operand.parts, from_bits);
            let part = |index| {
                let field = self.field(whole, index * bits, ScalarType::I64);
                let field = self.masked(field, bits);
                match machine {
                    ScalarType::Bool => self.is_nonzero(field),
                    _ => {
                        let field = self.builder.resize(field, Unsigned, machine.as_integer());
                        self.builder.bitcast(field, machine)
                    }
                }
            };
            (0..to.parts as u32).map(part).collect()
        };
        if is_pointer(to) {
            parts[0] = self.builder.emit_one(ir::Op::IntToPointer, &parts, ir::Type::Pointer);
        }
        Ok(parts)
    }

    /// An integer of `bits` bits, with the machine type's other bits as its sign says.
    pub(super) fn filled(&mut self, value: Value, bits: u32, sign: Sign) -> Value {
        let spare = self.builder.scalar_type(value).bits().saturating_sub(bits);
        if spare == 0 || sign == Unsigned {
            return value;
        }
        let spare = self.like(value, spare.into());
        let at_top = self.builder.int(IntOp::Shl, &[value, spare]);
        self.builder.int(IntOp::Shr(Signed), &[at_top, spare])
    }

    /// Keeps the low `bits` bits.
    pub(super) fn masked(&mut self, value: Value, bits: u32) -> Value {
        if bits >= self.builder.scalar_type(value).bits() {
            return value;
        }
        let mask = self.like(value, (1 << bits) - 1);
        self.builder.int(IntOp::And, &[value, mask])
    }

    /// Truncates or extends a value from the module, which may be no integer.
    pub(super) fn resized(&mut self, value: Value, sign: Sign, to: ScalarType) -> Result<Value> {
        let from = self.builder.scalar_type(value);
        let op = ScalarOp::IntToInt { from, sign, to };
        self.check_operands(op, &[value])?;
        Ok(self.builder.resize(value, sign, to))
    }

    /// The low bits of an integer, as a value of the integer type `to`.
    pub(super) fn narrowed(&mut self, value: Value, to: &Type) -> Result<Value> {
        let (machine, bits) = to.numbers()?;
        self.resized(value, Unsigned, machine).map(|it| self.masked(it, bits))
    }

    pub(super) fn is_nonzero(&mut self, value: Value) -> Value {
        let zero = self.like(value, 0);
        self.builder.int(IntOp::Ne, &[value, zero])
    }

    /// The bits of an integer from `shift` upward.
    pub(super) fn field(&mut self, value: Value, shift: u32, to: ScalarType) -> Value {
        let shift = self.like(value, shift.into());
        let moved = self.builder.int(IntOp::Shr(Unsigned), &[value, shift]);
        self.builder.resize(moved, Unsigned, to)
    }

    /// Parts of `bits` bits each as one `I64`, the first of them lowest.
    pub(super) fn joined(&mut self, parts: &[Value], bits: u32) -> Value {
        let mut whole = self.builder.constant(ScalarType::I64, 0);
        for (&part, index) in parts.iter().zip(0..) {
            let part = match self.builder.function.type_of(part) {
                ir::Type::Pointer => self.address_bits(part),
                ir::Type::Scalar(ty) => self.builder.bitcast(part, ty.as_integer()),
            };
            let part = self.builder.resize(part, Unsigned, ScalarType::I64);
            let shift = self.like(part, index * u64::from(bits));
            let moved = self.builder.int(IntOp::Shl, &[part, shift]);
            whole = self.builder.int(IntOp::Or, &[whole, moved]);
        }
        whole
    }
}
