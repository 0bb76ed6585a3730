//! Takes values apart and puts them together, for memory that is used as several types.

use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::{ScalarType, Sign};

use crate::edit::Cursor;
use crate::{Op, Type, Value};

impl Cursor<'_> {
    /// The `ty` that lies `offset` bytes into a value.
    pub(super) fn extract(&mut self, whole: Value, offset: u64, ty: Type) -> Value {
        if self.editor.type_of(whole) == ty {
            return whole;
        }
        let bits = self.bits_of(whole);
        let bits = self.shift(IntOp::Shr(Sign::Unsigned), bits, offset);
        let bits = self.resize(bits, ty.storage().as_integer());
        self.reinterpret(bits, ty)
    }

    /// A `ty` made of parts that fill it, each with its offset in bytes.
    pub(super) fn assemble(&mut self, parts: &[(u64, Value)], ty: Type) -> Value {
        if let [(_, only)] = *parts {
            return self.extract(only, 0, ty);
        }
        let integer = ty.storage().as_integer();
        let mut whole = self.editor.constant(integer, 0);
        for &(offset, part) in parts {
            let bits = self.bits_of(part);
            let bits = self.resize(bits, integer);
            let bits = self.shift(IntOp::Shl, bits, offset);
            whole = self.scalar(ScalarOp::Int(IntOp::Or, integer), &[whole, bits]);
        }
        self.reinterpret(whole, ty)
    }

    fn bits_of(&mut self, value: Value) -> Value {
        match self.editor.type_of(value) {
            Type::Pointer => self.emit_one(Op::PointerToInt, &[value], Type::I64),
            Type::Scalar(from) if from.is_float() => {
                self.scalar(ScalarOp::Bitcast { from, to: from.as_integer() }, &[value])
            }
            Type::Scalar(_) => value,
        }
    }

    fn reinterpret(&mut self, bits: Value, ty: Type) -> Value {
        match ty {
            Type::Pointer => self.emit_one(Op::IntToPointer, &[bits], ty),
            Type::Scalar(to) if to.is_float() => {
                self.scalar(ScalarOp::Bitcast { from: to.as_integer(), to }, &[bits])
            }
            Type::Scalar(_) => bits,
        }
    }

    fn resize(&mut self, bits: Value, to: ScalarType) -> Value {
        match self.editor.type_of(bits).storage() {
            from if from == to => bits,
            from => self.scalar(ScalarOp::IntToInt { from, sign: Sign::Unsigned, to }, &[bits]),
        }
    }

    fn shift(&mut self, op: IntOp, bits: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return bits;
        }
        let ty = self.editor.type_of(bits).storage();
        let count = self.editor.constant(ty, bytes * 8);
        self.scalar(ScalarOp::Int(op, ty), &[bits, count])
    }
}
