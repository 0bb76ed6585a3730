//! The steps that several fuzzers share.

use std::sync::Arc;

use refcl_frontend::{Options, Source, Target};
use refcl_ir::passes::{self, Level};
use refcl_ir::{Linkage, Module};

/// What the runtime gives to the same work.
const STACK_BYTES: usize = 16 << 20;

pub fn compile(bytes: &[u8], options: &str) -> Option<Module> {
    let header = Source { name: "header.h", bytes: b"#pragma once\n#define TWICE(x) x, x\n" };
    let (source, options) = (Source { name: "input.cl", bytes }, Options::parse(options).ok()?);
    refcl_frontend::compile(source, &[header], &options, &Target::default()).module
}

/// Takes each kernel as far as a launch would, short of running it. No step may panic on a module
/// that the verifier accepts.
pub fn prepare_kernels(module: Module) {
    let prepare = || {
        let module = Arc::new(module);
        module.check_complete().ok()?;
        let program = refcl_interp::Program::load(module.clone()).ok()?;
        for (id, function) in module.functions.iter() {
            if function.kernel.is_some() && function.linkage != Linkage::Imported {
                for level in [Level::Checked, Level::Full] {
                    let prepared = passes::prepare(&module, id, level).ok()?;
                    refcl_interp::Kernel::new(program.clone(), prepared);
                }
            }
        }
        Some(())
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, prepare).unwrap();
    });
}
