//! Kernel objects: a kernel of a program, and the arguments that have been set on it.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use refcl::internal::Invocation;
use refcl::internal::check_size;
use refcl::{Argument, Kernel, Range, Result, Status, bail, ensure};
use refcl_interp::{Argument as Value, NdRange, Origin, Shared, SharedMemory};
use refcl_ir::{KernelParameter, ParameterKind};

use crate::command::Action;
use crate::{
    AddressSpace, Attachment, Command, DeviceObject, Home, HostChecks, MemoryFlags, MemoryObject,
    ProgramObject, Queue, SamplerObject,
};

/// The memory objects of a launch, each with the index of its parameter.
type MemoryArguments = Vec<(usize, Arc<MemoryObject>)>;

pub struct KernelObject {
    pub program: Arc<ProgramObject>,
    /// The kernel for any one of the devices. They agree in their parameters.
    pub kernel: Kernel,
    /// For each of the program's devices, if it has been built for that.
    per_device: Vec<Option<Kernel>>,
    arguments: Mutex<Vec<Slot>>,
    declared: Mutex<Declared>,
    pub(crate) attachment: Attachment,
}

/// The shared allocations that the host says a kernel may reach besides its arguments.
#[derive(Clone, Default)]
struct Declared {
    /// Each has an address in some allocations.
    lists: BTreeMap<AddressList, Vec<u64>>,
    /// As [`SharedMemory::open_classes`].
    open_classes: u8,
}

/// The host has a list for each kind of allocation, and replaces one without touching the others.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum AddressList {
    Virtual,
    Unified,
    Buffers,
}

#[derive(Clone)]
enum Slot {
    Unset,
    Plain(Argument),
    /// Being an argument does not keep an object alive.
    Memory(Weak<MemoryObject>),
    /// An address, which is looked up at each launch.
    Shared(u64),
}

impl Drop for KernelObject {
    fn drop(&mut self) {
        self.program.kernel_count.fetch_sub(1, Ordering::Relaxed);
    }
}

impl KernelObject {
    pub fn new(program: &Arc<ProgramObject>, name: &str) -> Result<Arc<Self>> {
        let executables = program.executables()?;
        let found: Vec<_> = executables.iter().flatten().map(|it| it.kernel(name)).collect();
        let kernel = found.iter().find(|it| it.is_ok()).unwrap_or(&found[0]).clone()?;
        let kinds = |it: &Kernel| it.info().parameters.iter().map(|it| it.kind).collect::<Vec<_>>();
        ensure!(
            found.iter().all(|other| other.as_ref().is_ok_and(|it| kinds(it) == kinds(&kernel))),
            InvalidKernelDefinition,
            "'{name}' is not the same kernel on all of the program's devices"
        );
        let mut found = found.into_iter().flatten();
        let per_device =
            executables.iter().map(|it| it.as_ref().and_then(|_| found.next())).collect();
        let arguments = vec![Slot::Unset; kernel.info().parameters.len()];
        Ok(Self::assemble(program.clone(), kernel, per_device, arguments))
    }

    /// The kernels that are the same on all the devices that `program` has been built for.
    pub fn all_of(program: &Arc<ProgramObject>) -> Result<Vec<Arc<Self>>> {
        let executable = program.executable()?;
        let names = executable.kernel_names().into_iter();
        Ok(names.filter_map(|name| Self::new(program, name).ok()).collect())
    }

    pub fn duplicate(&self) -> Arc<Self> {
        let (arguments, per_device) = (self.arguments.lock().clone(), self.per_device.clone());
        let copy = Self::assemble(self.program.clone(), self.kernel.clone(), per_device, arguments);
        *copy.declared.lock() = self.declared.lock().clone();
        copy
    }

    fn assemble(
        program: Arc<ProgramObject>,
        kernel: Kernel,
        per_device: Vec<Option<Kernel>>,
        arguments: Vec<Slot>,
    ) -> Arc<Self> {
        program.kernel_count.fetch_add(1, Ordering::Relaxed);
        let (arguments, (declared, attachment)) = (Mutex::new(arguments), Default::default());
        Arc::new(Self { program, kernel, per_device, arguments, declared, attachment })
    }

    pub fn parameter(&self, index: usize) -> Result<&KernelParameter> {
        let (name, parameters) = (self.kernel.name(), &self.kernel.info().parameters);
        parameters.get(index).ok_or_else(|| {
            let count = parameters.len();
            Status::InvalidArgIndex
                .because(format!("'{name}' has {count} parameters, so no {index}"))
        })
    }

