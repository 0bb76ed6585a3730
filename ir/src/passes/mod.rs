//! Turns a kernel and all that it calls into one function for the engine.

use crate::{FuncId, Function, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Level {
    Debug,
    Checked,
    Full,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PrepareError {
    #[error("the kernel is too large")]
    TooLarge,
}

pub fn prepare(module: &Module, kernel: FuncId, _level: Level) -> Result<Function, PrepareError> {
    Ok(module.functions[kernel].clone())
}
