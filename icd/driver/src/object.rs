//! What the objects of the API have in common.

use std::any::Any;
use std::sync::OnceLock;

use parking_lot::Mutex;

use refcl::Status;

/// Something that the host program can hold a handle to.
pub trait Object: Any + Send + Sync {
    /// The object's kind, as messages call it.
    const NOUN: &str;
    /// The error for a handle that is not one of these.
    const INVALID: Status;

    fn attachment(&self) -> &Attachment;
}

/// Where the driver keeps an object's handle, which thus lasts just as long as the object.
pub type Attachment = OnceLock<Box<dyn Any + Send + Sync>>;

macro_rules! objects {
    ($($object:ident: $noun:literal, $invalid:ident;)*) => {$(
        impl Object for crate::$object {
            const NOUN: &str = $noun;
            const INVALID: Status = Status::$invalid;

            fn attachment(&self) -> &Attachment {
                &self.attachment
            }
        }
    )*};
}

objects! {
    Platform: "platform", InvalidPlatform;
    DeviceObject: "device", InvalidDevice;
    Context: "context", InvalidContext;
    Queue: "command queue", InvalidCommandQueue;
    MemoryObject: "memory object", InvalidMemObject;
    SamplerObject: "sampler", InvalidSampler;
    ProgramObject: "program", InvalidProgram;
    KernelObject: "kernel", InvalidKernel;
    Event: "event", InvalidEvent;
    CommandBuffer: "command buffer", InvalidCommandBufferKhr;
    RecordedLaunch: "mutable command", InvalidMutableCommandKhr;
    Semaphore: "semaphore", InvalidSemaphoreKhr;
}

/// Callbacks that run, the latest first, when their owner is dropped.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn add(&self, destructor: impl FnOnce() + Send + 'static) {
        self.0.lock().push(Box::new(destructor));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(crate::exit::at_host);
    }
}

/// An object keeps its parent alive, and dropping a chain of them takes the host's stack.
const MAX_ANCESTORS: usize = 64;

pub(crate) fn check_descent(ancestors: usize, objects: &str) -> refcl::Result<()> {
    refcl::ensure!(
        ancestors <= MAX_ANCESTORS,
        OutOfResources,
        "{objects} are made from each other deeper than the limit of {MAX_ANCESTORS}"
    );
    Ok(())
}
