//! A program that is ready to run, and the steps that lead from source to one.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::sync::Arc;

use refcl_builtins::capability::Version;
use refcl_builtins::types::AddressSpace;
use refcl_checks::Coverage;
use refcl_frontend::{Marks, Options, Source, Target};
use refcl_ir::{FuncId, Global, Intermediate, Linkage, Module, TranslationUnit, clear_variables};

use crate::prepare::Preparations;
use crate::stack::on_large_stack;
use crate::{Capability, Device, Error, Kernel, Result, Status};

/// Clones share their program-scope variables.
#[derive(Clone, Debug)]
pub struct Program(pub(crate) Arc<Loaded>);

#[derive(Debug)]
pub(crate) struct Loaded {
    pub device: Device,
    pub memory: Arc<refcl_interp::Program>,
    /// Those that the host can launch come first, then the blocks.
    pub kernels: Vec<KernelEntry>,
    host_kernels: usize,
    pub coverage: Option<Coverage>,
    /// Equal for programs of the same sources and options.
    pub fingerprint: u64,
    log: String,
}

impl Loaded {
    pub fn write_coverage(&self) {
        if let Some(Err(problem)) = self.coverage.as_ref().map(Coverage::write) {
            self.device.reporter().cannot_write(&problem);
        }
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        self.write_coverage();
    }
}

#[derive(Debug)]
pub(crate) struct KernelEntry {
    pub function: FuncId,
    pub preparations: Preparations,
}

/// A module, and what the compiler or the linker had to say.
#[derive(Clone, Debug)]
pub struct Translation {
    pub module: Arc<Module>,
    pub log: String,
}

impl Program {
    /// Compiles and links `source` with the options of `clBuildProgram`. Messages call it
    /// `file_name`. It may be OpenCL C or a SPIR-V module. If it has errors, the error's message is the build log.
    pub fn build(
        device: &Device,
        file_name: &str,
        source: impl AsRef<[u8]>,
        options: &str,
    ) -> Result<Self> {
        let source = Source { name: file_name, bytes: source.as_ref() };
        let parsed = parse_options(device, options, Status::InvalidBuildOptions)?;
        let failure = Status::BuildProgramFailure;
        let translation = match refcl_spirv::is_spirv(source.bytes) {
            true => compile_spirv(device, file_name, &source.bytes.into(), &parsed, failure),
            false => compile(device, source, &[], &parsed, failure),
        };
        Self::load(device, translation?, failure)
    }

    /// Compiles each unit and links them. The paths of `-I` options start from `folder`.
    #[doc(hidden)]
    pub fn from_units(device: &Device, units: &[TranslationUnit], folder: &Path) -> Result<Self> {
        Self::load(device, translate(device, units, folder)?, Status::BuildProgramFailure)
    }

    /// The same program, with its variables as they start.
    #[doc(hidden)]
    pub fn reloaded(&self) -> Result<Self> {
        let translation = Translation { module: self.module().clone(), log: String::new() };
        Self::load(self.device(), translation, Status::BuildProgramFailure)
    }

    #[doc(hidden)]
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Whether one launch of it can leave something behind for the next.
    #[doc(hidden)]
    pub fn has_state(&self) -> bool {
        self.module().globals.values().any(|global| global.space == AddressSpace::Global)
    }

    /// The warnings of the build.
    pub fn log(&self) -> &str {
        &self.0.log
    }

    pub fn kernels(&self) -> impl ExactSizeIterator<Item = Kernel> {
        (0..self.0.host_kernels).map(|index| Kernel { program: self.clone(), index })
    }

    pub(crate) fn block(&self, function: FuncId) -> Kernel {
        let blocks = &self.0.kernels[self.0.host_kernels..];
        let index = self.0.host_kernels + blocks.partition_point(|it| it.function < function);
        Kernel { program: self.clone(), index }
    }

