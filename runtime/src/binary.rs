//! Program binaries: a header that says what a module is for, and then the module.
//!
//! The header is the magic bytes, its version, the binary type and, from version 2, a byte that
//! says whether options of the linker may change the code. The module has a version of its own.

use std::sync::Arc;

use refcl_frontend::{Options, options_of_version_1};
use refcl_ir::{Assertion, Module, Op};

use crate::program::translate;
use crate::stack::on_large_stack;
use crate::{Device, Program, Result, Settings, Status, bail};

const MAGIC: &[u8] = b"refcl program\0";
const VERSION: u8 = 2;
const FLUSH_OPTION: &str = "-cl-denorms-are-zero";

/// The discriminants are those of `cl_program_binary_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryType {
    Object = 1,
    Library = 2,
    Executable = 4,
}

#[derive(Clone)]
pub struct Binary {
    pub binary_type: BinaryType,
    pub module: Arc<Module>,
    /// False for a library that was made without `-enable-link-options`.
    pub takes_link_options: bool,
}

impl Program {
    /// What `clCreateProgramWithBinary` takes.
    #[doc(hidden)]
    pub fn binary(&self) -> Vec<u8> {
        Binary::new(BinaryType::Executable, self.module().clone()).to_bytes()
    }
}

impl Binary {
    pub fn new(binary_type: BinaryType, module: Arc<Module>) -> Self {
        Self { binary_type, module, takes_link_options: binary_type != BinaryType::Library }
    }

    /// The module, as the options of a link or of a build leave it.
    pub fn module_under(&self, options: &Options) -> Arc<Module> {
        let mut module = self.module.clone();
        if options.denorms_are_zero && self.takes_link_options {
            let module = Arc::make_mut(&mut module);
            module.flush_subnormals();
            // A capture builds the units again, and must get the same code.
            let units = module.source.units.iter_mut();
            for unit in units.filter(|unit| !unit.options.ends_with(FLUSH_OPTION)) {
                unit.options += &format!(" {FLUSH_OPTION}");
            }
        }
        module
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let header = [VERSION, self.binary_type as u8, self.takes_link_options.into()];
        [MAGIC, &header, &self.module.to_bytes()].concat()
    }

    /// Checks are compiled in, so for a device that wants other ones, or more options, the module is
    /// made again from its source.
    pub fn from_bytes(device: &Device, bytes: &[u8]) -> Result<Self> {
        let (version, binary_type, takes_link_options, module) = match bytes.strip_prefix(MAGIC) {
            Some(&[1, ty, ref module @ ..]) => (1, ty, ty != BinaryType::Library as u8, module),
            Some(&[VERSION, ty, takes, ref module @ ..]) => (VERSION, ty, takes != 0, module),
            _ => bail!(InvalidBinary, "this is not a program binary of this version of refcl"),
        };
        let binary_type = match binary_type {
            1 => BinaryType::Object,
            2 => BinaryType::Library,
            4 => BinaryType::Executable,
            _ => bail!(InvalidBinary, "the binary's header is damaged"),
        };
        let decode = || Module::from_bytes(module).map_err(|it| Status::InvalidBinary.because(it));
        let mut module = on_large_stack(decode)?;
        if version == 1 {
            for unit in &mut module.source.units {
                // These two had no effect on the code, so they must have none on a capture of it.
                let options =
                    unit.options.replace(FLUSH_OPTION, "").replace("-ffp-contract=off", "");
                unit.options = options_of_version_1(&options);
            }
        }
        let mut instructions = module.functions.values().flat_map(|it| it.insts.values());
        let checks_overflow =
            instructions.any(|it| it.op == Op::Assert(Assertion::NoSignedOverflow));
        let Settings { check_overflow, build_options, .. } = device.settings();
        let is_as_wanted = checks_overflow == *check_overflow
            && build_options.is_empty()
            && !device.checks_kernels();
        let module = match module.source.units.is_empty() || is_as_wanted {
            true => Arc::new(module),
            false => {
                let rebuilt = translate(device, &module.source.units, "".as_ref());
                rebuilt.map_err(|log| Status::InvalidBinary.because(log))?.module
            }
        };
        Ok(Self { binary_type, module, takes_link_options })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Argument, Buffer, Range};

    #[test]
    fn overflow_is_checked_as_the_loading_device_asks() {
        let device = |check_overflow| {
            Device::new(Settings { check_overflow, print_findings: false, ..Settings::default() })
        };
        let source = "kernel void twice(global int *n) { *n *= 2; }";
        for [when_built, when_loaded] in [[false, true], [true, false]] {
            let bytes = Program::build(&device(when_built), "k.cl", source, "").unwrap().binary();
            let device = device(when_loaded);
            let module = Binary::from_bytes(&device, &bytes).unwrap().module;
            let translation = crate::program::Translation { module, log: String::new() };
            let program = Program::load(&device, translation, Status::InvalidBinary).unwrap();
            let n = Argument::from(&Buffer::from_slice(&[i32::MAX]).unwrap());
            let outcome = program.kernel("twice").unwrap().launch(Range::new(&[1]), &[n]).unwrap();
            assert_eq!(outcome.findings.len(), usize::from(when_loaded));
        }
    }

    #[test]
    fn a_binary_keeps_the_arithmetic_of_each_type() {
        let mut settings = Settings::default();
        settings.profile.half.rounding = Some(crate::Rounding::TowardZero);
        settings.profile.double.flush_subnormals = true;
        let program = Program::build(&Device::new(settings), "k.cl", "", "").unwrap();
        let read = Binary::from_bytes(&Device::new(Settings::default()), &program.binary());
        let modes = read.unwrap().module.float_mode;
        assert_eq!(modes, program.module().float_mode);
        assert!(modes.double.flush_subnormals && modes.half.rounding != modes.float.rounding);
    }

    #[test]
    fn the_options_in_a_version_1_binary_still_describe_its_code() {
        let device = Device::new(Settings::default());
        let program = Program::build(&device, "k.cl", "", "").unwrap();
        let mut module = Module::clone(program.module());
        module.source.units[0].options = "-D 'N=1 + 2' -cl-denorms-are-zero".into();
        let options_read_from = |header: &[u8]| {
            let binary = Binary::from_bytes(&device, &[MAGIC, header, &module.to_bytes()].concat());
            binary.unwrap().module.source.units[0].options.clone()
        };
        assert_eq!(options_read_from(&[1, 4]), "-D \"N=1 + 2\"");
        assert_eq!(options_read_from(&[VERSION, 4, 1]), module.source.units[0].options);
    }
}
