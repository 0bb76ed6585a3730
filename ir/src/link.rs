//! Joins modules by symbol.

use crate::Module;

/// One `FILE:LINE:COLUMN: error: message` line for each fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.join("\n"))]
pub struct LinkError(Vec<String>);

pub fn link(_modules: &[&Module]) -> Result<Module, LinkError> {
    todo!()
}

impl Module {
    pub fn check_complete(&self) -> Result<(), LinkError> {
        Ok(())
    }
}
