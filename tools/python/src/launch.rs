//! Runs a launch without the interpreter lock, and ends it on Ctrl-C.
//!
//! Python runs a signal's handler only when its main thread asks it to. So the launch gets a thread
//! of its own, while the caller's waits and asks now and then. If a handler raises, the launch is
//! told to stop, and is still waited for, since it has the caller's arrays.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;
use refcl::internal::{Invocation, on_large_stack};
use refcl::{Kernel, Outcome, Range};

use crate::argument::Argument;
use crate::{memory, raise};

const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(20);

pub fn run(py: Python, kernel: &Kernel, range: Range, given: &[&Argument]) -> PyResult<Outcome> {
    // A kernel is compiled for the engine on its first use, which may take a while.
    py.detach(|| kernel.prepared().map(drop)).map_err(raise)?;
    let arrays = Vec::from_iter(given.iter().filter_map(|argument| argument.array()));
    let launch = |memory: &dyn Fn(&memory::Array) -> refcl::Buffer| {
        let arguments = given.iter().map(|argument| argument.for_kernel(memory)).collect();
        // This reads the environment, which other threads change only under the lock.
        let invocation = kernel.invocation(range, arguments).map_err(raise)?;
        py.detach(|| execute_until_signal(invocation))
    };
    #[allow(unsafe_code)]
    // SAFETY: only the invocation has the buffers, and it is dropped once its threads have ended.
    unsafe {
        memory::lend(&arrays, launch)
    }
}

fn execute_until_signal(invocation: Invocation) -> PyResult<Outcome> {
    let stop = Arc::new(AtomicBool::new(false));
    let invocation = &Invocation { stop: Some(stop.clone()), ..invocation };
    let (sender, results) = mpsc::channel();
    thread::scope(|scope| {
        let execute = move || sender.send(on_large_stack(|| invocation.execute()));
        thread::Builder::new().name("refcl-launch".into()).spawn_scoped(scope, execute)?;
        loop {
            match results.recv_timeout(BETWEEN_SIGNAL_CHECKS) {
                Ok(result) => return result.map_err(raise),
                Err(RecvTimeoutError::Disconnected) => return Err(raise(refcl::Error::internal())),
                // There is no interpreter to ask while it shuts down.
                Err(RecvTimeoutError::Timeout) => {
                    if let Some(Err(raised)) = Python::try_attach(|py| py.check_signals()) {
                        stop.store(true, Relaxed);
                        return Err(raised);
                    }
                }
            }
        }
    })
}