    /// A kernel of C++ is found by its mangled name, or by its own.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let by_entry = self.kernels().find(|kernel| kernel.entry_name() == name);
        by_entry.or_else(|| self.kernels().find(|kernel| kernel.name() == name)).ok_or_else(|| {
            let names = self.kernel_names().join(", ");
            let cause = format!("the program has no kernel '{name}'; its kernels are: {names}");
            Status::InvalidKernelName.because(cause)
        })
    }

    pub fn kernel_names(&self) -> Vec<&str> {
        let functions = &self.module().functions;
        let entries = &self.0.kernels[..self.0.host_kernels];
        entries.iter().map(|entry| functions[entry.function].entry_name()).collect()
    }

    #[doc(hidden)]
    pub fn module(&self) -> &Arc<Module> {
        self.0.memory.module()
    }

    /// The memory of the variable that the host knows by this name.
    #[doc(hidden)]
    pub fn variable(&self, name: &str) -> Option<&refcl_interp::View> {
        let mut globals = self.module().globals.iter();
        self.0.memory.variable(globals.find(|(_, it)| it.host_name.as_deref() == Some(name))?.0)
    }

    /// Fails with `failure` if something that the module uses has no definition, or is too large.
    #[doc(hidden)]
    pub fn load(device: &Device, translation: Translation, failure: Status) -> Result<Self> {
        Self::load_quietly(device, translation, failure)
            .inspect_err(|it| device.show_failed_build(it))
    }

    fn load_quietly(
        device: &Device,
        Translation { mut module, log }: Translation,
        failure: Status,
    ) -> Result<Self> {
        let failed = |cause: &dyn std::error::Error| failure.because(format!("{log}{cause}\n"));
        module.check_complete().map_err(|cause| failed(&cause))?;
        for Global { variable, size, space, .. } in module.globals.values() {
            let (name, limit) = match space {
                AddressSpace::Global => {
                    (&variable.name, device.profile().global_variable_bytes as u64)
                }
                AddressSpace::Constant => (&variable.name, device.profile().constant_buffer_bytes),
                _ => continue,
            };
            if *size <= limit {
                continue;
            }
            let cause = format!("the variable '{name}' has {size} bytes; the limit is {limit}");
            return Err(failure.because(format!("{log}error: {cause}\n")));
        }
        if device.profile().zeroes_private_memory {
            Arc::make_mut(&mut module).functions.values_mut().for_each(clear_variables);
        }
        let mut kernels: Vec<_> = (module.functions.iter())
            .filter(|(_, function)| function.kernel.is_some())
            .filter(|(_, function)| function.linkage != Linkage::Imported)
            .map(|(function, _)| KernelEntry { function, preparations: Preparations::default() })
            .collect();
        let is_block = |entry: &KernelEntry| {
            module.functions[entry.function].kernel.as_ref().is_some_and(|it| it.is_block)
        };
        kernels.sort_by_key(is_block);
        let host_kernels = kernels.partition_point(|entry| !is_block(entry));
        let coverage = device.settings().coverage.clone();
        let coverage = coverage.map(|path| Coverage::new(Module::clone(&module), path));
        let fingerprint = BuildHasherDefault::<DefaultHasher>::new().hash_one(&module.source.units);
        let memory = refcl_interp::Program::load(module).map_err(|cause| failed(&cause))?;
        let loaded = Arc::new(Loaded {
            device: device.clone(),
            memory,
            kernels,
            host_kernels,
            coverage,
            fingerprint,
            log: log.clone(),
        });
        if loaded.coverage.is_some() {
            // What never runs is to be listed too.
            loaded.write_coverage();
            device.note_covered(&loaded);
        }
        let program = Self(loaded);
        for kernel in program.kernels().filter(|kernel| kernel.info().is_constructor) {
            kernel.construct().map_err(|cause| failed(&cause))?;
        }
        Ok(program)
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
        let translation = match &unit.intermediate {
            Some(module) => compile_spirv(device, &unit.name, module, &options, failure)?,
            None => compile(device, source, &headers.collect::<Vec<_>>(), &options, failure)?,
        };
        log += &translation.log;
        modules.push(translation.module);
    }
    let modules: Vec<_> = modules.iter().map(Arc::as_ref).collect();
    let module =
        link(device, &modules).map_err(|cause| failure.because(format!("{log}{cause}\n")))?;
    Ok(Translation { module: Arc::new(module), log })
}

/// If any part was compiled for uniform work-groups, all kernels need them.
pub fn link(device: &Device, modules: &[&Module]) -> Result<Module, refcl_ir::LinkError> {
    let mut module = refcl_ir::link(modules)?;
    let needs_uniform_groups = |unit: &TranslationUnit| {
        let options = Options::parse(&unit.options).ok()?;
        let version = options.dialect(&device.profile().target()).ok()?.version;
        Some(
            options
                .uniform_groups
                .unwrap_or(version < Version::V2_0 && unit.intermediate.is_none()),
        )
    };
    if module.source.units.iter().any(|unit| needs_uniform_groups(unit) == Some(true)) {
        let kernels = module.functions.values_mut().filter_map(|it| it.kernel.as_mut());
        kernels.for_each(|kernel| kernel.uniform_groups = true);
    }
    Ok(module)
}

/// `failure` also says which step the options are for.
pub fn parse_options(device: &Device, text: &str, failure: Status) -> Result<Options> {
    let is_linking = failure == Status::InvalidLinkerOptions;
    let options = match &*device.settings().build_options {
        _ if is_linking => Options::parse_for_linking(text),
        "" => Options::parse(text),
        more => Options::parse(&format!("{text} {more}")),
    };
    let options = options.and_then(|options| {
        options.dialect(&device.profile().target())?;
        Ok(Options { embedded_headers_only: !device.settings().includes_files, ..options })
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
    let target =
        Target { assert_no_signed_overflow, marks: device.marks(), ..device.profile().target() };
    let refcl_frontend::Compilation { module, log } =
        on_large_stack(|| Ok(refcl_frontend::compile(source, headers, options, &target)))?;
    match module {
        Some(module) => Ok(Translation { module: Arc::new(module), log }),
        None => Err(Error { status: failure, message: log }),
    }
    .inspect_err(|it| device.show_failed_build(it))
}

pub fn compile_spirv(
    device: &Device,
    name: &str,
    input: &Intermediate,
    options: &Options,
    failure: Status,
) -> Result<Translation> {
    let Target { capabilities, float_mode, .. } = device.profile().target();
    if !capabilities.has(Capability::IlProgram) {
        let needed = Capability::IlProgram.name();
        return Err(
            failure.because(format!("{name}: error: the device's profile lacks {needed}\n"))
        );
    }
    let target = refcl_spirv::Target {
        capabilities,
        float_mode,
        marks: device.marks(),
        assert_no_signed_overflow: device.settings().check_overflow,
        uniform_groups: options.uniform_groups == Some(true),
    };
    let translate =
        || refcl_spirv::translate(name, input, target).map_err(|log| failure.because(log));
    let mut module = on_large_stack(translate).inspect_err(|it| device.show_failed_build(it))?;
    if options.denorms_are_zero && target.marks != Marks::Leeway {
        module.flush_subnormals();
    }
    module.source.units.push(TranslationUnit {
        name: name.into(),
        options: options.text.clone(),
        intermediate: Some(input.clone()),
        ..TranslationUnit::default()
    });
    Ok(Translation { module: Arc::new(module), log: String::new() })
}
