//! Assignment, compound assignment, `++` and `--`.

use refcl_builtins::types::{AddressSpace, Arithmetic};

use super::operator::Operator;
use super::tree::{Assignment, Expr, ExprKind, Place};
use super::types::{Kind, Type};
use super::{Checked, Checker};
use crate::source::Location;
use crate::syntax::ast::{self, BinaryOp};

impl Checker<'_> {
    pub(super) fn assign(
        &mut self,
        operator: Option<Operator>,
        target: &ast::Expr,
        value: &ast::Expr,
        at: Location,
    ) -> Checked<Expr> {
        let (target, value) = (self.writable(target), self.value(value));
        let (target, value) = (target?, value?);
        match operator {
            Some(operator) => self.update(target, operator, value, Assignment::Update),
            None => {
                self.warn_of_assignment(target.ty, &value);
                self.store(target, value, Assignment::Plain, at)
            }
        }
    }

    /// `++` when `op` adds, and `--` when it subtracts.
    pub(super) fn step(
        &mut self,
        op: BinaryOp,
        assignment: Assignment,
        target: &ast::Expr,
        at: Location,
    ) -> Checked<Expr> {
        let target = self.writable(target)?;
        let steps = match target.ty.kind {
            Kind::Numbers(element, count) => count == 1 || !element.is_float(),
            kind => matches!(kind, Kind::Pointer(_)),
        };
        if !steps {
            let found = self.quote(target.ty.unqualified());
            return self.fail(at, format!("'{0}{0}' cannot take {found}", op.spelling()));
        }
        let one = Expr::constant(1, Type::scalar(Arithmetic::Char), at);
        self.update(target, Operator { op, symbol: at, whole: at }, one, assignment)
    }

    fn update(
        &mut self,
        target: Expr,
        operator: Operator,
        operand: Expr,
        assignment: Assignment,
    ) -> Checked<Expr> {
        let previous = Expr::new(ExprKind::Previous, target.ty.unqualified(), target.location);
        let value = self.binary(operator, previous, operand)?;
        self.store(target, value, assignment, operator.whole)
    }

    fn store(
        &mut self,
        target: Expr,
        value: Expr,
        assignment: Assignment,
        at: Location,
    ) -> Checked<Expr> {
        let value = self.convert(value, target.ty)?;
        let ty = value.ty;
        Ok(Expr::new(ExprKind::Assign(Box::new([target, value]), assignment), ty, at))
    }

    fn writable(&mut self, target: &ast::Expr) -> Checked<Expr> {
        let target = self.expression(target)?;
        let (ty, at) = (target.ty, target.location);
        let problem = match (&target.kind, ty.kind) {
            _ if !is_object(&target) => {
                "this is a value, not a place that can be assigned to".to_owned()
            }
            (_, Kind::Atomic(_) | Kind::AtomicFlag) => {
                format!(
                    "{} can only be changed by the atomic functions",
                    self.quote(ty.unqualified())
                )
            }
            (_, Kind::Array(..) | Kind::Image(_) | Kind::Pipe(..) | Kind::Sampler | Kind::Void) => {
                format!("an object of type {} cannot be assigned to", self.quote(ty.unqualified()))
            }
            _ if ty.space() == AddressSpace::Constant => {
                "'constant' memory cannot be written".to_owned()
            }
            _ if ty.qualifiers.is_const => {
                format!("this has type {}, so it cannot be written", self.quote(ty))
            }
            _ if self.types().body(ty).is_some_and(|body| body.has_const_member) => {
                format!("{} has a 'const' member, so it cannot be written whole", self.quote(ty))
            }
            (ExprKind::Place(Place::Components(_, components)), _)
                if (1..components.len())
                    .any(|end| components[..end].contains(&components[end])) =>
            {
                "this names a component twice, so it cannot be assigned to".to_owned()
            }
            _ => {
                self.require_half_values(ty, at)?;
                return self.require_complete(ty, at).map(|_| target);
            }
        };
        self.fail(at, problem)
    }
}

/// Whether this is an lvalue: a place that is not just a part of some value.
pub(super) fn is_object(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Place(Place::Member(whole, _) | Place::Components(whole, _)) => is_object(whole),
        _ => expr.is_place(),
    }
}
