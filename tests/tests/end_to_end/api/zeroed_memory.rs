//! `cl_khr_initialize_memory`.

use refcl_tests::device;

use super::checked::*;
use super::raw::*;

const LOCAL: u64 = CL_CONTEXT_MEMORY_INITIALIZE_LOCAL_KHR;
const PRIVATE: u64 = CL_CONTEXT_MEMORY_INITIALIZE_PRIVATE_KHR;

/// Without zeroing, the second call would find what the first left in its array.
const READS_PRIVATE: &std::ffi::CStr = c"
    int next(int i) { int a[4], b; return a[i]++ + b; }
    kernel void k(global int *p) { int i = get_global_id(0); *p = 5 + next(i) + next(i); }";
const READS_LOCAL: &std::ffi::CStr =
    c"kernel void k(global int *p) { local int a[4]; *p = 5 + a[get_global_id(0)]; }";

fn zeroing_context(memory: u64) -> Result<Handle, cl_int> {
    let properties = [CL_CONTEXT_MEMORY_INITIALIZE_KHR as isize, memory as isize, 0];
    make!(clCreateContext(properties.as_ptr(), 1, &device().handle(), None, null_mut()))
}

fn result(memory: u64, source: &std::ffi::CStr) -> i32 {
    let context = zeroing_context(memory).unwrap();
    let queue = make!(clCreateCommandQueue(context, device().handle(), 0)).unwrap();
    let program =
        make!(clCreateProgramWithSource(context, 1, &mut source.as_ptr(), null())).unwrap();
    ok!(clBuildProgram(program, 0, null(), null(), None, null_mut()));
    let kernel = make!(clCreateKernel(program, c"k".as_ptr())).unwrap();
    let mut buffer = make!(clCreateBuffer(context, 0, 4, null_mut())).unwrap();
    ok!(clSetKernelArg(kernel, 0, 8, erased(&mut buffer)));
    complete!(clEnqueueTask(queue, kernel));
    read(queue, buffer)
}

#[test]
fn a_context_zeroes_local_and_private_memory_and_no_other() {
    assert_eq!([result(PRIVATE, READS_PRIVATE), result(LOCAL, READS_LOCAL)], [5, 5]);
    assert_eq!(zeroing_context(4), Err(CL_INVALID_PROPERTY));
}

#[test]
fn a_capture_says_what_was_zeroed() {
    let folder = tempfile::tempdir().unwrap();
    in_own_process(&[("REFCL_CAPTURE", folder.path().to_str().unwrap())], || {
        result(LOCAL, READS_LOCAL);
    });
    let mut files = std::fs::read_dir(folder.path().join("data")).unwrap();
    let text = |file: std::fs::DirEntry| std::fs::read_to_string(file.path()).unwrap_or_default();
    assert!(files.any(|file| text(file.unwrap()).contains("zeroes_local_memory = true")));
}

finds! {
    zeroed_memory_is_defined: [], |_, _| {
        assert_eq!([result(PRIVATE, READS_PRIVATE), result(LOCAL, READS_LOCAL)], [5, 5]);
    };
    local_memory_that_was_not_asked_for: ["error uninitialized"], |_, _| {
        result(PRIVATE, READS_LOCAL);
    };
}
