//! What the tests of the host's checks share.

use refcl_tests::context;

use super::raw::*;

pub const INCREMENT: &str = "kernel void k(global int *p) { p[0] += 1; }";

/// Runs `program` alone with checks on, and gives `SEVERITY KIND` for each finding but leaks.
pub fn findings(program: impl FnOnce(&Context, Handle)) -> Vec<String> {
    let run = in_own_process(&[("REFCL_CHECK", "1"), ("REFCL_REPORT", "/dev/stdout")], || {
        let context = context();
        program(&context, context.queue_handle());
        ok!(clFinish(context.queue_handle()));
    });
    let lines = run.stdout.lines().filter_map(|line| Some(&line[line.find("{\"version\"")?..]));
    let found = lines.map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let found = found.filter(|it| it["kind"] != "leak" && it["count"] != 0);
    found.map(|it| format!("{} {}", it["severity"], it["kind"]).replace('"', "")).collect()
}

pub fn run(context: &Context, source: &str, arguments: &[Handle]) {
    assert_eq!(wait(task(context.queue_handle(), &kernel(context, source, arguments), &[])), 0);
}

/// Maps the first `bytes` bytes for the time of `act`, and gives where they were.
pub fn mapped(
    queue: Handle,
    buffer: Handle,
    flags: cl_map_flags,
    bytes: usize,
    act: impl FnOnce(*mut i32),
) -> *mut i32 {
    let at =
        make!(clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, 0, bytes, 0, null(), null_mut()))
            .unwrap();
    act(at.cast());
    complete!(clEnqueueUnmapMemObject(queue, buffer, at));
    at.cast()
}

pub fn poke(place: *mut i32, value: i32) {
    // SAFETY: tests pass memory that is still allocated, whether or not it is theirs to write.
    unsafe { place.write_volatile(value) }
}

pub fn peek(place: *mut i32) -> i32 {
    // SAFETY: as in `poke`.
    unsafe { place.read_volatile() }
}

/// Defines a test of what a program is found to do.
macro_rules! finds {
    ($($name:ident: $expected:expr, $program:expr;)*) => {$(
        #[test]
        fn $name() {
            let expected: &[&str] = &$expected;
            assert_eq!(findings($program), expected);
        }
    )*};
}
