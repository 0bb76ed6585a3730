//! Identities of extension and truncation. Most undo C's promotion of small operands to `int`.

use refcl_builtins::op::IntOp::{self, *};
use refcl_builtins::op::ScalarOp;
use refcl_builtins::types::{ScalarType, Sign};

use super::Simplifier;
use crate::{Op, Type, Value};

#[derive(Clone, Copy)]
struct Extension {
    narrow: Value,
    from: ScalarType,
    sign: Sign,
}

impl Simplifier<'_> {
    pub(super) fn resize(&mut self, value: Value, sign: Sign, to: ScalarType) -> Value {
        let from = self.editor.type_of(value).storage();
        self.scalar(ScalarOp::IntToInt { from, sign, to }, &[value])
    }

    fn as_extension(&self, value: Value) -> Option<Extension> {
        match self.scalar_definition(value)? {
            (ScalarOp::IntToInt { from, sign, to }, &[narrow]) if from.bits() < to.bits() => {
                Some(Extension { narrow, from, sign })
            }
            _ => None,
        }
    }

    pub(super) fn rewrite_resize(
        &mut self,
        from: ScalarType,
        sign: Sign,
        to: ScalarType,
        value: Value,
    ) -> Option<Value> {
        let truncates = to.bits() < from.bits();
        if from == to {
            return Some(value);
        }
        if truncates && sign == Sign::Signed {
            // One spelling lets equal truncations be merged.
            return Some(self.resize(value, Sign::Unsigned, to));
        }
        if let Some(inner) = self.as_extension(value) {
            let is_one_step = truncates || inner.sign == sign || inner.sign == Sign::Unsigned;
            return is_one_step.then(|| self.resize(inner.narrow, inner.sign, to));
        }
        match self.scalar_definition(value).filter(|_| truncates)? {
            (ScalarOp::IntToInt { .. }, &[wide]) => Some(self.resize(wide, sign, to)),
            // The low bits of these depend on the operands' low bits alone.
            (ScalarOp::Int(op @ (Add | Sub | Mul | And | Or | Xor), _), &[a, b]) => {
                let is_narrow = |operand| {
                    self.bits(operand).is_some()
                        || self.as_extension(operand).is_some_and(|inner| inner.from == to)
                };
                (is_narrow(a) && is_narrow(b)).then(|| {
                    let narrow = [a, b].map(|operand| self.resize(operand, sign, to));
                    self.int(op, &narrow)
                })
            }
            _ => None,
        }
    }

    /// A bitwise operation on two extended `Bool`s.
    pub(super) fn combine_before_extending(
        &mut self,
        op: IntOp,
        ty: ScalarType,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        let (a, b) = (self.as_extension(a)?, self.as_extension(b)?);
        ([a.from, b.from] == [ScalarType::Bool; 2] && a.sign == b.sign).then(|| {
            let combined = self.int(op, &[a.narrow, b.narrow]);
            self.resize(combined, a.sign, ty)
        })
    }

    /// A select between `Bool`s that were extended, as they are to be stored.
    pub(super) fn select_before_extending(
        &mut self,
        condition: Value,
        ty: ScalarType,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        let extension = self.as_extension(a).or_else(|| self.as_extension(b));
        let extension = extension.filter(|extension| extension.from == ScalarType::Bool)?;
        let args = [condition, self.unextend(a, extension)?, self.unextend(b, extension)?];
        let narrow = self.build(Op::Select, &args, Type::BOOL);
        Some(self.resize(narrow, extension.sign, ty))
    }

    pub(super) fn compare_before_extending(
        &mut self,
        op: IntOp,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        let extension = self.as_extension(a).or_else(|| self.as_extension(b))?;
        // Zero-extended values are never negative, and sign extension keeps both orders.
        let op = match (op, extension.sign) {
            (Lt(_) | Le(_), _) if extension.from == ScalarType::Bool => return None,
            (Lt(_), Sign::Unsigned) => Lt(Sign::Unsigned),
            (Le(_), Sign::Unsigned) => Le(Sign::Unsigned),
            _ => op,
        };
        let narrow = [self.unextend(a, extension)?, self.unextend(b, extension)?];
        Some(self.int(op, &narrow))
    }

    /// What the same kind of extension would turn into `value`.
    fn unextend(&mut self, value: Value, Extension { from, sign, .. }: Extension) -> Option<Value> {
        let Some(bits) = self.bits(value) else {
            let own = self.as_extension(value)?;
            return (own.from == from && own.sign == sign).then_some(own.narrow);
        };
        let extend = ScalarOp::IntToInt { from, sign, to: self.editor.type_of(value).storage() };
        let restored = self.context.fold(extend, [Some(from.truncate(bits))].into_iter())?;
        (restored == bits).then(|| self.editor.constant(from, bits))
    }
}
