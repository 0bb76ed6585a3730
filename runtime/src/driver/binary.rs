//! Program binaries: a header that says what a module is for, and then the module.

use std::sync::Arc;

use refcl_ir::Module;

use crate::stack::on_large_stack;
use crate::{Program, Result, Status, bail};

/// The last byte is the header's version. The module has a version of its own.
const MAGIC: &[u8] = b"refcl program\0\x01";

/// The discriminants are those of `cl_program_binary_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryType {
    Object = 1,
    Library = 2,
    Executable = 4,
}

#[derive(Clone)]
pub(super) struct Binary {
    pub binary_type: BinaryType,
    pub module: Arc<Module>,
}

impl Program {
    /// What `clCreateProgramWithBinary` takes.
    #[doc(hidden)]
    pub fn binary(&self) -> Vec<u8> {
        Binary { binary_type: BinaryType::Executable, module: self.module().clone() }.to_bytes()
    }
}

impl Binary {
    pub fn to_bytes(&self) -> Vec<u8> {
        [MAGIC, &[self.binary_type as u8], &self.module.to_bytes()].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (binary_type, module) = match bytes.strip_prefix(MAGIC) {
            Some([1, module @ ..]) => (BinaryType::Object, module),
            Some([2, module @ ..]) => (BinaryType::Library, module),
            Some([4, module @ ..]) => (BinaryType::Executable, module),
            _ => bail!(InvalidBinary, "this is not a program binary of this version of refcl"),
        };
        let decode = || Module::from_bytes(module).map_err(|it| Status::InvalidBinary.because(it));
        Ok(Self { binary_type, module: Arc::new(on_large_stack(decode)?) })
    }
}
