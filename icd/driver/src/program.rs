//! Program objects: building, compiling and linking, and what came of that for each device.
//! The devices of a context are all alike, so one step serves all that it is asked for.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use refcl_frontend::{Options, Source};
use refcl_ir::Intermediate;

use crate::context::position;
use crate::{Attachment, BinaryType, Capability, Context, DeviceObject};
use refcl::internal::Binary;
use refcl::internal::on_large_stack;
use refcl::internal::{Translation, compile, compile_spirv, link, parse_options};
use refcl::{Device, Program, Result, Status, bail, ensure};

pub struct ProgramObject {
    pub context: Arc<Context>,
    pub devices: Vec<Arc<DeviceObject>>,
    origin: Origin,
    /// One for each device.
    builds: Mutex<Vec<Build>>,
    /// The number of kernel objects made from it. It cannot be built again while there are any.
    pub(crate) kernel_count: AtomicUsize,
    pub(crate) attachment: Attachment,
}

enum Origin {
    Source {
        name: String,
        bytes: Vec<u8>,
    },
    /// The host may set its specialisation constants between builds.
    Spirv {
        name: String,
        module: Mutex<Intermediate>,
    },
    Binary,
    Link,
}

/// The discriminants are those of `cl_build_status`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BuildStatus {
    Success = 0,
    #[default]
    None = -1,
    Error = -2,
    InProgress = -3,
}

/// What the latest step left for one device.
#[derive(Clone, Default)]
pub struct Build {
    pub status: BuildStatus,
    pub options: String,
    pub log: String,
    pub(crate) has_argument_info: bool,
    binary: Option<Binary>,
    executable: Option<Program>,
}

/// A program whose source `#include` finds under a name.
pub struct Header {
    pub name: String,
    pub program: Arc<ProgramObject>,
}

impl Build {
    fn of_part(binary_type: BinaryType, Translation { module, log }: Translation) -> Self {
        let binary = Some(Binary::new(binary_type, module));
        Self { status: BuildStatus::Success, log, binary, ..Self::default() }
    }

    fn of_executable(program: Program) -> Self {
        let translation =
            Translation { module: program.module().clone(), log: program.log().into() };
        Self { executable: Some(program), ..Self::of_part(BinaryType::Executable, translation) }
    }

    fn of_link(device: &Device, parts: &[Self], options: &Options) -> Result<Self> {
        let failure = Status::LinkProgramFailure;
        let binaries = || parts.iter().flat_map(|it| &it.binary);
        let modules: Vec<_> = binaries().map(|it| it.module_under(options)).collect();
        let modules: Vec<_> = modules.iter().map(Arc::as_ref).collect();
        let link = || link(device, &modules).map_err(|it| failure.because(format!("{it}\n")));
        let module = Arc::new(on_large_stack(link)?);
        let build = if options.create_library {
            let takes_link_options =
                options.enable_link_options && binaries().all(|it| it.takes_link_options);
            let binary = Binary { binary_type: BinaryType::Library, module, takes_link_options };
            Self { status: BuildStatus::Success, binary: Some(binary), ..Self::default() }
        } else {
            let linked = Translation { module, log: String::new() };
            Self::of_executable(Program::load(device, linked, failure)?)
        };
        let has_argument_info =
            options.kernel_arg_info || parts.iter().any(|part| part.has_argument_info);
        Ok(Self { has_argument_info, ..build })
    }

    pub fn binary_type(&self) -> Option<BinaryType> {
        self.binary.as_ref().map(|binary| binary.binary_type)
    }

    /// Empty if there is no binary.
    pub fn binary(&self) -> Vec<u8> {
        self.binary.as_ref().map(Binary::to_bytes).unwrap_or_default()
    }

    /// The size of all its variables in global memory.
    pub fn global_variable_bytes(&self) -> u64 {
        let globals = self.binary.iter().flat_map(|binary| binary.module.globals.values());
        globals.filter(|it| it.space == crate::AddressSpace::Global).map(|it| it.size).sum()
    }
}

fn check_takes_spirv(context: &Context) -> Result<()> {
    let takes_spirv = context.profile().capabilities.has(Capability::IlProgram);
    ensure!(takes_spirv, InvalidOperation, "the device has no intermediate language");
    Ok(())
}

impl ProgramObject {
    fn new(context: Arc<Context>, devices: Vec<Arc<DeviceObject>>, origin: Origin) -> Self {
        let builds = Mutex::new(vec![Build::default(); devices.len()]);
        let (kernel_count, attachment) = Default::default();
        Self { context, devices, origin, builds, kernel_count, attachment }
    }

    pub fn with_source(context: Arc<Context>, bytes: Vec<u8>) -> Arc<Self> {
        let name = context.device().name_source(&bytes);
        let devices = context.devices.clone();
        Arc::new(Self::new(context, devices, Origin::Source { name, bytes }))
    }

