//! A kernel of a built program, and the checks that come before it runs.

use refcl_builtins::types::AddressSpace;
use refcl_interp::Argument as Value;
use refcl_ir::{Function, KernelInfo, ParameterKind};

use crate::execute::Invocation;
use crate::stack::on_large_stack;
use crate::{Argument, Device, Outcome, Permission, Program, Range, Result, ensure};

/// The most private memory of all the work-items of one work-group, which run together.
const MAX_PRIVATE_BYTES: u64 = 1 << 30;

#[derive(Clone, Debug)]
pub struct Kernel {
    pub(crate) program: Program,
    pub(crate) index: usize,
}

impl Kernel {
    /// As its source has it, and as reports show it.
    pub fn name(&self) -> &str {
        &self.function().name
    }

    /// As the API knows it. For a kernel of C++ this is mangled.
    pub fn entry_name(&self) -> &str {
        self.function().entry_name()
    }

    /// Whether any part of its program is a SPIR-V module.
    #[doc(hidden)]
    pub fn is_from_spirv(&self) -> bool {
        self.program.module().source.units.iter().any(|unit| unit.intermediate.is_some())
    }

    /// Runs a constructor. It is part of the build, so it is neither captured nor explained.
    pub(crate) fn construct(&self) -> Result<()> {
        ensure!(!self.uses_device_queues(), OutOfResources, "a constructor has no device queues");
        let invocation = self.invocation(Range::new(&[1]), Vec::new())?;
        on_large_stack(|| {
            let prepared = invocation.prepare(self.device().checks(self.name()))?;
            invocation.run(prepared, &invocation.engine_launch(prepared)?, &[], None).map(drop)
        })
    }

    /// Runs the kernel to its end.
    pub fn launch(&self, range: Range, arguments: &[Argument]) -> Result<Outcome> {
        let invocation = self.invocation(range, arguments.to_vec())?;
        on_large_stack(|| invocation.execute())
    }

    /// Tells it from every other kernel that is alive.
    #[doc(hidden)]
    pub fn identity(&self) -> (usize, usize) {
        (std::sync::Arc::as_ptr(&self.program.0).addr(), self.index)
    }

    /// Its parameters and attributes.
    #[doc(hidden)]
    pub fn info(&self) -> &KernelInfo {
        self.function().kernel.as_ref().expect("a program lists only its kernels")
    }

    /// The size that it requires, or else the device's.
    pub fn sub_group_size(&self) -> u32 {
        self.info().required_sub_group_size.unwrap_or(self.device().profile().sub_group_size)
    }

    pub fn device(&self) -> &Device {
        &self.program.0.device
    }

    #[doc(hidden)]
    pub fn function_id(&self) -> refcl_ir::FuncId {
        self.program.0.kernels[self.index].function
    }

    fn function(&self) -> &Function {
        &self.program.module().functions[self.function_id()]
    }

    /// Checks a launch against the kernel's parameters and the device's limits.
    #[doc(hidden)]
    pub fn invocation(&self, range: Range, arguments: Vec<Argument>) -> Result<Invocation> {
        let (name, parameters) = (self.name(), &self.info().parameters);
        let (given, needed) = (arguments.len(), parameters.len());
        ensure!(
            given == needed,
            InvalidKernelArgs,
            "'{name}' takes {needed} arguments, not {given}"
        );
        for (argument, parameter) in arguments.iter().zip(parameters) {
            argument.check_fits(parameter, self.device().profile())?;
        }
        let range = self.resolve(range)?;
        let arguments: Vec<_> = arguments.into_iter().map(|argument| argument.value).collect();
        self.check_resources(&arguments, range.group_size())?;
        let threads = self.device().settings().threads;
        Ok(Invocation {
            kernel: self.clone(),
            range,
            arguments,
            indirect: Default::default(),
            label: self.device().reporter().read_label(),
            threads,
            queues: Default::default(),
            origin: None,
            stop: None,
        })
    }

    /// Checks the sizes of a launch, and chooses its work-groups if it leaves them open.
    #[doc(hidden)]
    pub fn resolve(&self, range: Range) -> Result<refcl_interp::NdRange> {
        range.resolve(self.info(), self.device().profile())
    }

    /// The local memory of one work-group, with that of the arguments.
    #[doc(hidden)]
    pub fn local_bytes<'a>(&self, arguments: impl Iterator<Item = &'a Value>) -> Result<u64> {
        let sizes = arguments.map(|argument| match argument {
            Value::Local { bytes } => *bytes as u64,
            _ => 0,
        });
        Ok(sizes.fold(self.prepared()?.local_bytes(), u64::saturating_add))
    }

    fn check_resources(&self, arguments: &[Value], group_size: usize) -> Result<()> {
        let (profile, parameters) = (self.device().profile(), &self.info().parameters);
        let within = |used: u64, most: u64, what: &str| {
            let name = self.name();
            ensure!(
                used <= most,
                OutOfResources,
                "'{name}' needs {used} {what}; the limit is {most}"
            );
            Ok(())
        };
        if let Some(size) = self.info().required_sub_group_size {
            let (name, offered) = (self.name(), profile.sub_group_sizes());
            ensure!(
                offered.contains(&size),
                OutOfResources,
                "'{name}' requires sub-groups of {size}; the device has only {offered:?}"
            );
        }
        let local_bytes = self.local_bytes(arguments.iter())?;
        within(local_bytes, profile.local_memory_bytes, "bytes of local memory")?;
        let private_bytes = self.prepared()?.private_bytes().saturating_mul(group_size as u64);
        within(private_bytes, MAX_PRIVATE_BYTES, "bytes of private memory for a work-group")?;

        let (mut constants, mut read_images, mut written_images, mut samplers) = (0, 0, 0, 0);
        let mut parameter_bytes = 0;
        for (parameter, argument) in parameters.iter().zip(arguments) {
            parameter_bytes += match argument {
                Value::Bytes(bytes) => bytes.len(),
                Value::Image { .. } | Value::Sampler(_) => size_of::<u32>(),
                _ => size_of::<u64>(),
            };
            match parameter.kind {
                ParameterKind::Pointer(AddressSpace::Constant) => {
                    constants += 1;
                    if let Value::Buffer { view, offset, .. } = argument {
                        let bytes = view.len().saturating_sub(*offset) as u64;
                        within(bytes, profile.constant_buffer_bytes, "bytes in a constant buffer")?;
                    }
                }
                ParameterKind::Image { permission: Permission::ReadOnly, .. } => read_images += 1,
                ParameterKind::Image { .. } => written_images += 1,
                ParameterKind::Sampler => samplers += 1,
                _ => {}
            }
            if let Value::Image { layout, .. } = argument {
                profile.images.check(layout)?;
            }
        }
        within(parameter_bytes as u64, profile.parameter_bytes as u64, "bytes of arguments")?;
        within(constants, profile.max_constant_arguments.into(), "constant arguments")?;
        let pipes = parameters.iter().filter(|it| it.pipe.is_some()).count();
        within(pipes as u64, profile.max_pipe_arguments.into(), "pipes")?;
        within(read_images, profile.images.read_arguments.into(), "images to read")?;
        within(written_images, profile.images.write_arguments.into(), "images to write")?;
        within(samplers, profile.images.samplers.into(), "samplers")
    }
}
