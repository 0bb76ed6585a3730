//! Compiling programs, and what they tell of their builds.

use std::ffi::{CStr, c_void};
use std::sync::mpsc::{Sender, channel};

use refcl_tests::{context, device};

use super::raw::*;

fn build(program: Handle, options: &CStr) -> cl_int {
    cl!(clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()))
}

fn compile(program: Handle, options: &CStr, headers: &[(&CStr, Handle)]) -> cl_int {
    let (mut names, texts): (Vec<_>, Vec<_>) =
        headers.iter().map(|(name, text)| (name.as_ptr(), *text)).unzip();
    let (count, texts, names) = match headers.len() {
        0 => (0, null(), null_mut()),
        count => (count as cl_uint, texts.as_ptr(), names.as_mut_ptr()),
    };
    cl!(clCompileProgram(
        program,
        0,
        null(),
        options.as_ptr(),
        count,
        texts,
        names,
        None,
        null_mut()
    ))
}

fn link(context: &Context, options: &CStr, object: Handle) -> Handle {
    let (context, options) = (context.handle(), options.as_ptr());
    make!(clLinkProgram(context, 0, null(), options, 1, &object, None, null_mut())).unwrap()
}

/// How the last build ended, and what it left.
fn state(program: Handle) -> (cl_build_status, cl_program_binary_type) {
    let device = device().handle();
    (
        info!(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS) -> cl_build_status),
        info!(clGetProgramBuildInfo(program, device, CL_PROGRAM_BINARY_TYPE) -> cl_uint),
    )
}

fn text(program: Handle, name: cl_program_build_info) -> String {
    info_text!(clGetProgramBuildInfo(program, device().handle(), name))
}

#[test]
fn a_program_tells_of_its_last_build() {
    let program = new_program(&context(), c"kernel void k(global int *p) { *p = ANSWER; }");
    assert_eq!(state(program), (CL_BUILD_NONE, CL_PROGRAM_BINARY_TYPE_NONE));
    assert_eq!(
        [CL_PROGRAM_BUILD_OPTIONS, CL_PROGRAM_BUILD_LOG].map(|it| text(program, it)),
        [""; 2]
    );

    assert_eq!(build(program, c"-w"), CL_BUILD_PROGRAM_FAILURE);
    assert_eq!(state(program), (CL_BUILD_ERROR, CL_PROGRAM_BINARY_TYPE_NONE));
    assert_eq!(text(program, CL_PROGRAM_BUILD_OPTIONS), "-w");
    assert!(text(program, CL_PROGRAM_BUILD_LOG).contains("ANSWER"));

    assert_eq!(build(program, c"-D ANSWER=42"), CL_SUCCESS);
    assert_eq!(state(program), (CL_BUILD_SUCCESS, CL_PROGRAM_BINARY_TYPE_EXECUTABLE));
    assert_eq!(text(program, CL_PROGRAM_BUILD_OPTIONS), "-D ANSWER=42");
    assert!(!text(program, CL_PROGRAM_BUILD_LOG).contains("ANSWER"));
}

#[test]
fn a_program_tells_how_much_its_global_variables_take() {
    let source = b"global int table[100]; kernel void k(int i) { table[i]++; }";
    let program = context().build(source, "-cl-std=CL3.0").unwrap();
    let (device, name) = (device().handle(), CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE);
    assert!(info!(clGetProgramBuildInfo(program.handle(), device, name) -> usize) >= 400);
}

#[test]
fn a_query_needs_a_program_one_of_its_devices_a_known_name_and_room() {
    let program = new_program(&context(), c"kernel void k() {}");
    let (device, other, name) = (device().handle(), sub_program(), CL_PROGRAM_BUILD_STATUS);
    assert_eq!(ask!(clGetProgramBuildInfo(device, device, name)), CL_INVALID_PROGRAM);
    assert_eq!(ask!(clGetProgramBuildInfo(other, device, name)), CL_INVALID_DEVICE);
    assert_eq!(ask!(clGetProgramBuildInfo(program, device, UNKNOWN)), CL_INVALID_VALUE);
    assert_eq!(cramped!(clGetProgramBuildInfo(program, device, name)), CL_INVALID_VALUE);
}