    pub fn with_spirv(context: Arc<Context>, bytes: &[u8]) -> Result<Arc<Self>> {
        check_takes_spirv(&context)?;
        refcl_spirv::check(bytes).map_err(|cause| Status::InvalidValue.because(cause))?;
        let (name, module) = (context.device().name_source(bytes), Mutex::new(bytes.into()));
        let devices = context.devices.clone();
        Ok(Arc::new(Self::new(context, devices, Origin::Spirv { name, module })))
    }

    /// Sets a specialisation constant for later builds. `value` is asked for once its size is right.
    pub fn specialise(
        &self,
        number: u32,
        size: usize,
        value: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<()> {
        check_takes_spirv(&self.context)?;
        let Origin::Spirv { module, .. } = &self.origin else {
            bail!(InvalidProgram, "the program was not made from SPIR-V")
        };
        let mut module = module.lock();
        let Some(wanted) = refcl_spirv::constant_size(&module.bytes, number) else {
            bail!(InvalidSpecId, "the module has no specialisation constant {number}")
        };
        ensure!(size == wanted, InvalidValue, "constant {number} has {wanted} bytes, not {size}");
        let bits = value()?.iter().rev().fold(0, |high, &low| high << 8 | u64::from(low));
        module.constants.insert(number, bits);
        Ok(())
    }

    /// The module that it was made from, if any.
    pub fn spirv(&self) -> Option<Arc<[u8]>> {
        let Origin::Spirv { module, .. } = &self.origin else { return None };
        Some(module.lock().bytes.clone())
    }

    /// Each device needs [`Self::load_binary`] before the program is used.
    pub fn for_binaries(
        context: Arc<Context>,
        devices: Vec<Arc<DeviceObject>>,
    ) -> Result<Arc<Self>> {
        devices.iter().try_for_each(|device| context.check_has(device))?;
        Ok(Arc::new(Self::new(context, devices, Origin::Binary)))
    }

    pub fn load_binary(&self, device_index: usize, bytes: &[u8]) -> Result<()> {
        let binary = Binary::from_bytes(self.context.device(), bytes)?;
        self.builds.lock()[device_index] = Build { binary: Some(binary), ..Build::default() };
        Ok(())
    }

    pub fn source(&self) -> Option<Source<'_>> {
        match &self.origin {
            Origin::Source { name, bytes } => Some(Source { name, bytes }),
            _ => None,
        }
    }

    fn can_compile(&self) -> bool {
        matches!(self.origin, Origin::Source { .. } | Origin::Spirv { .. })
    }

    fn translate(
        &self,
        headers: &[Source],
        options: &Options,
        failure: Status,
    ) -> Result<Translation> {
        let device = self.context.device();
        match &self.origin {
            Origin::Source { name, bytes } => {
                compile(device, Source { name, bytes }, headers, options, failure)
            }
            Origin::Spirv { name, module } => {
                let module = module.lock().clone();
                compile_spirv(device, name, &module, options, failure)
            }
            Origin::Binary | Origin::Link => bail!(InvalidBinary, "the program has no binary"),
        }
    }

    pub fn builds(&self) -> Vec<Build> {
        self.builds.lock().clone()
    }

    pub fn build_for(&self, device: &DeviceObject) -> Result<Build> {
        Ok(self.builds.lock()[self.index_of(device)?].clone())
    }

    /// The executable of each device, if it has one. At least one has.
    pub fn executables(&self) -> Result<Vec<Option<Program>>> {
        let all: Vec<_> = self.builds.lock().iter().map(|it| it.executable.clone()).collect();
        let is_built = all.iter().any(Option::is_some);
        ensure!(is_built, InvalidProgramExecutable, "the program has not been built");
        Ok(all)
    }

    /// The executable of the first device that has one.
    pub fn executable(&self) -> Result<Program> {
        Ok(self.executables()?.into_iter().flatten().next().expect("at least one is built"))
    }

    pub fn variable(&self, device: &DeviceObject, name: &str) -> Result<refcl_interp::View> {
        let executable = self.executables()?.swap_remove(self.index_of(device)?);
        executable.and_then(|it| it.variable(name).cloned()).ok_or_else(|| {
            Status::InvalidArgValue
                .because(format!("the host has no access to a variable '{name}'"))
        })
    }

    /// A sub-device uses what was built for its parent.
    pub(crate) fn index_of(&self, device: &DeviceObject) -> Result<usize> {
        position(&self.devices, device)
            .or_else(|| self.devices.iter().position(|own| device.is_part_of(own)))
            .ok_or_else(|| Status::InvalidDevice.because("the device is not one of the program's"))
    }

    /// Builds an executable for `devices`, or for all if that is empty.
    pub fn build(&self, devices: &[Arc<DeviceObject>], options: &str) -> Result<()> {
        let is_linked = matches!(self.origin, Origin::Link);
        ensure!(!is_linked, InvalidOperation, "a program from clLinkProgram cannot be built");
        self.step(devices, options, |before| {
            let (device, failure) = (self.context.device(), Status::BuildProgramFailure);
            let parsed = parse_options(device, options, Status::InvalidBuildOptions)?;
            let translation = match before.binary.filter(|_| !self.can_compile()) {
                Some(binary) => {
                    Translation { module: binary.module_under(&parsed), log: String::new() }
                }
                None => self.translate(&[], &parsed, failure)?,
            };
            let build = Build::of_executable(Program::load(device, translation, failure)?);
            Ok(Build { has_argument_info: parsed.kernel_arg_info, ..build })
        })
    }

