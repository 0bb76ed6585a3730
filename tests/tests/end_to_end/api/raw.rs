//! Calls to any entry point of the loader, and short forms of the commonest.

use std::ffi::c_void;
use std::process::Command;
pub use std::ptr::{null, null_mut};

pub use refcl_tests::client::sys::*;
pub use refcl_tests::client::{Context, Handle, Kernel};
use refcl_tests::{Finished, device};

/// The loader's function of this name. `slot` only tells its type.
pub fn function<F: Copy>(name: &str, _slot: fn(&cl_icd::cl_icd_dispatch) -> Option<F>) -> F {
    // SAFETY: an entry point has the type of its slot in the dispatch table.
    *unsafe { device().api().library().get(name) }.unwrap()
}

/// Calls an entry point.
macro_rules! cl {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let function = function(stringify!($name), |table| table.$name);
        // SAFETY: tests pass pointers to as much memory as they say, and keep it while it is used.
        unsafe { function($($argument),*) }
    }};
}

/// Calls an entry point that must succeed.
macro_rules! ok {
    ($($call:tt)*) => { assert_eq!(cl!($($call)*), CL_SUCCESS) };
}

/// Calls an entry point without its last argument, and gives its result or its error code.
macro_rules! make {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let mut code = 1;
        let made = cl!($name($($argument,)* &raw mut code));
        if code == CL_SUCCESS { Ok(made) } else { Err(code) }
    }};
}

/// Calls a `clEnqueue` function with no wait list and no event, and gives its error code.
macro_rules! enqueue {
    ($name:ident($($argument:expr),* $(,)?)) => { cl!($name($($argument,)* 0, null(), null_mut())) };
}

/// The answer of a `clGet*Info` function, which must have the size of its type.
macro_rules! info {
    ($name:ident($($argument:expr),*) -> $answer:ty) => {{
        let (mut answer, mut size) = (<$answer>::default(), 0);
        ok!($name($($argument,)* size_of::<$answer>(), erased(&mut answer), &raw mut size));
        assert_eq!(size, size_of::<$answer>());
        answer
    }};
}

pub fn erased<T: ?Sized>(place: &mut T) -> *mut c_void {
    std::ptr::from_mut(place).cast()
}

pub fn new_queue(context: &Context, properties: cl_command_queue_properties) -> Handle {
    make!(clCreateCommandQueue(context.handle(), device().handle(), properties)).unwrap()
}

pub fn new_buffer(context: &Context, flags: cl_mem_flags, bytes: usize) -> Handle {
    make!(clCreateBuffer(context.handle(), flags, bytes, null_mut())).unwrap()
}

pub fn user_event(context: &Context) -> Handle {
    make!(clCreateUserEvent(context.handle())).unwrap()
}

/// The kernel `k` of `source`, with these buffers as its arguments.
pub fn kernel(context: &Context, source: &str, buffers: &[Handle]) -> Kernel {
    let program = context.build(source.as_bytes(), "-cl-std=CL3.0").unwrap();
    let kernel = context.kernel(&program, "k").unwrap();
    for (index, mut buffer) in (0..).zip(buffers.iter().copied()) {
        ok!(clSetKernelArg(kernel.handle(), index, size_of::<Handle>(), erased(&mut buffer)));
    }
    kernel
}

fn list(events: &[Handle]) -> (cl_uint, *const Handle) {
    (events.len() as cl_uint, if events.is_empty() { null() } else { events.as_ptr() })
}

/// Enqueues one work-item.
pub fn task(queue: Handle, kernel: &Kernel, after: &[Handle]) -> Handle {
    let ((count, after), mut event) = (list(after), null_mut());
    ok!(clEnqueueTask(queue, kernel.handle(), count, after, &raw mut event));
    event
}

pub fn marker(queue: Handle, after: &[Handle]) -> Handle {
    let ((count, after), mut event) = (list(after), null_mut());
    ok!(clEnqueueMarkerWithWaitList(queue, count, after, &raw mut event));
    event
}

pub fn wait(event: Handle) -> cl_int {
    cl!(clWaitForEvents(1, &raw const event))
}

pub fn progress(event: Handle) -> cl_int {
    info!(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS) -> cl_int)
}

/// The first value in a buffer.
pub fn read<T: Copy + Default>(queue: Handle, buffer: Handle) -> T {
    let (mut value, bytes) = (T::default(), size_of::<T>());
    assert_eq!(
        enqueue!(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, erased(&mut value))),
        0
    );
    value
}

/// Runs the calling test again, alone in a new process, where it does `body` and exits.
pub fn in_own_process(variables: &[(&str, &str)], body: impl FnOnce()) -> Finished {
    const INSIDE: &str = "IN_OWN_PROCESS";
    if std::env::var_os(INSIDE).is_some() {
        body();
        std::process::exit(0);
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "--nocapture", "--include-ignored"]);
    command.arg(std::thread::current().name().unwrap());
    refcl_tests::run_on_driver(command.env(INSIDE, "1").envs(variables.iter().copied()))
        .expect_code(0)
}
