//! Lowers calls to builtin functions into IR.

mod convert;

use refcl_builtins::signature::Overload;
use refcl_ir::{Builder, Values};

pub(crate) use convert::{convert, reinterpret};

/// Emits a call. Each argument has its parameter's type, and is split into its components.
pub(crate) fn lower_call(
    _builder: &mut Builder,
    overload: &Overload,
    _arguments: &[Values],
) -> Values {
    match overload.builtin {}
}
