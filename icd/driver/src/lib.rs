//! The OpenCL object model, for the installable client driver. It enforces the specification's
//! rules on objects and values, and knows nothing of C pointers and handles.
//!
//! An object lives as long as an [`Arc`](std::sync::Arc) to it does. The API's reference counts
//! are not kept here.

#![forbid(unsafe_code)]

mod block;
mod command;
mod command_buffer;
mod context;
mod device;
mod device_queue;
mod event;
mod exit;
mod flags;
mod footprint;
mod image;
mod kernel;
mod mapping;
mod memory;
mod mistakes;
mod object;
mod pipe;
mod program;
mod queue;
mod recorded_launch;
mod sampler;
mod semaphore;
mod shared;
mod worker;

pub use block::{Block, Rectangle};
pub use command::Command;
pub use command_buffer::{BufferOptions, BufferState, CommandBuffer, SyncPoint, Update};
pub use context::{Context, Host, ZeroedMemory};
pub use device::{DeviceObject, Partition, Platform, uuid_of};
pub use device_queue::OnDevice;
pub use event::{Event, Progress, Timestamps, device_time};
pub use exit::finish_launches;
pub use flags::{HostAccess, MemoryFlags};
pub use image::{ImageDescription, ImageShape};
pub use kernel::{AddressList, KernelObject};
pub use mapping::Mapping;
pub use memory::MemoryObject;
pub use mistakes::{HostChecks, VENDORS_QUERY};
pub use object::{Attachment, Destructors, Object};
pub use pipe::PipeShape;
pub use program::{Build, BuildStatus, Header, ProgramObject};
pub use queue::{Queue, QueueProperties};
pub use recorded_launch::{Dispatch, RecordedLaunch, Sizes, Updatable};
pub use refcl::internal::{BinaryType, DeviceQueues};
pub use refcl_builtins::capability::{Capability, Version};
pub use refcl_builtins::collective::MAX_NAMED_BARRIERS;
pub use refcl_builtins::types::{AddressSpace, Rounding};
pub use refcl_interp::{STORAGE_ALIGNMENT, View};
pub use refcl_ir::{KernelParameter, ParameterKind};
pub use sampler::SamplerObject;
pub use semaphore::Semaphore;
pub use shared::{Home, SharedKind, SharedRequest};
