//! A host program for the tests of `refcl run`. It is this executable, and takes the steps that the
//! variable `STEPS` lists.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use refcl_tests::client::{Argument, Context, Handle, Range};

use crate::Folder;

const SOURCE: &str = "\
#line 1 \"host.cl\"
kernel void good(global int *p) { p[get_global_id(0)] = 1; }
kernel void bad(global int *p) { p[2 + get_global_id(0)] = 1; }
kernel void racy(global int *p) { p[0] = get_global_id(0); }
kernel void slow(global int *p) { for (int i = 0; i < 500000; i++) p[get_global_id(0)] ^= i; p[5] = 1; }
kernel void endless(global int *p) {
    p[7] = 1;
    for (ulong i = 0; i < 1L << 60; i++) p[0] += i + get_global_id(0);
}";

unsafe extern "C" {
    safe fn setuid(user: u32) -> i32;
    safe fn _exit(status: i32) -> !;
    fn close(descriptor: i32) -> i32;
}

impl Folder {
    /// Holds the script `host`, whose arguments are steps.
    pub fn with_host() -> Self {
        let test = std::env::current_exe().unwrap();
        let test = shlex::try_quote(test.to_str().unwrap()).unwrap();
        let script =
            format!("STEPS=\"$*\" exec {test} --ignored --exact --nocapture host::program");
        Self::with(&[("host", &script)])
    }

    /// Runs a shell script under `refcl run`.
    pub fn run_script(&self, flags: &str, script: &str) -> refcl_tests::Finished {
        refcl_tests::run(self.command(&format!("run {flags} -- sh -c")).arg(script))
    }
}

/// Calls an entry point, whose signature is given by the types of the arguments.
macro_rules! call {
    ($context:expr, $name:literal($($value:expr => $ty:ty),*) -> $result:ty) => {{
        let library = $context.device().api().library();
        // SAFETY: the types are the specification's, and what is pointed to lasts to the exit.
        unsafe { library.get::<unsafe extern "C" fn($($ty),*) -> $result>($name).unwrap()($($value),*) }
    }};
}

/// Launches two work-items, and does not wait for them.
fn enqueue(context: &Context, name: &str, after: &[Handle]) -> Handle {
    let kernel = context.kernel(&context.build(SOURCE.as_bytes(), "").unwrap(), name).unwrap();
    let (buffer, mut event) = (context.buffer(&[0; 8]).unwrap(), null_mut());
    let list = if after.is_empty() { null() } else { after.as_ptr() };
    call!(context, "clSetKernelArg"(
        kernel.handle() => Handle, 0 => u32, size_of::<Handle>() => usize, &buffer.handle() => &Handle
    ) -> i32);
    let code = call!(context, "clEnqueueNDRangeKernel"(
        context.queue_handle() => Handle, kernel.handle() => Handle, 1 => u32, None => Option<&usize>,
        &2 => &usize, None => Option<&usize>, after.len() as u32 => u32, list => *const Handle,
        &mut event => &mut Handle
    ) -> i32);
    assert_eq!(code, 0);
    event
}

type Callback = extern "C" fn(Handle, i32, *mut c_void);

static HAS_EXITED: AtomicBool = AtomicBool::new(false);

extern "C" fn fail_if_late(_: Handle, _: i32, _: *mut c_void) {
    if HAS_EXITED.load(SeqCst) {
        _exit(99);
    }
}

#[test]
#[ignore = "a host program for other tests"]
fn program() {
    let Ok(steps) = std::env::var("STEPS") else { return };
    let context = std::cell::LazyCell::new(|| refcl_tests::selected_device().context().unwrap());
    let gate = || call!(context, "clCreateUserEvent"(context.handle() => Handle, None => Option<&mut i32>) -> Handle);
    let mut files = Vec::new();
    for step in steps.split(' ') {
        match step.split_once(':').unwrap_or((step, "")) {
            ("launch", name) => {
                let program = context.build(SOURCE.as_bytes(), "").unwrap();
                let (kernel, buffer) = (context.kernel(&program, name), context.buffer(&[0; 8]));
                let range = Range { global: &[2], ..Range::default() };
                context
                    .launch(&kernel.unwrap(), range, &[Argument::Buffer(&buffer.unwrap())])
                    .unwrap();
            }
            ("enqueue", name) => _ = enqueue(&context, name, &[]),
            ("enqueue-gated", name) => _ = enqueue(&context, name, &[gate()]),
            ("enqueue-with-callback", name) => {
                call!(context, "clSetEventCallback"(
                    enqueue(&context, name, &[]) => Handle, 0 => i32, fail_if_late => Callback,
                    null_mut() => *mut c_void
                ) -> i32);
            }
            ("leak", _) => std::mem::forget(context.buffer(&[0])),
            ("become-nobody", _) => assert_eq!(setuid(65534), 0),
            // SAFETY: nothing in this process uses the descriptors that it has open any more.
            ("close-descriptors", _) => (3..256).for_each(|number| _ = unsafe { close(number) }),
            ("open", name) => files.push(std::fs::File::create(name).unwrap()),
            ("use-up-descriptors", _) => {
                files.extend(std::iter::from_fn(|| std::fs::File::open("/dev/null").ok()));
            }
            ("await", name) => {
                while !std::path::Path::new(name).exists() {
                    std::thread::sleep(std::time::Duration::from_millis(10));
                }
            }
            ("exit", _) => {
                HAS_EXITED.store(true, SeqCst);
                std::process::exit(0)
            }
            ("exit-abruptly", _) => _exit(0),
            _ => panic!("there is no step {step}"),
        }
    }
}
