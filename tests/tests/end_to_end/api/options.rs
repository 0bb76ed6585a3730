//! Options that reach code which is compiled already.

use std::ffi::CStr;

use refcl_tests::client::Program;
use refcl_tests::{context, device};

use super::raw::*;

const FLUSH: &CStr = c"-cl-denorms-are-zero";
/// The bits of half the smallest normal `float`, where subnormals are kept.
const KEPT: u32 = 0x0040_0000;

/// A kernel that halves the smallest normal number itself, and a function that does so for it.
fn parts(context: &Context, options: [&str; 2]) -> [Program; 2] {
    let caller = b"float halve(float);
        kernel void k(global float *p) { float x = p[0] + FLT_MIN; p[0] = x * 0.5f; p[1] = halve(x); }";
    let callee = b"float halve(float x) { return x * 0.5f; }";
    [context.compile(caller, options[0], &[]), context.compile(callee, options[1], &[])]
        .map(Result::unwrap)
}

fn link(context: &Context, options: &CStr, inputs: &[Handle]) -> Handle {
    let (count, inputs) = (inputs.len() as cl_uint, inputs.as_ptr());
    let (context, options) = (context.handle(), options.as_ptr());
    make!(clLinkProgram(context, 0, null(), options, count, inputs, None, null_mut())).unwrap()
}

/// A new program, from the binary of this one.
fn reloaded(context: &Context, program: Handle) -> Handle {
    let length = info!(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES) -> usize);
    let mut binary = vec![0u8; length];
    let mut place = binary.as_mut_ptr();
    ok!(clGetProgramInfo(program, CL_PROGRAM_BINARIES, 8, erased(&mut place), null_mut()));
    let (context, device, mut start) = (context.handle(), device().handle(), binary.as_ptr());
    let (device, length) = (&raw const device, &raw const length);
    make!(clCreateProgramWithBinary(context, 1, device, length, &raw mut start, null_mut()))
        .unwrap()
}

fn halves(context: &Context, program: Handle) -> [u32; 2] {
    let (kernel, zeros) = (make!(clCreateKernel(program, c"k".as_ptr())), context.buffer(&[0; 8]));
    let (kernel, zeros) = (kernel.unwrap(), zeros.unwrap());
    ok!(clSetKernelArg(kernel, 0, 8, erased(&mut zeros.handle())));
    assert_eq!(enqueue!(clEnqueueTask(context.queue_handle(), kernel)), CL_SUCCESS);
    read(context.queue_handle(), zeros.handle())
}

#[test]
fn each_unit_flushes_subnormals_if_it_or_the_link_asks() {
    let (context, flush) = (context(), FLUSH.to_str().unwrap());
    for (compiled, linked, expected) in [
        (["", ""], c"", [KEPT, KEPT]),
        ([flush, ""], c"", [0, KEPT]),
        (["", flush], c"", [KEPT, 0]),
        (["", ""], FLUSH, [0, 0]),
    ] {
        let parts = parts(&context, compiled);
        let program = link(&context, linked, &parts.each_ref().map(Program::handle));
        assert_eq!(halves(&context, program), expected, "{compiled:?} {linked:?}");
    }
}

#[test]
fn the_linker_changes_only_a_library_that_lets_it() {
    let context = context();
    let [caller, callee] = parts(&context, ["", ""]);
    for (options, expected) in
        [(c"-create-library", KEPT), (c"-create-library -enable-link-options", 0)]
    {
        let library = reloaded(&context, link(&context, options, &[callee.handle()]));
        let program = link(&context, FLUSH, &[caller.handle(), library]);
        assert_eq!(halves(&context, program), [0, expected], "{options:?}");
    }
}

#[test]
fn a_binary_flushes_subnormals_if_its_build_asks() {
    let context = context();
    let linked = context.link(&parts(&context, ["", ""])).unwrap();
    let program = reloaded(&context, linked.handle());
    ok!(clBuildProgram(program, 0, null(), FLUSH.as_ptr(), None, null_mut()));
    assert_eq!(halves(&context, program), [0, 0]);
}
