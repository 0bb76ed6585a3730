//! Warns of a constant index that lies outside its array.

use super::Checker;
use super::constant::integer_value;
use super::expression::Purpose;
use super::tree::{Expr, ExprKind, Place};
use super::types::Kind;
use crate::source::Location;

impl Checker<'_> {
    pub(super) fn check_bounds(
        &mut self,
        array: &Expr,
        index: &Expr,
        purpose: Purpose,
        at: Location,
    ) {
        let (Kind::Array(_, Some(length)), Some(bits), Some(element)) =
            (array.ty.kind, index.bits(), index.ty.as_scalar().filter(|it| !it.is_float()))
        else {
            return;
        };
        let index = integer_value(bits, element);
        // The place just past the end has an address, though nothing is there.
        let end = i128::from(length) + i128::from(purpose == Purpose::Address);
        let is_open_ended = length == 0 || (length == 1 && self.is_last_member(array));
        if (0..end).contains(&index) || is_open_ended || self.is_unevaluated || self.is_dead {
            return;
        }
        let plural = if length == 1 { "" } else { "s" };
        let message = format!("index {index} is outside the array of {length} element{plural}");
        self.diagnostics.warning("array-bounds", at, message);
    }

    /// An array of one element at the end of a struct is an old way to write one of any length.
    fn is_last_member(&self, array: &Expr) -> bool {
        let ExprKind::Place(Place::Member(record, index)) = &array.kind else { return false };
        self.types().body(record.ty).is_some_and(|body| index + 1 == body.fields.len())
    }
}
