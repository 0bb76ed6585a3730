//! The OpenCL C compiler: preprocessor, lexer, grammar, type checking and lowering to SSA.
//! It never knows how code runs.

#![forbid(unsafe_code)]

mod diagnostics;
mod include_log;
mod lower;
mod names;
mod options;
mod predeclared;
mod sema;
mod source;
mod suggestion;
mod syntax;

use std::sync::Arc;

use refcl_builtins::capability::{Capabilities, Version};
use refcl_builtins::types::{FloatModes, PerFloat};
use refcl_ir::{Module, TranslationUnit};

pub use options::{
    FEATURES_FROM_2_0, MacroOption, Options, OptionsError, Warnings, join_options,
    options_of_version_1,
};
pub use refcl_library::Marks;
/// The debugger's expressions have C's operators and constants.
pub use syntax::{ast::BinaryOp, literal::number as parse_number};

/// The stack for reading a program. Macros and `#if` nest only so deep, and the parser recurses
/// only to drop a tree.
const READING_STACK_BYTES: usize = 12 << 20;
/// The stack for walking the trees: some for types and builtins, and some for each level of depth.
/// So no function that walks, copies or drops a tree has to think of the stack.
const WALKING_STACK_BYTES: usize = 2 << 20;
/// Unoptimised code, as in a dependent's debug build, has frames several times as large.
const STACK_BYTES_PER_LEVEL: usize = if cfg!(debug_assertions) { 64 << 10 } else { 16 << 10 };

/// A source file as the user saved it. Bytes that are not UTF-8 are read lossily.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
}

/// The device that a program is compiled for.
#[derive(Clone, Debug)]
pub struct Target {
    /// The OpenCL version, which bounds `-cl-std`.
    pub version: Version,
    pub capabilities: Capabilities,
    pub embedded_profile: bool,
    pub float_mode: FloatModes,
    /// Whether `a * b + c` in one expression becomes `fma` where `FP_CONTRACT` is on.
    pub contract: PerFloat<bool>,
    /// OpenCL C that is read before the source, and is no part of its [`TranslationUnit`].
    pub prelude: Option<Arc<str>>,
    /// Whether signed arithmetic gets an assertion that it does not overflow.
    pub assert_no_signed_overflow: bool,
    /// With [`Marks::Leeway`], no option makes the code contract or flush.
    pub marks: Marks,
}

impl Default for Target {
    fn default() -> Self {
        Self {
            version: Version::V3_1,
            capabilities: Capabilities::ALL,
            embedded_profile: false,
            float_mode: FloatModes::default(),
            contract: PerFloat::all(false),
            prelude: None,
            assert_no_signed_overflow: false,
            marks: Marks::None,
        }
    }
}

impl Target {
    /// With the arithmetic that the options ask for.
    fn as_asked_by(&self, options: &Options) -> Self {
        let mut target = self.clone();
        let is_judged = self.marks == Marks::Leeway;
        let contract = if is_judged { Some(false) } else { options.contract };
        target.contract = contract.map_or(self.contract, PerFloat::all);
        target.float_mode.float.flush_subnormals |= options.denorms_are_zero && !is_judged;
        target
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
///
/// # Panics
///
/// If the thread's stack is too small for the program, and the host cannot provide another.
pub fn compile(
    source: Source,
    headers: &[Source],
    options: &Options,
    target: &Target,
) -> Compilation {
    let dialect = match options.dialect(target) {
        Ok(dialect) => dialect,
        Err(error) => {
            let log = format!("{}:1:1: error: {error}\n", source.name);
            return Compilation { module: None, log };
        }
    };
    let syntax::Parsed { unit, names, sources, preprocessed, mut diagnostics, depth } =
        with_stack(READING_STACK_BYTES, || {
            syntax::parse(source, headers, options, target, dialect)
        });
    let module = with_stack(WALKING_STACK_BYTES + depth * STACK_BYTES_PER_LEVEL, || {
        let target_as_asked = &target.as_asked_by(options);
        let text = sema::Text { names: &names, sources: &sources, preprocessed: &preprocessed };
        let program = sema::check(&unit, text, &mut diagnostics, options, target_as_asked, dialect);
        drop(unit);
        (!diagnostics.has_errors()).then(|| lower::lower(&program, &sources, target))
    });
    let module = module.map(|mut module| {
        if options.denorms_are_zero && target.marks != Marks::Leeway {
            module.flush_subnormals();
        }
        let mut unit = TranslationUnit {
            name: source.name.into(),
            text: String::from_utf8_lossy(source.bytes).into(),
            options: options.text.clone(),
            ..TranslationUnit::default()
        };
        sources.includes.complete(&mut unit, &sources);
        module.source.units.push(unit);
        module
    });
    Compilation { module, log: diagnostics.render(&sources) }
}

/// Runs `work` on this thread, on a new stack if fewer than `bytes` are left.
fn with_stack<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(bytes, bytes, work)
}
