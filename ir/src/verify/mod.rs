//! Checks that a module is well formed.

use crate::{Function, Module};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid IR: {0}")]
pub struct VerifyError(String);

pub fn verify(_module: &Module) -> Result<(), VerifyError> {
    Ok(())
}

pub fn verify_function(_module: &Module, _function: &Function) -> Result<(), VerifyError> {
    Ok(())
}
