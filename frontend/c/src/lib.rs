//! The OpenCL C compiler: preprocessor, lexer, grammar, type checking and lowering to SSA.
//! It never knows how code runs.

#![forbid(unsafe_code)]

mod diagnostics;
mod library;
mod lower;
mod names;
mod options;
mod predeclared;
mod sema;
mod source;
mod syntax;

use refcl_builtins::capability::{Capabilities, Version};
use refcl_builtins::types::FloatMode;
use refcl_ir::{Module, TranslationUnit};

pub use options::{FEATURES_FROM_2_0, MacroOption, Options, OptionsError, Warnings};

/// Room to walk the deepest tree that the parser allows. Only the pages in use take memory.
const STACK_BYTES: usize = 256 << 20;

/// A source file as the user saved it. Bytes that are not UTF-8 are read lossily.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
}

/// The device that a program is compiled for.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// The OpenCL version, which bounds `-cl-std`.
    pub version: Version,
    pub capabilities: Capabilities,
    pub embedded_profile: bool,
    pub float_mode: FloatMode,
    /// Whether `a * b + c` in one expression becomes `fma` where `FP_CONTRACT` is on.
    pub contract: bool,
    /// Whether signed arithmetic gets an assertion that it does not overflow.
    pub assert_no_signed_overflow: bool,
}

impl Default for Target {
    fn default() -> Self {
        Self {
            version: Version::V3_0,
            capabilities: Capabilities::ALL,
            embedded_profile: false,
            float_mode: FloatMode::default(),
            contract: false,
            assert_no_signed_overflow: false,
        }
    }
}

#[derive(Debug)]
pub struct Compilation {
    /// None if there was an error.
    pub module: Option<Module>,
    /// Errors and warnings, as `FILE:LINE:COLUMN: error: message` and the marked source line.
    pub log: String,
}

/// Compiles one translation unit. `headers` are found by `#include` before any file is.
pub fn compile(
    source: Source,
    headers: &[Source],
    options: &Options,
    target: &Target,
) -> Compilation {
    let compiled = std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().name("refcl-compile".into()).stack_size(STACK_BYTES);
        let job = thread.spawn_scoped(scope, || compile_here(source, headers, options, target));
        let job = job.map_err(|error| format!("the compiler's thread cannot start: {error}"))?;
        let compiled = job.join().map_err(|_| "the compiler failed, which is a bug in refcl")?;
        compiled.map_err(|error| error.to_string())
    });
    compiled.unwrap_or_else(|error| Compilation {
        module: None,
        log: format!("{}:1:1: error: {error}\n", source.name),
    })
}

fn compile_here(
    source: Source,
    headers: &[Source],
    options: &Options,
    target: &Target,
) -> Result<Compilation, OptionsError> {
    let dialect = options.dialect(target)?;
    let syntax::Parsed { unit, names, sources, mut diagnostics } =
        syntax::parse(source, headers, options, target, dialect);
    let program = sema::check(&unit, &names, &mut diagnostics, options, target, dialect);
    let module = (!diagnostics.has_errors()).then(|| {
        let mut module = lower::lower(&program, &sources, target.float_mode);
        module.source.units.push(TranslationUnit {
            name: source.name.into(),
            text: String::from_utf8_lossy(source.bytes).into(),
            options: options.text.clone(),
            headers: sources.included().map(|(name, text)| (name.into(), text.clone())).collect(),
        });
        module
    });
    Ok(Compilation { module, log: diagnostics.render(&sources) })
}
