//! Warns of code that is legal and is nearly always a slip of the hand, as clang does by default.
//! What comes from a macro is left alone, since macros expand to such code on purpose.

use super::Checker;
use super::expression::without_parentheses;
use crate::source::Location;
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Item, Statement, StatementKind};

/// From the end of a condition to a `;` that follows its `)`, with room for one space.
const MOST_BYTES_TO_SEMICOLON: u32 = 2;

impl Checker<'_> {
    /// `next` follows the statement in its block.
    pub(super) fn warn_of_empty_body(&mut self, statement: &Statement, next: Option<&Item>) {
        let is_before_block = matches!(next, Some(Item::Statement(it)) if matches!(*it.kind, StatementKind::Block(_)));
        let (keyword, last, body) = match &*statement.kind {
            StatementKind::If { condition, then, otherwise: None } => ("if", condition, then),
            // A loop may well do all its work in its head.
            StatementKind::While { condition, body } if is_before_block => {
                ("while", condition, body)
            }
            StatementKind::For { step: Some(step), body, .. } if is_before_block => {
                ("for", step, body)
            }
            _ => return,
        };
        let gap = body.location.start.wrapping_sub(last.location.end);
        let is_empty = matches!(*body.kind, StatementKind::Empty) && gap <= MOST_BYTES_TO_SEMICOLON;
        if is_empty && is_typed(body.location) {
            let message =
                format!("this ';' ends the '{keyword}', so what follows is not part of it");
            self.diagnostics.warning("empty-body", body.location, message);
        }
    }

    /// For an expression whose value nothing takes.
    pub(super) fn warn_of_unused_value(&mut self, expr: &Expr) {
        let ExprKind::Binary { op, operator, .. } = *without_parentheses(expr).kind else { return };
        let (name, advice) = match op {
            _ if !is_typed(operator) => return,
            BinaryOp::LogicalAnd | BinaryOp::LogicalOr => return,
            BinaryOp::Equal => ("unused-comparison", "to assign, write '='"),
            _ => ("unused-value", "to change a variable, assign to it, as in 'k += 1'"),
        };
        self.diagnostics.warning(name, operator, format!("this result is not used; {advice}"));
    }

    /// For the operands of a comma operator.
    pub(super) fn warn_of_dropped_number(&mut self, operands: &[Expr]) {
        let mut dropped = operands.iter().rev().skip(1).rev();
        let is_number =
            |it: &&Expr| matches!(*it.kind, ExprKind::Number { .. }) && is_typed(it.location);
        if let Some(number) = dropped.find(is_number).filter(|_| !self.is_unevaluated) {
            let message =
                "a comma drops this number; a vector needs its type first, as in (int2)(1, 2)";
            self.diagnostics.warning("unused-value", number.location, message);
        }
    }
}

fn is_typed(location: Location) -> bool {
    location.origin.is_none()
}
