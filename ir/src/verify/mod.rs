//! Checks that a module is well formed. No later stage may panic on a module that passes.
//!
//! Ids are checked throughout the tables. Types and dominance are checked in reachable blocks,
//! as nothing reads the others. Recursion is left to [`Module::check_complete`].

mod body;
mod signature;
mod tables;

pub use self::signature::is_legal;
use crate::{Function, Module};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid IR: {0}")]
pub struct VerifyError(String);

type Verdict = Result<(), VerifyError>;

impl VerifyError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    fn within(self, place: impl std::fmt::Display) -> Self {
        Self(format!("{place}: {}", self.0))
    }
}

/// Returns an error with the formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::VerifyError::new(format!($($message)+)));
        }
    };
}
use require;

pub fn verify(module: &Module) -> Result<(), VerifyError> {
    tables::check_source(&module.source)?;
    for global in module.globals.values() {
        let name = &global.variable.name;
        tables::check_global(module, global).map_err(|e| e.within(format!("variable '{name}'")))?;
    }
    module.functions.values().try_for_each(|function| verify_function(module, function))
}

/// The function need not be one of the module's, whose other parts must be valid.
pub fn verify_function(module: &Module, function: &Function) -> Result<(), VerifyError> {
    tables::check_function(module, function)
        .and_then(|()| body::check(module, function))
        .map_err(|error| error.within(format!("function '{}'", function.name)))
}
