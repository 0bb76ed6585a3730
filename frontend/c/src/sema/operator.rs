//! The arithmetic, comparison, logical and conditional operators, on scalars, vectors and pointers.

use refcl_builtins::op::{FloatOp, IntOp, ScalarOp};
use refcl_builtins::types::{Arithmetic, ScalarType, Sign};

use super::conversion::{address_bits, splat};
use super::enqueue::is_handle;
use super::tree::{Expr, ExprKind, Operation};
use super::types::{Kind, Type};
use super::{Checked, Checker};
use crate::source::Location;
use crate::syntax::ast::{BinaryOp, UnaryOp};

/// A binary operator, with the places that messages and instructions are tied to.
#[derive(Clone, Copy)]
pub(super) struct Operator {
    pub op: BinaryOp,
    pub symbol: Location,
    pub whole: Location,
}

impl BinaryOp {
    /// What it does to elements of one type. `>` and `>=` give `<` and `<=`.
    pub fn meaning(self, element: Arithmetic) -> Option<ScalarOp> {
        let sign = element.sign();
        let (integer, float) = match self {
            BinaryOp::Multiply => (IntOp::Mul, Some(FloatOp::Mul)),
            BinaryOp::Divide => (IntOp::Div(sign), Some(FloatOp::Div)),
            BinaryOp::Remainder => (IntOp::Rem(sign), None),
            BinaryOp::Add => (IntOp::Add, Some(FloatOp::Add)),
            BinaryOp::Subtract => (IntOp::Sub, Some(FloatOp::Sub)),
            BinaryOp::ShiftLeft => (IntOp::Shl, None),
            BinaryOp::ShiftRight => (IntOp::Shr(sign), None),
            BinaryOp::Less | BinaryOp::Greater => (IntOp::Lt(sign), Some(FloatOp::Lt)),
            BinaryOp::LessEqual | BinaryOp::GreaterEqual => (IntOp::Le(sign), Some(FloatOp::Le)),
            BinaryOp::Equal => (IntOp::Eq, Some(FloatOp::Eq)),
            BinaryOp::NotEqual => (IntOp::Ne, Some(FloatOp::Ne)),
            BinaryOp::BitAnd | BinaryOp::LogicalAnd => (IntOp::And, None),
            BinaryOp::BitXor => (IntOp::Xor, None),
            BinaryOp::BitOr | BinaryOp::LogicalOr => (IntOp::Or, None),
        };
        match element.scalar_type() {
            ty if ty.is_float() => float.map(|op| ScalarOp::Float(op, ty)),
            ty => Some(ScalarOp::Int(integer, ty)),
        }
    }
}

fn is_comparison(op: BinaryOp) -> bool {
    op.meaning(Arithmetic::Int).is_some_and(|op| op.result_type() == ScalarType::Bool)
}

/// The type that two numbers are both converted to, or why there is none. [`Arithmetic`] is in
/// order of rank.
fn common_type(left: Type, right: Type) -> Result<(Arithmetic, u8), &'static str> {
    match left.as_numbers().zip(right.as_numbers()).ok_or("")? {
        ((left, 1), (right, 1)) => Ok((left.max(right).max(Arithmetic::Int), 1)),
        ((scalar, 1), vector) | (vector, (scalar, 1)) if scalar <= vector.0 => Ok(vector),
        ((_, 1), _) | (_, (_, 1)) => {
            Err(": the scalar ranks above the vector's elements, so it needs a cast")
        }
        (left, right) if left == right => Ok(left),
        _ => Err(": two vectors must have the same type"),
    }
}

fn shifted_type(left: Type, right: Type) -> Result<(Arithmetic, u8), &'static str> {
    match left.as_numbers().zip(right.as_numbers()).ok_or("")? {
        (_, (distance, _)) if distance.is_float() => Err(""),
        ((element, 1), (_, 1)) => Ok((element.max(Arithmetic::Int), 1)),
        ((element, count), (_, distances)) if distances == 1 || distances == count => {
            Ok((element, count))
        }
        _ => Err(": their numbers of components differ"),
    }
}

/// Whether this is the old value of a place being updated, perhaps converted.
fn is_previous(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Previous => true,
        ExprKind::Operation(Operation { operands, .. }) => {
            matches!(&operands[..], [only] if is_previous(only))
        }
        _ => false,
    }
}

/// A choice between two values of one type, made now if the condition is known.
fn choose(condition: Expr, then: Expr, otherwise: Expr, at: Location) -> Expr {
    let ty = then.ty;
    match condition.bits() {
        Some(0) => otherwise,
        Some(_) => then,
        None => Expr::new(ExprKind::Conditional(Box::new([condition, then, otherwise])), ty, at),
    }
}

