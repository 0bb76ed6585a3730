//! One run of a kernel: what goes in and what comes out.
//!
//! A launch checks that each argument fits its parameter, and gives every piece of memory that the
//! kernel names its size and its contents. Nothing later asks again, so a bad argument cannot reach a
//! machine.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

use refcl_builtins::eval::Backend;
use refcl_builtins::image::{ImageLayout, Level, Sampler};
use refcl_builtins::types::{AddressSpace, Permission};
use refcl_ir::ParameterKind;

use crate::{
    Allocation, Allocations, Fault, Isa, Kernel, MAX_LANES, NdRange, Observer, Origin, OutOfMemory,
    SharedMemory, View,
};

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

/// The global memory that a launch is given: its arguments', and what is declared beside them.
pub fn views<'a>(
    arguments: &'a [Argument],
    shared: &'a SharedMemory,
) -> impl Iterator<Item = (Origin, &'a View)> {
    let given = arguments.iter().enumerate().filter_map(|(index, argument)| match argument {
        Argument::Buffer { view, .. } | Argument::Image { view, .. } => {
            Some((Origin::Parameter(index), view))
        }
        _ => None,
    });
    given.chain(shared.declared().map(|view| (Origin::Indirect, view)))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    pub threads: usize,
    pub sub_group_size: u32,
    pub backend: Backend,
    /// The instruction set for loops over lanes, the observers' too.
    pub isa: Isa,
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
            isa: Isa::best(),
            batch_lanes: None,
            seed: None,
            step_limit: None,
            printf_limit: 16 << 20,
        }
    }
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
    /// Whether a fault, an observer or [`Launch::stop`] ended the launch early.
    pub aborted: bool,
}

pub struct Launch<'a> {
    pub kernel: &'a Kernel,
    pub range: NdRange,
    pub arguments: &'a [Argument],
    pub settings: Settings,
    pub allocations: Allocations,
    pub shared: &'a SharedMemory,
    /// Another thread may set this to end the launch early.
    pub stop: Option<&'a AtomicBool>,
}

impl<'a> Launch<'a> {
    /// `shared` is the memory besides the arguments that pointers in memory may lead to.
    pub fn new(
        kernel: &'a Kernel,
        range: NdRange,
        arguments: &'a [Argument],
        shared: &'a SharedMemory,
        settings: Settings,
    ) -> Result<Self, LaunchError> {
        if !(1..=MAX_LANES).contains(&range.group_size()) || settings.sub_group_size == 0 {
            return Err(LaunchError::GroupSize);
        }
        let mut allocations = Vec::new();
        for &(origin, space) in kernel.analysis().layout.allocations.values() {
            let (size, view, permission) = match origin {
                Origin::Parameter(index) => {
                    let argument = arguments.get(index).ok_or(LaunchError::Argument(index))?;
                    argument_memory(index, kernel.parameters()[index].kind, argument)?
                }
                Origin::Global(id) => {
                    let (program, writable) = (kernel.program(), space != AddressSpace::Constant);
                    let permission =
                        if writable { Permission::ReadWrite } else { Permission::ReadOnly };
                    (program.module().globals[id].size, program.variable(id).cloned(), permission)
                }
                Origin::Slot(slot) => {
                    (kernel.function().slots[slot].size, None, Permission::ReadWrite)
                }
                Origin::Nowhere | Origin::Indirect => (0, None, Permission::ReadWrite),
            };
            allocations.push(Allocation { origin, space, size, permission, view });
        }
        // What overlaps an argument is numbered now, so that checks see the two as the same memory.
        if kernel.analysis().layout.finds_pointers {
            let views = allocations.iter().filter_map(|it| it.view.as_ref());
            let overlapping = views.flat_map(|view| shared.overlapping(view));
            let by_address: BTreeMap<_, _> =
                overlapping.map(|it| (it.view.address(), Allocation::indirect(it))).collect();
            allocations.extend(by_address.into_values());
        }
        let allocations = Allocations::new(allocations);
        Ok(Self { kernel, range, arguments, settings, allocations, shared, stop: None })
    }

    /// Runs to the end, on the calling thread and as many more as the settings allow.
    pub fn run(&self, observers: &[&dyn Observer]) -> Result<Outcome, LaunchError> {
        self.run_telling(observers, &|_| {})
    }

    /// As [`Self::run`], and calls `on_fault` with a batch's first fault of each kind at each place,
    /// before the observers hear of it. Unlike an observer, it costs a launch with no faults nothing.
    pub fn run_telling(
        &self,
        observers: &[&dyn Observer],
        on_fault: &(dyn Fn(&Fault) + Sync),
    ) -> Result<Outcome, LaunchError> {
        if self.range.global.contains(&0) {
            return Ok(Outcome::default());
        }
        Ok(crate::schedule::run(self, observers, on_fault)?)
    }
}

/// The size, the contents and the permission of the allocation that an argument brings.
fn argument_memory(
    index: usize,
    kind: ParameterKind,
    argument: &Argument,
) -> Result<(u64, Option<View>, Permission), LaunchError> {
    let backed = |view: &View, permission| (view.len() as u64, Some(view.clone()), permission);
    let is_local = kind == ParameterKind::Pointer(AddressSpace::Local);
    Ok(match (kind, argument) {
        (ParameterKind::Pointer(_), &Argument::Local { bytes }) if is_local => {
            (bytes as u64, None, Permission::ReadWrite)
        }
        (ParameterKind::Pointer(_), Argument::Buffer { view, permission, .. }) if !is_local => {
            backed(view, *permission)
        }
        (ParameterKind::Image { permission, .. }, Argument::Image { view, layout })
            if layout_fits(layout, view) =>
        {
            backed(view, permission)
        }
        (ParameterKind::Aggregate { size, .. }, Argument::Bytes(bytes))
            if bytes.len() as u64 == size =>
        {
            backed(&View::with_contents(bytes)?, Permission::ReadOnly)
        }
        (ParameterKind::Numbers { element, count }, Argument::Bytes(bytes))
            if bytes.len() >= element.bytes() * usize::from(count) =>
        {
            (0, None, Permission::ReadWrite)
        }
        (ParameterKind::Pointer(_), Argument::Address(_)) if !is_local => {
            (0, None, Permission::ReadWrite)
        }
        (ParameterKind::Sampler, Argument::Sampler(_)) => (0, None, Permission::ReadWrite),
        _ => return Err(LaunchError::Argument(index)),
    })
}

/// The gap after the last row need not be there.
fn layout_fits(layout: &ImageLayout, view: &View) -> bool {
    let end_of = |Level { layout, start }| {
        let row = layout.format.row_bytes(layout.extent[0]).max(layout.pitch[0]);
        (1..3).try_fold(start.checked_add(row)?, |end, axis| {
            end.checked_add(layout.extent[axis].checked_sub(1)?.checked_mul(layout.pitch[axis])?)
        })
    };
    let last = layout.levels.checked_sub(1).and_then(|last| layout.level(last));
    last.and_then(end_of).is_some_and(|end| end <= view.len())
}
