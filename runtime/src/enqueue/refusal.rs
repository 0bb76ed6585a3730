//! What can be wrong with a call on device queues: the status that the kernel gets, and the finding.

use refcl_ir::queue::EnqueueStatus::{self, *};

use super::DeviceQueues;
use super::schedule::{MAX_COMMANDS, MAX_DEPTH};

pub enum Refusal {
    NoSuchQueue,
    /// With the cause, as for the next.
    Range(String),
    Resources(String),
    WaitList,
    EmptyLocalMemory,
    QueueIsFull,
    TooManyEvents,

    TooDeep,
    TooManyCommands,
    UnknownFlags(u64),
    ShortWaitList,
    /// With the name of the variable.
    CapturesUnshared(String),
    NoSuchEvent,
    NotAnOpenUserEvent,
    UnfinishedStatus(i32),
    NotProfilable,
    NoRoomForTimes,
}

impl Refusal {
    /// What an enqueue gives with `-g`.
    pub fn status(&self) -> EnqueueStatus {
        match self {
            Self::NoSuchQueue => InvalidQueue,
            Self::Range(_) => InvalidRange,
            Self::WaitList => InvalidWaitList,
            Self::EmptyLocalMemory => InvalidArgSize,
            Self::QueueIsFull => QueueFull,
            Self::TooManyEvents => NoEvent,
            Self::Resources(_) | Self::TooDeep | Self::TooManyCommands => OutOfResources,
            _ => Failure,
        }
    }

    /// Whether it is a failure that the specification provides for, and a kernel may count on.
    pub fn is_specified(&self) -> bool {
        self.status() != Failure && !matches!(self, Self::TooDeep | Self::TooManyCommands)
    }

    /// What the work-item does, and the usual fix.
    pub fn wording(&self) -> (String, &'static str) {
        const END_IT: &str = "check the condition that ends the enqueueing, or go on from the host";
        let (action, help) = match self {
            Self::NoSuchQueue => (
                "enqueues to a queue that is not valid",
                "create a queue with CL_QUEUE_ON_DEVICE, and CL_QUEUE_ON_DEVICE_DEFAULT for \
                 get_default_queue",
            ),
            Self::Range(cause) => {
                let help = "a child's sizes obey the same rules as those of the host's launches";
                return (format!("enqueues a range that is not valid: {cause}"), help);
            }
            Self::Resources(cause) => {
                let help = "capture less, or ask for less local memory";
                return (format!("enqueues a block that cannot run: {cause}"), help);
            }
            Self::WaitList => (
                "gives a wait list that is not valid",
                "give as many events as the count says, none of them released, or 0 and NULL",
            ),
            Self::ShortWaitList => (
                "gives a wait list that runs past the end of its memory",
                "give as many events as the count says",
            ),
            Self::EmptyLocalMemory => {
                ("asks for 0 bytes of local memory", "give each parameter of the block some bytes")
            }
            Self::QueueIsFull => (
                "enqueues to a queue that is full",
                "create the queue with a larger CL_QUEUE_SIZE, or enqueue fewer, larger launches",
            ),
            Self::TooManyEvents => {
                let action = format!("needs more than {} events at once", DeviceQueues::MAX_EVENTS);
                return (action, "release each event once it is in the wait lists that need it");
            }
            Self::TooDeep => {
                return (format!("nests launches deeper than the limit of {MAX_DEPTH}"), END_IT);
            }
            Self::TooManyCommands => {
                let limit = format!("the limit of {MAX_COMMANDS} commands");
                return (format!("passes {limit} for one launch of the host's"), END_IT);
            }
            Self::UnknownFlags(flags) => {
                let help = "pass one of the three CLK_ENQUEUE_FLAGS_ values";
                return (format!("enqueues with the unknown flags {flags}"), help);
            }
            Self::CapturesUnshared(name) => {
                let help = "capture the values instead, or keep them in global memory";
                let what = "which points to private or local memory";
                return (format!("enqueues a block that captures '{name}', {what}"), help);
            }
            Self::NoSuchEvent => (
                "uses an event that is not valid",
                "check that its enqueue succeeded, and release it only after its last use",
            ),
            Self::NotAnOpenUserEvent => (
                "sets the status of an event that is no user event, or has been set already",
                "set each event from create_user_event once",
            ),
            Self::UnfinishedStatus(status) => {
                let help = "pass CL_COMPLETE, or a negative number for an error";
                return (format!("gives a user event the status {status}"), help);
            }
            Self::NotProfilable => (
                "asks for times that this event does not have",
                "ask once for CLK_PROFILING_COMMAND_EXEC_TIME, of an event from enqueue_kernel",
            ),
            Self::NoRoomForTimes => (
                "asks for an event's times to be stored where there is no room for them",
                "pass a pointer to two writable ulong in global memory",
            ),
        };
        (action.into(), help)
    }
}