#[test]
fn an_object_takes_the_first_header_of_a_name_and_runs_once_it_is_linked() {
    let context = context();
    let headers = [c"#define BASE 40", c"#define BASE 0"]
        .map(|text| (c"in/base.h", new_program(&context, text)));
    let source = c"#include <in/base.h>\nkernel void k(global int *p) { *p = BASE + STEP; }";
    let object = new_program(&context, source);
    assert_eq!(compile(object, c"-DSTEP=2", &[]), CL_COMPILE_PROGRAM_FAILURE);
    assert_eq!(state(object).0, CL_BUILD_ERROR);
    assert_eq!(compile(object, c"-DSTEP=2", &headers), CL_SUCCESS);
    assert_eq!(state(object), (CL_BUILD_SUCCESS, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT));
    assert_eq!(make!(clCreateKernel(object, c"k".as_ptr())), Err(CL_INVALID_PROGRAM_EXECUTABLE));

    let library = link(&context, c"-create-library", object);
    assert_eq!(state(library), (CL_BUILD_SUCCESS, CL_PROGRAM_BINARY_TYPE_LIBRARY));
    let kernel = make!(clCreateKernel(link(&context, c"", library), c"k".as_ptr()));
    let (queue, mut out) = (context.queue_handle(), new_buffer(&context, 0, 4));
    ok!(clSetKernelArg(kernel.unwrap(), 0, 8, erased(&mut out)));
    complete!(clEnqueueTask(queue, kernel.unwrap()));
    assert_eq!(read::<i32>(queue, out), 42);
}

#[test]
fn compiling_needs_source_known_options_and_sound_lists() {
    let (context, other) = (context(), context());
    let program = new_program(&context, c"kernel void k() {}");
    assert_eq!(compile(context.handle(), c"", &[]), CL_INVALID_PROGRAM);
    assert_eq!(compile(program, c"-no-such-option", &[]), CL_INVALID_COMPILER_OPTIONS);
    let foreign = (c"a.h", new_program(&other, c"int a();"));
    assert_eq!(compile(program, c"", &[foreign]), CL_INVALID_CONTEXT);
    let with = |device_count, devices, header_count, data| {
        cl!(clCompileProgram(
            program,
            device_count,
            devices,
            null(),
            header_count,
            null(),
            null_mut(),
            None,
            data
        ))
    };
    assert_eq!(with(1, null(), 0, null_mut()), CL_INVALID_VALUE);
    assert_eq!(with(0, &device().handle(), 0, null_mut()), CL_INVALID_VALUE);
    assert_eq!(with(0, null(), 1, null_mut()), CL_INVALID_VALUE);
    assert_eq!(with(0, null(), 0, erased(&mut 0)), CL_INVALID_VALUE);
    assert_eq!(with(0, null(), 0, null_mut()), CL_SUCCESS);
    assert_eq!(compile(link(&context, c"", program), c"", &[]), CL_INVALID_OPERATION);
    let (program, root) = (sub_program(), device().handle());
    let code =
        cl!(clCompileProgram(program, 1, &root, null(), 0, null(), null_mut(), None, null_mut()));
    assert_eq!(code, CL_INVALID_DEVICE);
}

#[test]
fn a_callback_hears_how_compiling_ended() {
    unsafe extern "C" fn tell(program: Handle, sender: *mut c_void) {
        // SAFETY: the test gave up this box.
        let sender = unsafe { Box::from_raw(sender.cast::<Sender<cl_build_status>>()) };
        sender.send(state(program).0).unwrap();
    }
    for (source, status) in [(c"kernel void k() {}", CL_BUILD_SUCCESS), (c"?", CL_BUILD_ERROR)] {
        let (program, (sender, told)) = (new_program(&context(), source), channel::<cl_int>());
        let sender = Box::into_raw(Box::new(sender)).cast();
        cl!(clCompileProgram(
            program,
            0,
            null(),
            null(),
            0,
            null(),
            null_mut(),
            Some(tell),
            sender
        ));
        assert_eq!(told.recv(), Ok(status));
    }
}

#[test]
fn an_unloaded_compiler_comes_back_for_the_next_build() {
    let (program, platform) = (new_program(&context(), c"kernel void k() {}"), platform());
    assert_eq!(extension!(c"clUnloadCompiler"()), CL_SUCCESS);
    assert_eq!(build(program, c""), CL_SUCCESS);
    ok!(clUnloadPlatformCompiler(platform));
    assert_eq!(build(program, c""), CL_SUCCESS);
    assert_eq!(direct!(clUnloadPlatformCompiler(program)), CL_INVALID_PLATFORM);
}
