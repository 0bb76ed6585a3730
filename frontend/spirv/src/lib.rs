//! Reads a SPIR-V module of the OpenCL environment into SSA. It never knows how code runs.
//!
//! SPIR-V is in SSA form already, and differs from the IR in these ways:
//!
//! | SPIR-V has | It becomes |
//! |---|---|
//! | Vectors, structs and arrays as values | Their *parts*: each scalar and pointer, in the order of memory |
//! | Integers of any width | The next wider machine type, with the upper bits zero |
//! | Typed pointers and storage classes | Plain pointers, and arithmetic on bytes |
//! | `OpPhi` | Block parameters |
//! | Built-in variables | A slot in each function that uses one |
//! | An instruction for each builtin | A call by its name in OpenCL C, so both languages share one definition |
//! | `OpUndef` | Zero. Optimisers use it for what no one reads, so it is no sign of a fault |
//!
//! Much of what real compilers produce fails `spirv-val`, so the reader asks only for what it needs.
//! Whatever it lets through, the IR's verifier then checks.

#![forbid(unsafe_code)]

mod block;
mod constants;
mod debug;
mod environment;
mod error;
mod index;
mod kernel;
mod lower;
mod reader;
mod toolchains;
mod types;
mod variables;
mod words;

use refcl_builtins::capability::Capabilities;
use refcl_builtins::types::FloatModes;
use refcl_ir::{Intermediate, Module};
use refcl_library::Marks;
use spirv::{Decoration, FPFastMathMode};

pub use environment::{Environment, MINOR_VERSIONS};
pub use error::Error;
pub use words::is_spirv;

use error::Result;
use index::Index;
use reader::Reader;

/// The device that a module is read for, and what the build asks of it.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub capabilities: Capabilities,
    pub float_mode: FloatModes,
    pub marks: Marks,
    /// Whether arithmetic that promises no signed wrapping gets an assertion of that.
    pub assert_no_signed_overflow: bool,
    /// Whether the group size must divide the global size.
    pub uniform_groups: bool,
}

/// Gives the module, which is verified, or else a line for the build log. Messages call it `name`.
pub fn translate(name: &str, input: &Intermediate, target: Target) -> Result<Module, String> {
    with_index(&input.bytes, |index| {
        environment::check(index, target.capabilities)?;
        Reader::new(name, index, &input.constants, target).read()
    })
    .map_err(|error| error.log_line(name))
}

/// Checks as much as is known before a build: that the bytes are a whole module of instructions.
pub fn check(bytes: &[u8]) -> Result<()> {
    with_index(bytes, |_| Ok(()))
}

/// The size in bytes of the specialisation constant with this number, if the module has it.
pub fn constant_size(bytes: &[u8], number: u32) -> Option<usize> {
    with_index(bytes, |index| Ok(constants::size(index, number))).ok()?
}

/// The liberties that a module lets a device take in some floating-point operation.
#[derive(Clone, Copy, Debug, Default)]
pub struct FastMath {
    pub is_unsafe: bool,
    pub finite_only: bool,
    pub no_signed_zeros: bool,
}

pub fn fast_math(bytes: &[u8]) -> FastMath {
    use FPFastMathMode as Mode;
    let bits = with_index(bytes, |index| Ok(index.all_bits(Decoration::FPFastMathMode)));
    let has = |wanted: Mode| bits.as_ref().is_ok_and(|bits| bits & wanted.bits() != 0);
    FastMath {
        is_unsafe: has(Mode::FAST
            | Mode::ALLOW_RECIP
            | Mode::ALLOW_REASSOC
            | Mode::ALLOW_TRANSFORM),
        finite_only: has(Mode::FAST | Mode::NOT_NAN | Mode::NOT_INF),
        no_signed_zeros: has(Mode::NSZ),
    }
}

fn with_index<T>(bytes: &[u8], work: impl FnOnce(&Index) -> Result<T>) -> Result<T> {
    let words = words::decode(bytes)?;
    work(&Index::new(&words::instructions(&words)?)?)
}
