//! Calls to any entry point of the loader, and short forms of the commonest.

use std::ffi::{CStr, c_void};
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

/// The driver's own entry points, with no loader in between.
pub fn dispatch_table() -> &'static cl_icd::cl_icd_dispatch {
    // SAFETY: under `cl_khr_icd` every object starts with the address of this table.
    unsafe { *device().handle().cast() }
}

/// Calls an entry point past the loader, which would answer or check the call itself.
macro_rules! direct {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let function = dispatch_table().$name.unwrap();
        // SAFETY: as in `cl!`.
        unsafe { function($($argument),*) }
    }};
}

/// What the driver finds with a platform and without one, which must be the same.
pub fn address(name: &CStr) -> *mut c_void {
    let platform = platform();
    let found = direct!(clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr()));
    assert_eq!(direct!(clGetExtensionFunctionAddress(name.as_ptr())), found, "{name:?}");
    found
}

/// Looks up a function, whose type is `$type`, and calls it.
macro_rules! call {
    ($name:literal as $type:ty, ($($argument:expr),* $(,)?)) => {{
        let address = address($name);
        // SAFETY: the headers give the function this type, which is a pointer that may be null.
        let function = unsafe { std::mem::transmute::<*mut _, $type>(address) }.unwrap();
        // SAFETY: as in `cl!`.
        unsafe { function($($argument),*) }
    }};
}

/// Calls a function of an extension. The types of its parameters are those of the arguments.
macro_rules! extension {
    (@any $argument:expr) => { _ };
    ($name:literal($($argument:expr),* $(,)?) -> $result:ty) => {
        call!($name as Option<unsafe extern "C" fn($(extension!(@any $argument)),*) -> $result>, ($($argument),*))
    };
    ($($call:tt)*) => { extension!($($call)* -> cl_int) };
}

/// A null pointer or handle, for [`extension!`].
pub const NONE: Handle = null_mut();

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

/// Calls a `clEnqueue` function, waits for its command to succeed, and gives the command's type.
macro_rules! complete {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let mut event = null_mut();
        ok!($name($($argument,)* 0, null(), &raw mut event));
        assert_eq!(wait(event), CL_SUCCESS);
        command_type(event)
    }};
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

/// The answer of a `clGet*Info` function that gives an array, after asking for its size.
macro_rules! info_list {
    ($name:ident($($argument:expr),*) -> $item:ty) => {{
        let mut size = usize::MAX;
        ok!($name($($argument,)* 0, null_mut(), &raw mut size));
        assert_eq!(size % size_of::<$item>(), 0);
        let mut items = vec![<$item>::default(); size / size_of::<$item>()];
        ok!($name($($argument,)* size, erased(&mut items[..]), null_mut()));
        items
    }};
}

/// The answer of a `clGet*Info` function that gives a string, which must end at its first zero.
macro_rules! info_text {
    ($($call:tt)*) => {
        std::ffi::CString::from_vec_with_nul(info_list!($($call)* -> u8))
            .unwrap()
            .into_string()
            .unwrap()
    };
}

/// Calls a `clGet*Info` function with room for one byte, which is too little for any answer that
/// tests ask for this way, and gives its error code.
macro_rules! cramped {
    ($name:ident($($argument:expr),*)) => {
        cl!($name($($argument,)* 1, erased(&mut 0u8), null_mut()))
    };
}

/// Asks a `clGet*Info` function only for the size of its answer, and gives its error code.
macro_rules! ask {
    ($name:ident($($argument:expr),*)) => { cl!($name($($argument,)* 0, null_mut(), &mut 0)) };
}

/// The name of no query, property or mode.
pub const UNKNOWN: cl_uint = 0x7fff;

pub fn erased<T: ?Sized>(place: &mut T) -> *mut c_void {
    std::ptr::from_mut(place).cast()
}

pub fn platform() -> Handle {
    info!(clGetDeviceInfo(device().handle(), CL_DEVICE_PLATFORM) -> Handle)
}

/// A device of one compute unit, which no context has yet.
pub fn sub_device() -> Handle {
    let (partition, mut part) = ([CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0], null_mut());
    ok!(clCreateSubDevices(device().handle(), partition.as_ptr(), 1, &raw mut part, null_mut()));
    part
}

/// A context of one sub-device, to which the root device does not belong.
pub fn sub_context() -> Handle {
    let part = sub_device();
    make!(clCreateContext(null(), 1, &part, None, null_mut())).unwrap()
}

/// A built program of a [`sub_context`], with an empty kernel `k`.
pub fn sub_program() -> Handle {
    let (context, mut source) = (sub_context(), c"kernel void k() {}".as_ptr());
    let program = make!(clCreateProgramWithSource(context, 1, &raw mut source, null())).unwrap();
    ok!(clBuildProgram(program, 0, null(), null(), None, null_mut()));
    program
}

pub fn new_queue(context: &Context, properties: cl_command_queue_properties) -> Handle {
    make!(clCreateCommandQueue(context.handle(), device().handle(), properties)).unwrap()
}

pub fn new_buffer(context: &Context, flags: cl_mem_flags, bytes: usize) -> Handle {
    make!(clCreateBuffer(context.handle(), flags, bytes, null_mut())).unwrap()
}

pub fn buffer_of<const BYTES: usize>(context: &Context, mut bytes: [u8; BYTES]) -> Handle {
    make!(clCreateBuffer(context.handle(), CL_MEM_COPY_HOST_PTR, BYTES, erased(&mut bytes)))
        .unwrap()
}

/// A program that is not built yet.
pub fn new_program(context: &Context, source: &CStr) -> Handle {
    make!(clCreateProgramWithSource(context.handle(), 1, &mut source.as_ptr(), null())).unwrap()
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

pub fn list(events: &[Handle]) -> (cl_uint, *const Handle) {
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

pub fn command_type(event: Handle) -> cl_command_type {
    info!(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE) -> cl_command_type)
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
