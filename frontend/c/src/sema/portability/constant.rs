//! Expressions whose values refcl can work out, but which C does not count as constant.

use crate::diagnostics::Nonportable;
use crate::sema::Checker;
use crate::sema::expression::{STRING_LITERAL, without_parentheses};
use crate::sema::initializer::COMPOUND_LITERAL;
use crate::sema::scope::Binding;
use crate::sema::tree::{Expr, ExprKind, Place};
use crate::source::Location;
use crate::syntax::ast::{self, ExprKind as Syntax, UnaryOp};

impl Checker<'_> {
    /// For any value that had to be constant. Clang reads whole `const` numbers and pointers, but
    /// no part of an array, a struct or a vector.
    pub(in crate::sema) fn warn_of_folded_read(&mut self, value: &Expr) {
        if let Some(at) = self.first_read_of_a_part(value) {
            let problem = "a constant expression cannot read an array, a struct or a component";
            self.diagnostics.nonportable(Nonportable::Constant, at, problem);
        }
    }

    fn first_read_of_a_part(&self, value: &Expr) -> Option<Location> {
        let operands = match &value.kind {
            ExprKind::Load(place) => return self.is_part(place).then_some(value.location),
            // A shuffle of a scalar only makes a vector of it.
            ExprKind::Shuffle(whole, _) if whole.ty.as_vector().is_some() => {
                return Some(value.location);
            }
            ExprKind::Shuffle(operand, _) | ExprKind::Reinterpret(operand) => {
                std::slice::from_ref(&**operand)
            }
            ExprKind::Operation(operation) => &operation.operands,
            ExprKind::Concatenate(operands) | ExprKind::Comma(operands) => operands,
            ExprKind::Conditional(operands) | ExprKind::Select(operands) => &operands[..],
            ExprKind::PointerAdd(operands, _) => &operands[..],
            _ => return None,
        };
        operands.iter().find_map(|operand| self.first_read_of_a_part(operand))
    }

    fn is_part(&self, place: &Expr) -> bool {
        match &place.kind {
            ExprKind::Place(Place::Member(..) | Place::Components(..)) => true,
            ExprKind::Place(Place::Dereference(pointer)) => !self.points_into_literal(pointer),
            ExprKind::Place(Place::Global(global)) => {
                let name = &*self.program.globals[*global].variable.name;
                place.ty.is_aggregate() && name != COMPOUND_LITERAL
            }
            _ => false,
        }
    }

    fn points_into_literal(&self, pointer: &Expr) -> bool {
        match &pointer.kind {
            ExprKind::PointerAdd(operands, _) => self.points_into_literal(&operands[0]),
            ExprKind::AddressOf(place) => matches!(
                place.kind,
                ExprKind::Place(Place::Global(global))
                    if &*self.program.globals[global].variable.name == STRING_LITERAL
            ),
            _ => false,
        }
    }

    /// The length of an array has a stricter rule, on how it is written: it is made of integers,
    /// and of floating constants that are cast at once.
    pub(in crate::sema) fn warn_of_folded_length(&mut self, length: &ast::Expr) {
        if let Some(at) = self.first_non_integer(length) {
            let problem = "the length of an array can be computed only from integer constants";
            self.diagnostics.nonportable(Nonportable::Constant, at, problem);
        }
    }

    fn first_non_integer(&self, expr: &ast::Expr) -> Option<Location> {
        let search = |operand| self.first_non_integer(operand);
        let is_allowed = match &*expr.kind {
            Syntax::Number { ty, .. } => !ty.is_float(),
            Syntax::Identifier(symbol) => {
                let variable = match self.scopes.names.visible(*symbol)?.meaning {
                    Binding::Local(local) => &self.function.locals[local],
                    Binding::Global(global) => &self.program.globals[global].variable,
                    _ => return None,
                };
                variable.ty.is_integer() && variable.known.is_some()
            }
            Syntax::Cast { operand, .. }
                if matches!(*without_parentheses(operand).kind, Syntax::Number { .. }) =>
            {
                true
            }
            Syntax::Unary { op: UnaryOp::AddressOf, .. } | Syntax::Comma(_) => false,
            Syntax::Parenthesized(operand)
            | Syntax::Unary { operand, .. }
            | Syntax::Cast { operand, .. } => return search(operand),
            Syntax::Binary { left, right, .. } => return search(left).or_else(|| search(right)),
            Syntax::Conditional { condition, then, otherwise } => {
                return [condition, otherwise].into_iter().chain(then).find_map(search);
            }
            _ => true,
        };
        (!is_allowed).then_some(expr.location)
    }
}