    /// Compiles an object for `devices`, or for all if that is empty.
    pub fn compile(
        &self,
        devices: &[Arc<DeviceObject>],
        options: &str,
        headers: &[Header],
    ) -> Result<()> {
        headers.iter().try_for_each(|it| self.context.check_same(&it.program.context, "header"))?;
        let no_source = || Status::InvalidOperation.because("the program has no source");
        self.can_compile().then_some(()).ok_or_else(no_source)?;
        let headers = (headers.iter())
            .map(|Header { name, program }| Some(Source { name, ..program.source()? }))
            .collect::<Option<Vec<_>>>()
            .ok_or_else(no_source)?;
        self.step(devices, options, |_| {
            let device = self.context.device();
            let parsed = parse_options(device, options, Status::InvalidCompilerOptions)?;
            let object = self.translate(&headers, &parsed, Status::CompileProgramFailure)?;
            let build = Build::of_part(BinaryType::Object, object);
            Ok(Build { has_argument_info: parsed.kernel_arg_info, ..build })
        })
    }

    /// Links `inputs` for `devices`, or for all of the context's if that is empty. Once linking
    /// has begun there is a program, which holds the log, even if the link fails.
    pub fn link(
        context: Arc<Context>,
        devices: Vec<Arc<DeviceObject>>,
        options: &str,
        inputs: &[Arc<Self>],
    ) -> Result<(Arc<Self>, Result<()>)> {
        devices.iter().try_for_each(|device| context.check_has(device))?;
        let devices = if devices.is_empty() { context.devices.clone() } else { devices };
        let parsed = parse_options(context.device(), options, Status::InvalidLinkerOptions)?;
        inputs.iter().try_for_each(|input| context.check_same(&input.context, "input program"))?;
        let (mut served, mut parts) = (Vec::new(), Vec::new());
        for device in &devices {
            let found: Vec<_> = inputs.iter().filter_map(|input| input.part_for(device)).collect();
            ensure!(
                found.is_empty() || found.len() == inputs.len(),
                InvalidOperation,
                "for each device, all inputs or none must be compiled objects or libraries"
            );
            if !found.is_empty() {
                served.push(device.clone());
                parts = found;
            }
        }
        ensure!(!served.is_empty(), InvalidOperation, "no input is a compiled object or a library");
        let program = Arc::new(Self::new(context, devices, Origin::Link));
        let link = |_| Build::of_link(program.context.device(), &parts, &parsed);
        let result = program.step(&served, options, link);
        Ok((program, result))
    }

    /// The build for `device`, if it is an object or a library.
    fn part_for(&self, device: &DeviceObject) -> Option<Build> {
        let build = self.build_for(device).ok()?;
        (build.binary_type()? != BinaryType::Executable).then_some(build)
    }

    /// Runs `work` with no lock held, and records what came of it for `devices`.
    fn step(
        &self,
        devices: &[Arc<DeviceObject>],
        options: &str,
        work: impl FnOnce(Build) -> Result<Build>,
    ) -> Result<()> {
        let devices = if devices.is_empty() { &self.devices } else { devices };
        let mut indices = devices.iter().map(|it| self.index_of(it)).collect::<Result<Vec<_>>>()?;
        // What is built for a device serves its sub-devices too.
        let is_served =
            |&index: &usize| devices.iter().any(|it| self.devices[index].is_part_of(it));
        indices.extend((0..self.devices.len()).filter(is_served));
        let before = self.begin_step(&indices)?;
        // A program without source has nothing but its binary to try again with.
        let kept = before.binary.clone().filter(|_| !self.can_compile());
        let (build, result) = match work(before) {
            Ok(build) => (build, Ok(())),
            Err(error) => {
                let (status, log) = (BuildStatus::Error, error.message.clone());
                (Build { status, log, binary: kept, ..Build::default() }, Err(error))
            }
        };
        let mut builds = self.builds.lock();
        for index in indices {
            builds[index] = Build { options: options.to_owned(), ..build.clone() };
        }
        result
    }

    /// Marks the builds as in progress, and gives what the first of them was.
    fn begin_step(&self, indices: &[usize]) -> Result<Build> {
        let mut builds = self.builds.lock();
        let is_unused = self.kernel_count.load(Ordering::Relaxed) == 0;
        ensure!(is_unused, InvalidOperation, "the program still has kernel objects");
        let is_busy = indices.iter().any(|&index| builds[index].status == BuildStatus::InProgress);
        ensure!(!is_busy, InvalidOperation, "the program is being built already");
        let before = builds[indices[0]].clone();
        indices.iter().for_each(|&index| builds[index].status = BuildStatus::InProgress);
        Ok(before)
    }
}
