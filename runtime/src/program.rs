//! A program that is ready to run, and the steps that lead from source to one.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use refcl_builtins::eval::HAS_SOFT_FLOAT;
use refcl_builtins::types::{AddressSpace, Rounding};
use refcl_checks::Instrumentation;
use refcl_frontend::{Options, Source, Target};
use refcl_ir::{FuncId, Global, Linkage, Module, TranslationUnit};

use crate::stack::on_large_stack;
use crate::{Device, Error, Kernel, Result, Status};

/// Clones share their program-scope variables.
#[derive(Clone, Debug)]
pub struct Program(pub(crate) Arc<Loaded>);

#[derive(Debug)]
pub(crate) struct Loaded {
    pub device: Device,
    pub memory: Arc<refcl_interp::Program>,
    pub kernels: Vec<KernelEntry>,
    log: String,
}

#[derive(Debug)]
pub(crate) struct KernelEntry {
    pub function: FuncId,
    /// Made when first needed, as most programs launch few of their kernels.
    pub prepared: OnceLock<Result<Prepared>>,
}

#[derive(Debug)]
pub(crate) struct Prepared {
    pub kernel: refcl_interp::Kernel,
    pub instrumentation: Instrumentation,
    /// Only if the kernel is to be explained.
    pub outline: Option<refcl_explain::Outline>,
}

/// A module, and what the compiler or the linker had to say.
#[derive(Clone, Debug)]
pub struct Translation {
    pub module: Arc<Module>,
    pub log: String,
}

impl Program {
    /// Compiles and links `source` with the options of `clBuildProgram`. Messages call it
    /// `file_name`. If it has errors, the error's message is the build log.
    pub fn build(
        device: &Device,
        file_name: &str,
        source: impl AsRef<[u8]>,
        options: &str,
    ) -> Result<Self> {
        let source = Source { name: file_name, bytes: source.as_ref() };
        let parsed = parse_options(device, options, Status::InvalidBuildOptions)?;
        let failure = Status::BuildProgramFailure;
        Self::load(device, compile(device, source, &[], &parsed, failure)?, failure)
    }

    /// Compiles each unit and links them. The paths of `-I` options start from `folder`.
    #[doc(hidden)]
    pub fn from_units(device: &Device, units: &[TranslationUnit], folder: &Path) -> Result<Self> {
        Self::load(device, translate(device, units, folder)?, Status::BuildProgramFailure)
    }

    /// The warnings of the build.
    pub fn log(&self) -> &str {
        &self.0.log
    }

    pub fn kernels(&self) -> impl ExactSizeIterator<Item = Kernel> {
        (0..self.0.kernels.len()).map(|index| Kernel { program: self.clone(), index })
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        self.kernels().find(|kernel| kernel.name() == name).ok_or_else(|| {
            let names = self.kernel_names().join(", ");
            let cause = format!("the program has no kernel '{name}'; its kernels are: {names}");
            Status::InvalidKernelName.because(cause)
        })
    }

    pub fn kernel_names(&self) -> Vec<&str> {
        let functions = &self.module().functions;
        self.0.kernels.iter().map(|entry| functions[entry.function].name.as_str()).collect()
    }

    #[doc(hidden)]
    pub fn module(&self) -> &Arc<Module> {
        self.0.memory.module()
    }

    /// Fails with `failure` if something that the module uses has no definition, or is too large.
    #[doc(hidden)]
    pub fn load(
        device: &Device,
        Translation { module, log }: Translation,
        failure: Status,
    ) -> Result<Self> {
        let failed = |cause: &dyn std::error::Error| failure.because(format!("{log}{cause}\n"));
        module.check_complete().map_err(|cause| failed(&cause))?;
        if !HAS_SOFT_FLOAT && module.float_mode.rounding != Rounding::NearestEven {
            let cause = "on this host, refcl's arithmetic can only round to nearest";
            return Err(failure.because(format!("{log}error: {cause}\n")));
        }
        let limit = device.profile().global_variable_bytes as u64;
        let is_too_large = |it: &&Global| it.space == AddressSpace::Global && it.size > limit;
        if let Some(Global { variable, size, .. }) = module.globals.values().find(is_too_large) {
            let name = &variable.name;
            let cause = format!("the variable '{name}' has {size} bytes; the limit is {limit}");
            return Err(failure.because(format!("{log}error: {cause}\n")));
        }
        let kernels = (module.functions.iter())
            .filter(|(_, function)| function.kernel.is_some())
            .filter(|(_, function)| function.linkage != Linkage::Imported)
            .map(|(function, _)| KernelEntry { function, prepared: OnceLock::new() })
            .collect();
        let memory = refcl_interp::Program::load(module).map_err(|cause| failed(&cause))?;
        Ok(Self(Arc::new(Loaded { device: device.clone(), memory, kernels, log })))
    }
}

pub(crate) fn translate(
    device: &Device,
    units: &[TranslationUnit],
    folder: &Path,
) -> Result<Translation> {
    let failure = Status::BuildProgramFailure;
    let (mut modules, mut log) = (Vec::new(), String::new());
    for unit in units {
        let source = Source { name: &unit.name, bytes: unit.text.as_bytes() };
        let headers =
            unit.headers.iter().map(|(name, text)| Source { name, bytes: text.as_bytes() });
        let mut options = parse_options(device, &unit.options, Status::InvalidBuildOptions)?;
        options.include_folders.iter_mut().for_each(|path| *path = folder.join(&path));
        let translation = compile(device, source, &headers.collect::<Vec<_>>(), &options, failure)?;
        log += &translation.log;
        modules.push(translation.module);
    }
    let modules: Vec<_> = modules.iter().map(Arc::as_ref).collect();
    let module =
        refcl_ir::link(&modules).map_err(|cause| failure.because(format!("{log}{cause}\n")))?;
    Ok(Translation { module: Arc::new(module), log })
}

/// `failure` also says which step the options are for.
pub fn parse_options(device: &Device, text: &str, failure: Status) -> Result<Options> {
    let is_linking = failure == Status::InvalidLinkerOptions;
    let options = if is_linking { Options::parse_for_linking(text) } else { Options::parse(text) };
    let options = options.and_then(|options| {
        options.dialect(&device.profile().target())?;
        Ok(options)
    });
    options.map_err(|cause| failure.because(format!("error: {cause}\n")))
}

pub fn compile(
    device: &Device,
    source: Source,
    headers: &[Source],
    options: &Options,
    failure: Status,
) -> Result<Translation> {
    let assert_no_signed_overflow = device.settings().check_overflow;
    let target = Target { assert_no_signed_overflow, ..device.profile().target() };
    let refcl_frontend::Compilation { module, log } =
        on_large_stack(|| Ok(refcl_frontend::compile(source, headers, options, &target)))?;
    match module {
        Some(module) => Ok(Translation { module: Arc::new(module), log }),
        None => Err(Error { status: failure, message: log }),
    }
}
