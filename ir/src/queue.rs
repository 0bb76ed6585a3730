//! The calls by which a kernel uses device queues and their events. The engine only puts them in a
//! repeatable order, and hands them to whoever runs the launch.
//!
//! A *queue* and an *event* are each an `I64` that only these calls interpret. A *range* is ten
//! `I64`: the number of dimensions, then the offset, the global size and the local size, each with
//! three. Local sizes of zero leave the choice to the device. A *command* is `queue, wait count
//! I32, wait list Pointer, wants an event I32`.

use refcl_builtins::types::AddressSpace;
use serde::{Deserialize, Serialize};

use crate::{FuncId, Module, ParameterKind, Type};

pub const RANGE_WORDS: usize = 10;
/// The operands of a launch before its arguments.
pub const LAUNCH_WORDS: usize = 5 + RANGE_WORDS;
pub const NULL_QUEUE: u64 = 0;
/// As clang has it, since its SPIR-V holds the number.
pub const NULL_EVENT: u64 = u64::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum QueueCall {
    /// `command, flags I32, range, arguments -> status I32, event`. The function is a kernel that
    /// [is a block](crate::KernelInfo::is_block). The arguments are the values of its parameters,
    /// but for an `I64` size in the place of each pointer to local memory.
    Launch(FuncId),
    /// `command -> status I32, event`
    Marker,
    /// `-> event`
    NewUserEvent,
    /// `event ->`
    Retain,
    /// `event ->`
    Release,
    /// `event -> I32`
    IsValid,
    /// `event, status I32 ->`
    SetStatus,
    /// `event, name I32, Pointer ->`: two `I64` are stored there once the event is complete.
    Profile,
    /// `-> queue`
    DefaultQueue,
    /// `-> I32`: the most work-items in a group of a block.
    MaxGroupSize,
    /// `-> I32`
    GroupSizeMultiple,
    /// `range -> I32`: the sub-groups in a group of a block with this range.
    SubGroupCount,
    /// `range -> I32`
    MaxSubGroupSize,
}

/// What an enqueue gives. The numbers are clang's, since its SPIR-V holds them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EnqueueStatus {
    Success = 0,
    /// Stands for all the rest, unless the program was built with `-g`.
    Failure = -101,
    InvalidQueue = -102,
    InvalidRange = -160,
    InvalidWaitList = -57,
    QueueFull = -161,
    InvalidArgSize = -51,
    NoEvent = -100,
    OutOfResources = -5,
}

/// What a child waits for, besides its wait list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EnqueueFlags {
    NoWait = 0,
    WaitKernel = 1,
    WaitGroup = 2,
}

/// The one name that [`QueueCall::Profile`] takes.
pub const EXECUTION_TIME: u64 = 1;

impl QueueCall {
    /// Whether its outcome may depend on the calls before it.
    pub fn is_ordered(self) -> bool {
        use QueueCall::*;
        !matches!(
            self,
            DefaultQueue | MaxGroupSize | GroupSizeMultiple | SubGroupCount | MaxSubGroupSize
        )
    }

    pub fn results(self) -> &'static [Type] {
        use QueueCall::*;
        match self {
            Launch(_) | Marker => &[Type::I32, Type::I64],
            NewUserEvent | DefaultQueue => &[Type::I64],
            Retain | Release | SetStatus | Profile => &[],
            IsValid | MaxGroupSize | GroupSizeMultiple | SubGroupCount | MaxSubGroupSize => {
                &[Type::I32]
            }
        }
    }

    /// None for a launch of a function that is no block.
    pub(crate) fn operands(self, module: &Module) -> Option<Vec<Type>> {
        use QueueCall::*;
        let (command, range) =
            ([Type::I64, Type::I32, Type::Pointer, Type::I32], [Type::I64; RANGE_WORDS]);
        Some(match self {
            Launch(block) => {
                let kernel = module.functions[block].kernel.as_ref().filter(|it| it.is_block)?;
                let mut operands = [&command[..], &[Type::I32], &range].concat();
                for parameter in &kernel.parameters {
                    let (ty, count) = match parameter.kind {
                        ParameterKind::Numbers { element, count } => (element.into(), count),
                        ParameterKind::Pointer(AddressSpace::Local) => (Type::I64, 1),
                        ParameterKind::Image { .. } | ParameterKind::Sampler => (Type::I32, 1),
                        _ => (Type::Pointer, 1),
                    };
                    operands.extend(std::iter::repeat_n(ty, count.into()));
                }
                operands
            }
            Marker => command.into(),
            NewUserEvent | DefaultQueue | MaxGroupSize | GroupSizeMultiple => Vec::new(),
            Retain | Release | IsValid => vec![Type::I64],
            SetStatus => vec![Type::I64, Type::I32],
            Profile => vec![Type::I64, Type::I32, Type::Pointer],
            SubGroupCount | MaxSubGroupSize => range.into(),
        })
    }
}