impl Checker<'_> {
    /// `+`, `-`, `~` or `!`.
    pub(super) fn unary(&mut self, op: UnaryOp, operand: Expr, at: Location) -> Checked<Expr> {
        let operand = match op {
            UnaryOp::Not if operand.ty.is_pointer() => address_bits(operand),
            UnaryOp::Not => operand,
            _ => self.promote(operand),
        };
        let ty = operand.ty;
        let Some((element, _)) = ty.as_numbers() else {
            return self.fail(at, format!("this operator needs a number, not {}", self.quote(ty)));
        };
        let scalar = element.scalar_type();
        Ok(match op {
            UnaryOp::Not => {
                self.warn_of_float_logic("!", &[ty], at);
                let holds = self.with_element(operand, Arithmetic::Bool);
                let conditions = holds.ty;
                let fails = self.operate(
                    ScalarOp::Int(IntOp::Not, ScalarType::Bool),
                    vec![holds],
                    conditions,
                    at,
                );
                self.condition_value(fails, element)
            }
            UnaryOp::Complement if element.is_float() => {
                return self.fail(at, format!("'~' needs an integer, not {}", self.quote(ty)));
            }
            UnaryOp::Complement => {
                self.operate(ScalarOp::Int(IntOp::Not, scalar), vec![operand], ty, at)
            }
            UnaryOp::Negate if element.is_float() => {
                self.operate(ScalarOp::Float(FloatOp::Neg, scalar), vec![operand], ty, at)
            }
            UnaryOp::Negate => {
                let (op, asserts_fit) =
                    (ScalarOp::Int(IntOp::Neg, scalar), self.asserts_fit(element));
                self.finish(Operation { asserts_fit, ..Operation::new(op, vec![operand]) }, ty, at)
            }
            _ => operand,
        })
    }

    fn asserts_fit(&self, element: Arithmetic) -> bool {
        self.target.assert_no_signed_overflow && element.sign() == Sign::Signed
    }

    pub(super) fn binary(&mut self, operator: Operator, left: Expr, right: Expr) -> Checked<Expr> {
        let Operator { op, whole: at, .. } = operator;
        let types = [left.ty, right.ty];
        let is_logical = matches!(op, BinaryOp::LogicalAnd | BinaryOp::LogicalOr);
        if is_logical {
            self.warn_of_float_logic(op.spelling(), &types, operator.symbol);
        }
        if is_logical && types.iter().all(|ty| ty.as_vector().is_none()) {
            let (left, right) = (self.truth(left), self.truth(right));
            let settled = Expr::constant((op == BinaryOp::LogicalOr).into(), Type::BOOL, at);
            let holds = match op {
                BinaryOp::LogicalAnd => choose(left?, right?, settled, at),
                _ => choose(left?, settled, right?, at),
            };
            return Ok(self.with_element(holds, Arithmetic::Int));
        }
        if let Some(&handle) = types.iter().find(|ty| is_handle(**ty))
            && matches!(op, BinaryOp::Equal | BinaryOp::NotEqual)
        {
            let [left, right] = [left, right].map(|it| self.convert(it, handle));
            return self.binary(operator, left?.retyped(Type::SIZE), right?.retyped(Type::SIZE));
        }
        if types.iter().any(|ty| ty.is_pointer()) {
            return self.pointer_binary(operator, left, right);
        }

        let is_shift = matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight);
        let common =
            if is_shift { shifted_type(left.ty, right.ty) } else { common_type(left.ty, right.ty) };
        let (element, count) =
            common.or_else(|reason| self.bad_operands(operator, types, reason))?;
        let operated = if is_logical { Arithmetic::Bool } else { element };
        let Some(scalar_op) = op.meaning(operated) else {
            return self.bad_operands(operator, types, ": it needs integers");
        };
        let last_first = is_previous(&left);
        let widen =
            |value| splat(self.with_element(self.with_element(value, element), operated), count);
        let operands = Vec::from([left, right].map(widen));
        if matches!(scalar_op, ScalarOp::Int(IntOp::Div(_) | IntOp::Rem(_), _))
            && operands[1].bits() == Some(0)
            && !(self.is_unevaluated || self.is_dead)
        {
            self.diagnostics.warning("division-by-zero", operator.symbol, "this divides by zero");
        }
        let may_contract = self.may_contract;
        let mut operation =
            Operation { last_first, may_contract, ..Operation::new(scalar_op, operands) };
        if matches!(op, BinaryOp::Greater | BinaryOp::GreaterEqual) {
            operation.operands.reverse();
            operation.last_first = true;
        }
        if scalar_op.result_type() == ScalarType::Bool {
            let holds = self.finish(operation, Type::numbers(Arithmetic::Bool, count), at);
            return Ok(self.condition_value(holds, element));
        }
        operation.asserts_fit = self.asserts_fit(element);
        Ok(self.finish(self.contract(operation), Type::numbers(element, count), at))
    }

    fn bad_operands<T>(
        &mut self,
        operator: Operator,
        types: [Type; 2],
        reason: &str,
    ) -> Checked<T> {
        let [left, right] = types.map(|ty| self.quote(ty));
        self.fail(
            operator.symbol,
            format!("'{}' cannot take {left} and {right}{reason}", operator.op.spelling()),
        )
    }

    /// Fuses a sum or a difference with a product that is one of its operands, on a device that does.
    fn contract(&self, mut sum: Operation) -> Operation {
        let ScalarOp::Float(op @ (FloatOp::Add | FloatOp::Sub), ty) = sum.op else { return sum };
        if self.target.contract.of(ty) != Some(true) || !self.may_contract {
            return sum;
        }
        let product =
            sum.operands.iter_mut().enumerate().find_map(|(position, operand)| match &mut operand
                .kind
            {
                ExprKind::Operation(product) if product.op == ScalarOp::Float(FloatOp::Mul, ty) => {
                    Some((position, std::mem::take(&mut product.operands)))
                }
                _ => None,
            });
        let Some((position, mut operands)) = product else { return sum };
        operands.push(sum.operands.swap_remove(1 - position));
        if op == FloatOp::Sub {
            let index = if position == 0 { 2 } else { 0 };
            let subtracted = operands.remove(index);
            let (vector, at) = (subtracted.ty, subtracted.location);
            operands.insert(
                index,
                self.operate(ScalarOp::Float(FloatOp::Neg, ty), vec![subtracted], vector, at),
            );
        }
        let last_first = position == 1 && !sum.last_first;
        Operation { last_first, ..Operation::new(ScalarOp::Float(FloatOp::Fma, ty), operands) }
    }

    fn pointer_binary(&mut self, operator: Operator, left: Expr, right: Expr) -> Checked<Expr> {
        let Operator { op, whole: at, .. } = operator;
        let types = [left.ty, right.ty];
        match op {
            BinaryOp::Add if right.ty.is_integer() => return self.pointer_add(left, right, at),
            BinaryOp::Add if left.ty.is_integer() => return self.pointer_add(right, left, at),
            BinaryOp::Subtract if right.ty.is_integer() => {
                let index = vec![self.with_element(right, Arithmetic::Long)];
                let back =
                    self.operate(ScalarOp::Int(IntOp::Neg, ScalarType::I64), index, Type::LONG, at);
                return self.pointer_add(left, back, at);
            }
            _ => {}
        }
        let pointees = self.types().pointee(left.ty).zip(self.types().pointee(right.ty));
        let has_null = self.is_null(&left) || self.is_null(&right);
        self.warn_of_null_operands(&left, &right);
        if pointees.is_some() && !has_null && self.shared_space(left.ty, right.ty).is_none() {
            return self.bad_operands(
                operator,
                types,
                ": they point into different address spaces",
            );
        }
        let are_compatible = pointees.is_some_and(|(a, b)| self.types().compatible(a, b));
        if op == BinaryOp::Subtract && are_compatible {
            let stride = Expr::constant(self.stride(left.ty, at)?.max(1), Type::LONG, at);
            let addresses = vec![address_bits(left), address_bits(right)];
            let bytes =
                self.operate(ScalarOp::Int(IntOp::Sub, ScalarType::I64), addresses, Type::LONG, at);
            let divide = ScalarOp::Int(IntOp::Div(Sign::Signed), ScalarType::I64);
            return Ok(self.operate(divide, vec![bytes, stride], Type::LONG, at));
        }
        if !is_comparison(op) || !types.iter().all(|ty| ty.is_pointer() || ty.is_integer()) {
            return self.bad_operands(operator, types, "");
        }
        if !has_null
            && !are_compatible
            && !pointees.is_some_and(|(a, b)| a.is_void() || b.is_void())
        {
            let [left, right] = types.map(|ty| self.quote(ty));
            self.diagnostics.warning(
                "compare-distinct-pointer-types",
                operator.symbol,
                format!("this compares {left} with {right}"),
            );
        }
        let (left, right) = (self.cast(left, Type::SIZE, at)?, self.cast(right, Type::SIZE, at)?);
        self.binary(operator, left, right)
    }

    pub(super) fn pointer_add(
        &mut self,
        pointer: Expr,
        index: Expr,
        at: Location,
    ) -> Checked<Expr> {
        let (ty, stride) = (pointer.ty, self.stride(pointer.ty, at)?);
        let index = self.with_element(index, Arithmetic::Long);
        Ok(Expr::new(ExprKind::PointerAdd(Box::new([pointer, index]), stride), ty, at))
    }

    /// A pointer to `void` steps by bytes.
    fn stride(&mut self, pointer: Type, at: Location) -> Checked<u64> {
        let pointee = self.types().pointee(pointer).filter(|pointee| !pointee.is_void());
        match pointee.map_or(Some(1), |pointee| self.types().size(pointee)) {
            Some(size) => Ok(size),
            None => self.fail(
                at,
                format!(
                    "{} points to an incomplete type, whose size is unknown",
                    self.quote(pointer)
                ),
            ),
        }
    }

    pub(super) fn conditional(
        &mut self,
        condition: Expr,
        arms: [Expr; 2],
        at: Location,
    ) -> Checked<Expr> {
        if let Some(mask) = condition.ty.as_vector() {
            return self.select(condition, mask, arms, at);
        }
        self.warn_of_conditional(&condition, &arms, at);
        let (condition, ty) = (self.truth(condition), self.type_of_arms(&arms, at));
        let (condition, ty) = (condition?, ty?);
        let [then, otherwise] = arms.map(|arm| match ty.as_numbers() {
            Some((element, count)) => Ok(splat(self.with_element(arm, element), count)),
            None => self.cast(arm, ty, at),
        });
        Ok(choose(condition, then?, otherwise?, at))
    }

    fn type_of_arms(&mut self, [then, otherwise]: &[Expr; 2], at: Location) -> Checked<Type> {
        let (a, b) = (then.ty, otherwise.ty);
        let mismatch = |checker: &Self, reason: &str| {
            format!(
                "the values of '?:' have types {} and {}{reason}",
                checker.quote(a),
                checker.quote(b)
            )
        };
        match (a.kind, b.kind) {
            (Kind::Numbers(..), Kind::Numbers(..)) => match common_type(a, b) {
                Ok((element, count)) => Ok(Type::numbers(element, count)),
                Err(reason) => self.fail(at, mismatch(self, reason)),
            },
            (Kind::Void, _) | (_, Kind::Void) => Ok(Type::VOID),
            _ if a.kind == b.kind => Ok(a),
            (Kind::Pointer(_) | Kind::Event, _) if self.is_null(otherwise) => Ok(a),
            (_, Kind::Pointer(_) | Kind::Event) if self.is_null(then) => Ok(b),
            (Kind::Pointer(_), _) | (_, Kind::Pointer(_)) if a.is_integer() || b.is_integer() => {
                self.diagnostics.warning("conditional-type-mismatch", at, mismatch(self, ""));
                Ok(if a.is_pointer() { a } else { b })
            }
            _ => {
                let pointees = self.types().pointee(a).zip(self.types().pointee(b));
                let Some(((a, b), space)) = pointees.zip(self.shared_space(a, b)) else {
                    return self.fail(at, mismatch(self, ", which do not fit together"));
                };
                let are_compatible = self.types().compatible(a, b);
                if !are_compatible && !a.is_void() && !b.is_void() {
                    self.diagnostics.warning("pointer-type-mismatch", at, mismatch(self, ""));
                }
                let pointee = if are_compatible { a } else { Type::VOID.qualified(a.qualifiers) };
                Ok(self.program.types.pointer_to(pointee.qualified(b.qualifiers).in_space(space)))
            }
        }
    }

    /// `?:` on a vector, which tests the top bit of each component.
    fn select(
        &mut self,
        condition: Expr,
        (mask, count): (Arithmetic, u8),
        arms: [Expr; 2],
        at: Location,
    ) -> Checked<Expr> {
        let ty = match arms[0].ty.as_scalar().zip(arms[1].ty.as_scalar()) {
            Some((a, b)) => Type::numbers(a.max(b).max(Arithmetic::Char), count),
            None => self.type_of_arms(&arms, at)?,
        };
        let bits = mask.scalar_type();
        let fits = |&(element, length): &(Arithmetic, u8)| {
            element.scalar_type().as_integer() == bits && length == count
        };
        let Some((element, _)) = ty.as_numbers().filter(fits) else {
            let (condition, ty) = (self.quote(condition.ty), self.quote(ty));
            return self.fail(at, format!("{condition} cannot choose between values of type {ty}: it needs as many integers, of the same size"));
        };
        let zero = Expr::constant(0, condition.ty, at);
        let is_negative = ScalarOp::Int(IntOp::Lt(Sign::Signed), bits);
        let is_mask = matches!(
            &condition.kind,
            ExprKind::Operation(Operation {
                op: ScalarOp::IntToInt { from: ScalarType::Bool, .. },
                ..
            })
        );
        let holds = match is_mask {
            true => self.with_element(condition, Arithmetic::Bool),
            false => self.operate(
                is_negative,
                vec![condition, zero],
                Type::numbers(Arithmetic::Bool, count),
                at,
            ),
        };
        let [then, otherwise] = arms.map(|arm| splat(self.with_element(arm, element), count));
        Ok(Expr::new(ExprKind::Select(Box::new([holds, then, otherwise])), ty, at))
    }
}
