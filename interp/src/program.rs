//! A module whose variables have been given memory, and its kernels.

use std::sync::Arc;

use refcl_ir::{Function, Module};

use crate::OutOfMemory;

#[derive(Debug)]
pub struct Program {
    module: Arc<Module>,
}

impl Program {
    /// Allocates and initialises the program-scope variables of a verified, linked module.
    pub fn load(module: Arc<Module>) -> Result<Arc<Self>, OutOfMemory> {
        Ok(Arc::new(Self { module }))
    }

    pub fn module(&self) -> &Arc<Module> {
        &self.module
    }
}

/// A kernel that is ready to launch. It keeps the bytecode of its launches, so make it once.
#[derive(Debug)]
pub struct Kernel {
    program: Arc<Program>,
    function: Function,
}

impl Kernel {
    /// `function` is what [`refcl_ir::passes::prepare`] made, perhaps with probes added.
    pub fn new(program: Arc<Program>, function: Function) -> Self {
        Self { program, function }
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn function(&self) -> &Function {
        &self.function
    }

    /// The size of the local variables that it uses, without its arguments.
    pub fn local_bytes(&self) -> u64 {
        todo!()
    }

    /// The size of one work-item's variables that are not in registers.
    pub fn private_bytes(&self) -> u64 {
        todo!()
    }
}