    /// As [`Self::parameter`], for the host program to see.
    pub fn argument_info(&self, index: usize) -> Result<&KernelParameter> {
        let parameter = self.parameter(index)?;
        let is_kept = self.program.builds().iter().any(|build| build.has_argument_info);
        ensure!(is_kept, KernelArgInfoNotAvailable, "the build had no -cl-kernel-arg-info");
        Ok(parameter)
    }

    pub fn check_argument_size(&self, index: usize, bytes: usize) -> Result<()> {
        check_size(self.parameter(index)?, bytes)
    }

    fn check_fits(&self, index: usize, argument: &Argument) -> Result<()> {
        argument.check_fits(self.parameter(index)?, self.program.context.profile())
    }

    pub fn set(&self, index: usize, argument: Argument) -> Result<()> {
        self.check_fits(index, &argument)?;
        self.arguments.lock()[index] = Slot::Plain(argument);
        Ok(())
    }

    pub fn set_memory(&self, index: usize, memory: &Arc<MemoryObject>) -> Result<()> {
        self.program.context.check_same(&memory.context, "memory object")?;
        self.check_fits(index, &memory.argument())?;
        let KernelParameter { name, pipe, .. } = self.parameter(index)?;
        match (pipe, memory.pipe) {
            (Some(_), None) => bail!(InvalidMemObject, "'{name}' needs a pipe"),
            (None, Some(_)) => bail!(InvalidMemObject, "'{name}' cannot take a pipe"),
            _ => {}
        }
        if memory.flags.contains(MemoryFlags::IMMUTABLE) && memory.image.is_none() {
            self.check_only_reads(index)?;
        }
        self.arguments.lock()[index] = Slot::Memory(Arc::downgrade(memory));
        Ok(())
    }

    /// A pointer that is not `const` may still take an immutable buffer, if nothing writes through it.
    fn check_only_reads(&self, index: usize) -> Result<()> {
        let KernelParameter { name, kind, is_const, .. } = self.parameter(index)?;
        let is_writable = *kind == ParameterKind::Pointer(AddressSpace::Global) && !is_const;
        ensure!(
            !is_writable || !self.kernel.prepared()?.pointers().may_write(Origin::Parameter(index)),
            InvalidArgValue,
            "the buffer is immutable, but the kernel may write through '{name}'"
        );
        Ok(())
    }

    pub fn set_sampler(&self, index: usize, sampler: &SamplerObject) -> Result<()> {
        self.program.context.check_same(&sampler.context, "sampler")?;
        self.set(index, sampler.sampler.into())
    }

    pub fn set_queue(&self, index: usize, queue: &Queue) -> Result<()> {
        let is_of_context = Arc::ptr_eq(&queue.context, &self.program.context);
        let Some(on_device) = queue.on_device.filter(|_| is_of_context) else {
            let name = &self.parameter(index)?.name;
            bail!(InvalidDeviceQueue, "'{name}' needs a device queue of the kernel's context");
        };
        self.set(index, Argument::value(on_device.number))
    }

    pub fn set_shared(&self, index: usize, address: u64) -> Result<()> {
        self.check_fits(index, &Argument::null())?;
        self.arguments.lock()[index] = Slot::Shared(address);
        Ok(())
    }

    /// A launch can reach all of its context's allocations, so only the checks and a blocking free
    /// care for this.
    pub fn declare_list(&self, list: AddressList, addresses: Vec<u64>) {
        self.declared.lock().lists.insert(list, addresses);
    }

    /// As [`Self::declare_list`], for all the unified shared memory of one home.
    pub fn declare_all(&self, home: Home, is_reached: bool) {
        let classes = &mut self.declared.lock().open_classes;
        *classes = if is_reached { *classes | home.class() } else { *classes & !home.class() };
    }

    /// The kernel for `device`, which may be left out if the program has only one.
    pub fn on(&self, device: Option<&DeviceObject>) -> Result<&Kernel> {
        let index = match device {
            Some(device) => self.program.index_of(device)?,
            None if self.per_device.len() == 1 => 0,
            None => bail!(InvalidDevice, "the kernel has several devices, so one must be named"),
        };
        self.per_device[index].as_ref().ok_or_else(|| {
            Status::InvalidDevice.because("the program has not been built for the device")
        })
    }

