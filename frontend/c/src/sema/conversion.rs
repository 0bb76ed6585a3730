//! Conversions: the implicit ones of assignment, casts, and tests against zero.

use refcl_builtins::op::{FloatOp, IntOp, ScalarOp};
use refcl_builtins::types::{AddressSpace, Arithmetic, ScalarType, Sign};
use refcl_ir::queue::{NULL_EVENT, NULL_QUEUE};
use refcl_library::EnqueueType;
use smallvec::smallvec;

use super::tree::{Expr, ExprKind, Operation};
use super::types::{Kind, Type};
use super::{Checked, Checker, valid};
use crate::source::Location;

/// Whether every address in `inner` is also one in `outer`.
pub(super) fn space_includes(outer: AddressSpace, inner: AddressSpace) -> bool {
    outer == inner || (outer == AddressSpace::Generic && inner != AddressSpace::Constant)
}

/// The signed integer of an element's size, which comparing vectors gives.
pub(super) fn mask_element(element: Arithmetic) -> Arithmetic {
    match element.scalar_type().bytes() {
        1 => Arithmetic::Char,
        2 => Arithmetic::Short,
        4 => Arithmetic::Int,
        _ => Arithmetic::Long,
    }
}

/// Makes a vector of `count` copies of a scalar, and leaves a vector as it is.
pub(super) fn splat(value: Expr, count: u8) -> Expr {
    let Some(element) = value.ty.as_scalar().filter(|_| count > 1) else { return value };
    let (ty, at) = (Type::numbers(element, count), value.location);
    match value.bits() {
        Some(_) => value.retyped(ty),
        None => Expr::new(ExprKind::Shuffle(Box::new(value), smallvec![0; count.into()]), ty, at),
    }
}

