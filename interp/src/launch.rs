//! One run of a kernel: what goes in and what comes out.

use refcl_builtins::eval::Backend;
use refcl_builtins::image::{ImageLayout, Sampler};
use refcl_builtins::types::{AddressSpace, Permission};
use refcl_ir::{GlobalId, Slot};

use crate::{Fault, Kernel, NdRange, Observer, OutOfMemory, View};

/// One for each of the kernel's parameters.
#[derive(Clone, Debug)]
pub enum Argument {
    /// A scalar, a vector or a struct.
    Bytes(Vec<u8>),
    /// A pointer to `offset` in a buffer or in a shared allocation.
    Buffer {
        view: View,
        offset: usize,
        permission: Permission,
    },
    /// A pointer to no memory that is known: null, or a stray shared pointer.
    Address(u64),
    Local {
        bytes: usize,
    },
    Image {
        view: View,
        layout: ImageLayout,
    },
    Sampler(Sampler),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    pub threads: usize,
    pub sub_group_size: u32,
    pub backend: Backend,
    /// Use only the instructions that every processor of the architecture has.
    pub portable: bool,
    /// The number of lanes to aim for in a batch, if not the engine's choice.
    pub batch_lanes: Option<usize>,
    /// Picks another legal order of work-groups, sub-groups and lanes.
    pub seed: Option<u64>,
    /// The most loop iterations that one batch may run.
    pub step_limit: Option<u64>,
    /// The most bytes that one launch may print.
    pub printf_limit: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            threads: 1,
            sub_group_size: 32,
            backend: Backend::Host,
            portable: false,
            batch_lanes: None,
            seed: None,
            step_limit: None,
            printf_limit: 16 << 20,
        }
    }
}

/// Indexes [`Launch::allocations`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AllocationId(u32);
cranelift_entity::entity_impl!(AllocationId, "allocation");

/// Memory that a pointer can belong to.
#[derive(Clone, Debug)]
pub struct Allocation {
    pub origin: Origin,
    pub space: AddressSpace,
    pub size: u64,
    pub permission: Permission,
    /// None for private and local memory.
    pub view: Option<View>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// The empty allocation of null and stray pointers, whose offsets are their addresses.
    Nowhere,
    /// The index of a kernel parameter.
    Parameter(usize),
    Global(GlobalId),
    Slot(Slot),
    /// Memory that the kernel may reach through pointers stored in memory.
    Indirect,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LaunchError {
    #[error("argument {0} is missing or does not fit its parameter")]
    Argument(usize),
    #[error("a work-group must have from 1 to {} work-items", crate::MAX_LANES)]
    GroupSize,
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// In an order that does not depend on the threads.
    pub faults: Vec<Fault>,
    /// What `printf` wrote, in the order of the work-groups.
    pub printed: Vec<u8>,
    /// Whether a fault or an observer ended the launch early.
    pub aborted: bool,
}

pub struct Launch<'a> {
    pub kernel: &'a Kernel,
    pub range: NdRange,
    pub arguments: &'a [Argument],
    pub settings: Settings,
    pub allocations: cranelift_entity::PrimaryMap<AllocationId, Allocation>,
}

impl<'a> Launch<'a> {
    /// `indirect` is the memory besides the arguments that pointers in memory may lead to.
    pub fn new(
        _kernel: &'a Kernel,
        _range: NdRange,
        _arguments: &'a [Argument],
        _indirect: &[View],
        _settings: Settings,
    ) -> Result<Self, LaunchError> {
        todo!()
    }

    /// Runs to the end, on the calling thread and as many more as the settings allow.
    pub fn run(&self, _observers: &[&dyn Observer]) -> Result<Outcome, LaunchError> {
        todo!()
    }
}
