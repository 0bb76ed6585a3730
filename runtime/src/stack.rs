//! Moves deep work off the caller's thread, whose stack may be small.

use refcl_interp::DefaultFloatEnvironment;

use crate::{Error, Result, Status};

/// Only the pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;

/// Runs `work` on a thread with a large stack and the default floating-point modes.
pub(crate) fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().name("refcl".into()).stack_size(STACK_BYTES);
        let thread = builder.spawn_scoped(scope, || {
            let _modes = DefaultFloatEnvironment::enter();
            work()
        });
        let thread = thread.map_err(|cause| Status::OutOfHostMemory.because(cause))?;
        thread.join().map_err(|_| Error::internal())?
    })
}
