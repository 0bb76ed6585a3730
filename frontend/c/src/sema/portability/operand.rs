//! Operators and conversions that are given a type which OpenCL C does not let them take.

use refcl_builtins::capability::Capability;
use refcl_builtins::types::{AddressSpace, Arithmetic};

use crate::diagnostics::Nonportable;
use crate::sema::Checker;
use crate::sema::tree::Expr;
use crate::sema::types::{Kind, Type};
use crate::source::Location;
use crate::syntax::ast::TypeQuery;

/// Whether values of this type can only be passed around.
fn is_opaque(ty: Type) -> bool {
    matches!(ty.kind, Kind::Image(_) | Kind::Sampler | Kind::Event)
}

impl Checker<'_> {
    fn warn_of_operand(&mut self, at: Location, problem: impl std::fmt::Display) {
        self.diagnostics.nonportable(Nonportable::Operand, at, problem);
    }

    /// For `?:` on a scalar.
    pub(in crate::sema) fn warn_of_conditional(
        &mut self,
        condition: &Expr,
        arms: &[Expr; 2],
        at: Location,
    ) {
        if condition.ty.as_scalar().is_some_and(Arithmetic::is_float) {
            let found = self.quote(condition.ty);
            let problem = format!("the condition of '?:' cannot be {found}; compare it with zero");
            self.warn_of_operand(condition.location, problem);
        }
        if let Some(arm) = arms.iter().find(|arm| is_opaque(arm.ty)) {
            self.warn_of_operand(at, format!("'?:' cannot choose {}", self.quote(arm.ty)));
        }
    }

    pub(in crate::sema) fn warn_of_comma(&mut self, operands: &[Expr]) {
        let is_unfit = |it: &&Expr| matches!(it.ty.kind, Kind::Image(_) | Kind::Sampler);
        if let Some(operand) = operands.iter().find(is_unfit) {
            let problem = format!("',' cannot take {}", self.quote(operand.ty));
            self.warn_of_operand(operand.location, problem);
        }
    }

    pub(in crate::sema) fn warn_of_query(&mut self, query: TypeQuery, ty: Type, at: Location) {
        if ty.is_void() && query != TypeQuery::VecStep {
            self.warn_of_operand(at, "'void' has no size and no alignment");
        }
    }

    /// For `&base[index]`. With a constant index, that is an error.
    pub(in crate::sema) fn warn_of_component_address(
        &mut self,
        base: &Expr,
        index: &Expr,
        at: Location,
    ) {
        if base.ty.as_vector().is_some() && index.bits().is_none() {
            self.warn_of_operand(at, "a component of a vector has no address");
        }
    }

    /// For a cast that the program wrote.
    pub(in crate::sema) fn warn_of_cast(&mut self, value: &Expr, to: Type, at: Location) {
        let is_possible =
            value.ty.kind == to.kind || (to.kind == Kind::Sampler && value.ty.is_integer());
        if is_opaque(to) && is_possible {
            self.warn_of_operand(at, format!("there is no cast to {}", self.quote(to)));
        } else if self.is_null(value) {
            self.warn_of_null(value, to);
        }
    }

    /// For a null constant that becomes a `to`. Only `0` and `NULL` fit every pointer.
    pub(in crate::sema) fn warn_of_null(&mut self, null: &Expr, to: Type) {
        let Some(pointee) = self.types().pointee(null.ty) else { return };
        let has_generic = self.has(Capability::FeatureGenericAddressSpace);
        let unnamed = if has_generic { AddressSpace::Generic } else { AddressSpace::Private };
        if to.kind == Kind::Event {
            self.warn_of_operand(null.location, "a pointer is not an event; for none, write 0");
        } else if to.is_pointer()
            && pointee.space() != unnamed
            && self.shared_space(null.ty, to).is_none()
        {
            let space = pointee.space().name();
            let problem = format!("this null pointer is only for {space} memory; write 0");
            self.warn_of_operand(null.location, problem);
        }
    }

    /// For an operator on pointers.
    pub(in crate::sema) fn warn_of_null_operands(&mut self, left: &Expr, right: &Expr) {
        match (self.is_null(left), self.is_null(right)) {
            (true, false) => self.warn_of_null(left, right.ty),
            (false, true) => self.warn_of_null(right, left.ty),
            _ => {}
        }
    }

    pub(in crate::sema) fn warn_of_assignment(&mut self, target: Type, value: &Expr) {
        if target.kind == Kind::Event && value.ty.is_integer() && self.is_null(value) {
            self.warn_of_operand(value.location, "0 can only initialise an event; cast it");
        }
    }

    /// For the value that an object of type `ty` starts with.
    pub(in crate::sema) fn warn_of_sampler_value(&mut self, ty: Type, value: &Expr) {
        let is_word = matches!(value.ty.as_scalar(), Some(Arithmetic::Int | Arithmetic::UInt));
        if ty.kind == Kind::Sampler && value.ty.is_integer() && !is_word {
            let problem = format!("a sampler is made from an 'int', not {}", self.quote(value.ty));
            self.warn_of_operand(value.location, problem);
        }
    }
}