impl Checker<'_> {
    /// Makes an operation, or its result if that is known.
    pub(super) fn operate(
        &self,
        op: ScalarOp,
        operands: Vec<Expr>,
        ty: Type,
        at: Location,
    ) -> Expr {
        self.finish(Operation::new(op, operands), ty, at)
    }

    pub(super) fn finish(&self, operation: Operation, ty: Type, at: Location) -> Expr {
        let bits =
            std::array::from_fn(|index| operation.operands.get(index).map_or(Some(0), Expr::bits));
        if let [Some(a), Some(b), Some(c)] = bits
            && let Some(result) = self.fold(operation.op, [a, b, c])
        {
            return Expr::constant(result, ty, at);
        }
        Expr::new(ExprKind::Operation(operation), ty, at)
    }

    /// Converts each component of a scalar or a vector.
    pub(super) fn with_element(&self, value: Expr, to: Arithmetic) -> Expr {
        let Some((from, count)) = value.ty.as_numbers() else { return value };
        let (ty, at) = (Type::numbers(to, count), value.location);
        if to == Arithmetic::Bool {
            return self.nonzero(value, from, count);
        }
        if from == Arithmetic::Bool && to.is_float() {
            return self.with_element(self.with_element(value, Arithmetic::Int), to);
        }
        match refcl_library::conversion(from, to, None) {
            Some(op) => self.operate(op, vec![value], ty, at),
            None => value.retyped(ty),
        }
    }

    /// Turns a condition into what C makes of it: 1 in a scalar, and all bits set in a vector.
    pub(super) fn condition_value(&self, condition: Expr, compared: Arithmetic) -> Expr {
        match condition.ty.as_vector() {
            Some(_) => self.all_bits_if(condition, mask_element(compared)),
            None => self.with_element(condition, Arithmetic::Int),
        }
    }

    fn all_bits_if(&self, condition: Expr, to: Arithmetic) -> Expr {
        let count = condition.ty.as_numbers().map_or(1, |(_, count)| count);
        let op =
            ScalarOp::IntToInt { from: ScalarType::Bool, sign: Sign::Signed, to: to.scalar_type() };
        let at = condition.location;
        self.operate(op, vec![condition], Type::numbers(to, count), at)
    }

    fn nonzero(&self, mut value: Expr, element: Arithmetic, count: u8) -> Expr {
        if element == Arithmetic::Bool {
            return value;
        }
        if let ExprKind::Operation(operation) = &mut value.kind
            && let ScalarOp::IntToInt { from: ScalarType::Bool, .. } = operation.op
        {
            return operation.operands.remove(0);
        }
        let op = match element.scalar_type() {
            ty if ty.is_float() => ScalarOp::Float(FloatOp::Ne, ty),
            ty => ScalarOp::Int(IntOp::Ne, ty),
        };
        let (zero, at) = (Expr::constant(0, value.ty, value.location), value.location);
        self.operate(op, vec![value, zero], Type::numbers(Arithmetic::Bool, count), at)
    }

    /// Whether a scalar or a pointer is not zero.
    pub(super) fn truth(&mut self, value: Expr) -> Checked<Expr> {
        match value.ty.kind {
            Kind::Numbers(_, 1) => Ok(self.with_element(value, Arithmetic::Bool)),
            Kind::Pointer(_) => Ok(self.with_element(address_bits(value), Arithmetic::Bool)),
            Kind::Numbers(..) => {
                let found = self.quote(value.ty);
                self.fail(
                    value.location,
                    format!("a condition cannot be the vector {found}; use 'any' or 'all'"),
                )
            }
            _ => self.fail(
                value.location,
                format!("a condition must be a number or a pointer, not {}", self.quote(value.ty)),
            ),
        }
    }

    /// The integer promotions, which vectors do not have.
    pub(super) fn promote(&self, value: Expr) -> Expr {
        match value.ty.as_scalar() {
            Some(element) => self.with_element(value, element.max(Arithmetic::Int)),
            None => value,
        }
    }

    pub(super) fn is_null(&self, value: &Expr) -> bool {
        let to_void = self.types().pointee(value.ty).is_some_and(Type::is_void);
        value.bits() == Some(0) && (value.ty.is_integer() || to_void)
    }

    /// Converts as assignment does.
    pub(super) fn convert(&mut self, value: Expr, to: Type) -> Checked<Expr> {
        let (from, to, at) = (value.ty, valid(to)?.unqualified(), value.location);
        let types = |checker: &Self| format!("{} to {}", checker.quote(from), checker.quote(to));
        match (from.kind, to.kind) {
            _ if from.kind == to.kind => return Ok(value),
            (_, Kind::Pointer(_) | Kind::Event) if self.is_null(&value) => {
                self.warn_of_null(&value, to);
                return Ok(value.retyped(to));
            }
            (Kind::Pointer(_), Kind::Pointer(_)) => self.check_pointer_conversion(from, to, at)?,
            (Kind::Pointer(_), _) if to.is_integer() && to != Type::BOOL => {
                self.diagnostics.warning(
                    "int-conversion",
                    at,
                    format!("a pointer becomes an integer without a cast: {}", types(self)),
                );
            }
            (_, Kind::Pointer(_)) if from.is_integer() => {
                self.diagnostics.warning(
                    "int-conversion",
                    at,
                    format!("an integer becomes a pointer without a cast: {}", types(self)),
                );
            }
            (Kind::Numbers(..), Kind::Atomic(element)) => {
                return Ok(self.convert(value, Type::scalar(element))?.retyped(to));
            }
            (Kind::Numbers(..), Kind::AtomicFlag | Kind::Sampler) if from.is_integer() => {
                return Ok(self.with_element(value, Arithmetic::Int).retyped(to));
            }
            _ => {}
        }
        self.cast(value, to, at)
    }

    fn check_pointer_conversion(&mut self, from: Type, to: Type, at: Location) -> Checked<()> {
        let Some((source, target)) = self.types().pointee(from).zip(self.types().pointee(to))
        else {
            return Ok(());
        };
        let types = format!("{} to {}", self.quote(from), self.quote(to));
        let inner_spaces = self.types().pointee(source).zip(self.types().pointee(target));
        if !space_includes(target.space(), source.space())
            || inner_spaces.is_some_and(|(a, b)| a.space() != b.space())
        {
            return self.changes_space(from, to, at);
        }
        let (had, has) = (source.qualifiers, target.qualifiers);
        if !source.is_void() && !target.is_void() && !self.types().compatible(source, target) {
            self.diagnostics.warning(
                "incompatible-pointer-types",
                at,
                format!("conversion between incompatible pointers, from {types}"),
            );
        } else if (had.is_const && !target.is_read_only()) || (had.is_volatile && !has.is_volatile)
        {
            self.diagnostics.warning(
                "incompatible-pointer-types-discards-qualifiers",
                at,
                format!("conversion from {types} drops a qualifier"),
            );
        }
        Ok(())
    }

    fn changes_space<T>(&mut self, from: Type, to: Type, at: Location) -> Checked<T> {
        let space = |ty| self.types().pointee(ty).map_or("", |pointee| pointee.space().name());
        let reason = match (space(from), space(to)) {
            (from, to) if from == to => "the inner pointers' address spaces differ".to_owned(),
            (from, to) => format!("a pointer to {from} memory cannot become one to {to} memory"),
        };
        self.fail(
            at,
            format!("cannot convert {} to {}: {reason}", self.quote(from), self.quote(to)),
        )
    }

    pub(super) fn cast(&mut self, value: Expr, to: Type, at: Location) -> Checked<Expr> {
        let (from, to) = (value.ty, to.unqualified());
        let advice = match (from.kind, to.kind) {
            _ if from.kind == to.kind => return Ok(value),
            (_, Kind::Void) => return Ok(Expr::new(ExprKind::Discard(Box::new(value)), to, at)),
            (Kind::Numbers(Arithmetic::Bool, _), Kind::Numbers(element, count @ 2..)) => {
                let all_bits = self.all_bits_if(value, Arithmetic::Int);
                return Ok(splat(self.with_element(all_bits, element), count));
            }
            (Kind::Numbers(_, 1), Kind::Numbers(element, count)) => {
                return Ok(splat(self.with_element(value, element), count));
            }
            (Kind::Pointer(_), Kind::Numbers(element, 1)) if to.is_integer() => {
                return Ok(self.with_element(address_bits(value), element));
            }
            (_, Kind::Pointer(_)) if from.is_integer() => {
                let address = self.with_element(value, Arithmetic::ULong);
                let kind = address
                    .bits()
                    .map_or_else(|| ExprKind::IntToPointer(Box::new(address)), ExprKind::Constant);
                return Ok(Expr::new(kind, to, at));
            }
            (Kind::Pointer(_), Kind::Pointer(_)) => {
                return match self.shared_space(from, to).is_some() || self.is_null(&value) {
                    true => Ok(self.pointer_cast(value, to, at)),
                    false => self.changes_space(from, to, at),
                };
            }
            (_, Kind::Event | Kind::ReserveId) if self.is_null(&value) => {
                return Ok(value.retyped(to));
            }
            (_, Kind::Enqueue(EnqueueType::Queue)) if self.is_null(&value) => {
                return Ok(Expr::constant(NULL_QUEUE, to, at));
            }
            (_, Kind::Enqueue(EnqueueType::Event)) if self.is_null(&value) => {
                return Ok(Expr::constant(NULL_EVENT, to, at));
            }
            (_, Kind::Sampler) if from.is_integer() => return self.convert(value, to),
            (Kind::Numbers(_, from_count), Kind::Numbers(_, count)) if from_count == count => {
                format!("; use convert_{0} or as_{0}", self.types().spell(to))
            }
            _ => String::new(),
        };
        self.fail(at, format!("cannot convert {} to {}{advice}", self.quote(from), self.quote(to)))
    }

    /// The checks are told of a cast out of the generic space, unless it may have to be a constant.
    fn pointer_cast(&self, pointer: Expr, to: Type, at: Location) -> Expr {
        let space = |ty| self.types().pointee(ty).map_or(AddressSpace::Generic, Type::space);
        let mut start = &pointer;
        while let ExprKind::PointerAdd(operands, _) = &start.kind {
            start = &operands[0];
        }
        let may_be_constant = matches!(start.kind, ExprKind::AddressOf(_) | ExprKind::Constant(_));
        let narrows = space(pointer.ty) == AddressSpace::Generic && space(to) != space(pointer.ty);
        if !self.target.marks.are_for_checks() || !narrows || may_be_constant {
            return pointer.retyped(to);
        }
        let overload = refcl_library::Overload::of_cast(space(to));
        Expr::new(ExprKind::Builtin(overload.into(), [pointer].into()), to, at)
    }

    /// The address space of one pointer that includes that of the other.
    pub(super) fn shared_space(&self, a: Type, b: Type) -> Option<AddressSpace> {
        let (a, b) = (self.types().pointee(a)?.space(), self.types().pointee(b)?.space());
        [(a, b), (b, a)]
            .into_iter()
            .find(|&(outer, inner)| space_includes(outer, inner))
            .map(|(outer, _)| outer)
    }
}

/// A pointer as a `ulong`.
pub(super) fn address_bits(pointer: Expr) -> Expr {
    let at = pointer.location;
    let kind = pointer
        .bits()
        .map_or_else(|| ExprKind::PointerToInt(Box::new(pointer)), ExprKind::Constant);
    Expr::new(kind, Type::SIZE, at)
}