    /// The local memory of one work-group, with that of the arguments set so far.
    pub fn local_bytes(&self, device: Option<&DeviceObject>) -> Result<u64> {
        let slots = self.arguments.lock().clone();
        self.on(device)?.local_bytes(slots.iter().filter_map(|slot| match slot {
            Slot::Plain(argument) => Some(&argument.value),
            _ => None,
        }))
    }

    /// The work-group size that a launch of `range` on `queue` would have.
    pub fn group_size(&self, queue: &Queue, range: Range) -> Result<[u32; 3]> {
        Ok(self.invocation(queue, range)?.0.range.local)
    }

    /// A launch with the arguments as they are now.
    pub fn launch(&self, queue: &Queue, range: Range) -> Result<Command> {
        let (invocation, memory) = self.invocation(queue, range)?;
        Ok(Command(Action::Launch { invocation, memory }))
    }

    pub(crate) fn has_unset_arguments(&self) -> bool {
        self.arguments.lock().iter().any(|slot| matches!(slot, Slot::Unset))
    }

    /// Checks a launch as far as its arguments allow, since the host may yet set or replace them.
    pub(crate) fn check_launch(&self, queue: &Queue, range: Range) -> Result<NdRange> {
        let is_usable = |slot: &Slot| match slot {
            Slot::Unset => false,
            Slot::Memory(memory) => memory.strong_count() > 0,
            Slot::Plain(_) | Slot::Shared(_) => true,
        };
        let has_all = self.arguments.lock().iter().all(is_usable);
        match has_all {
            true => Ok(self.invocation(queue, range)?.0.range),
            false => self.on_queue(queue)?.resolve(range),
        }
    }

    fn on_queue(&self, queue: &Queue) -> Result<&Kernel> {
        queue.context.check_same(&self.program.context, "kernel")?;
        self.on(Some(&queue.device)).map_err(|it| Status::InvalidProgramExecutable.because(it))
    }

    fn invocation(&self, queue: &Queue, range: Range) -> Result<(Invocation, MemoryArguments)> {
        let kernel = self.on_queue(queue)?;
        let slots = self.arguments.lock().clone();
        let (mut shared, mut memory) = (queue.context.shared_allocations(), Vec::new());
        let arguments = (slots.into_iter().enumerate())
            .map(|(index, slot)| self.resolve(slot, index, &shared, &mut memory))
            .collect::<Result<_>>()?;
        let mut invocation = kernel.invocation(range, arguments)?;
        let declared = self.declared.lock();
        // A buffer that lies in a shared allocation declares all of that.
        let buffers = memory.iter().map(|(_, it)| it.view().address());
        let addresses = declared.lists.values().flatten().copied().chain(buffers);
        let named = addresses.filter_map(|it| shared.find(it));
        shared.named = named.map(|it| (it.view.address(), it.view.clone())).collect();
        // For SYCL and HIP it is their runtime that declares, and chipStar's often forgets to.
        shared.open_classes = match kernel.is_from_spirv() {
            true => [Home::Host, Home::Device, Home::Both].map(Home::class).iter().sum(),
            false => declared.open_classes,
        };
        invocation.indirect = shared;
        if kernel.uses_device_queues() {
            invocation.queues = queue.device_queues();
        }
        invocation.threads = queue.device.threads();
        Ok((invocation, memory))
    }

    fn resolve(
        &self,
        slot: Slot,
        index: usize,
        shared: &SharedMemory,
        used: &mut MemoryArguments,
    ) -> Result<Argument> {
        let name = &self.parameter(index)?.name;
        Ok(match slot {
            Slot::Unset => bail!(InvalidKernelArgs, "the argument '{name}' has not been set"),
            Slot::Plain(argument) => argument,
            Slot::Memory(memory) => {
                let Some(memory) = memory.upgrade() else {
                    let checks = HostChecks::of(self.kernel.device());
                    checks.inspect(|checks| checks.released::<MemoryObject>());
                    bail!(InvalidKernelArgs, "the argument '{name}' has been released");
                };
                let argument = memory.argument();
                used.push((index, memory));
                argument
            }
            Slot::Shared(address) => Argument::new(match shared.find(address).cloned() {
                Some(Shared { view, permission, .. }) => {
                    let buffer = self.program.context.addressed_buffer(address);
                    used.extend(buffer.map(|it| (index, it)));
                    Value::Buffer { offset: (address - view.address()) as usize, view, permission }
                }
                None => Value::Address(address),
            }),
        })
    }
}
