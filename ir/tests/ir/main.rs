//! Tests of the IR through its public interface.

mod analysis;
mod binary;
mod generator;
mod link;
mod machine;
mod passes;
mod random_programs;
mod verify;

use refcl_frontend::{Options, Source, Target};
use refcl_ir::Module;

/// The compiler is the shortest way to write realistic IR.
fn compile(name: &str, text: &str) -> Module {
    let source = Source { name, bytes: text.as_bytes() };
    let compilation = refcl_frontend::compile(source, &[], &Options::default(), &Target::default());
    compilation.module.unwrap_or_else(|| panic!("{}", compilation.log))
}

fn prepare(module: &Module, level: refcl_ir::passes::Level) -> refcl_ir::Function {
    let (kernel, _) = module.functions.iter().find(|(_, it)| it.kernel.is_some()).unwrap();
    refcl_ir::passes::prepare(module, kernel, level).unwrap()
}
