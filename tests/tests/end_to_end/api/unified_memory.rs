//! `cl_intel_unified_shared_memory`, used as SYCL and HIP use it, and misused.

use std::ffi::c_void;

use refcl_tests::{context, device};

use super::checked::*;
use super::raw::*;

type Pointer = *mut c_void;
const INVALID: &str = "error invalid-pointer";
const REFUSED: &str = "warning api-error";
const HOST: cl_uint = CL_MEM_TYPE_HOST_INTEL;
const DEVICE: cl_uint = CL_MEM_TYPE_DEVICE_INTEL;
const SHARED: cl_uint = CL_MEM_TYPE_SHARED_INTEL;
const FOLLOW: &str = "typedef struct { global int *p; } Box; kernel void k(Box it) { *it.p += 1; }";

fn try_allocate(
    context: &Context,
    kind: cl_uint,
    flags: u64,
    bytes: usize,
    alignment: cl_uint,
) -> Result<Pointer, cl_int> {
    let (context, device, mut code) = (context.handle(), device().handle(), 1);
    let list = [CL_MEM_ALLOC_FLAGS_INTEL, flags, 0];
    let (list, out) = (list.as_ptr(), &raw mut code);
    // The bindings lose the results of these functions.
    type OnHost = Option<unsafe extern "C" fn(Handle, *const u64, usize, u32, *mut i32) -> Pointer>;
    type OnDevice =
        Option<unsafe extern "C" fn(Handle, Handle, *const u64, usize, u32, *mut i32) -> Pointer>;
    let made = match kind {
        HOST => call!(c"clHostMemAllocINTEL" as OnHost, (context, list, bytes, alignment, out)),
        DEVICE => call!(
            c"clDeviceMemAllocINTEL" as OnDevice,
            (context, device, list, bytes, alignment, out)
        ),
        _ => call!(
            c"clSharedMemAllocINTEL" as OnDevice,
            (context, device, list, bytes, alignment, out)
        ),
    };
    if code == CL_SUCCESS { Ok(made) } else { Err(code) }
}

/// Sixteen bytes that nothing has written.
fn allocate(context: &Context, kind: cl_uint) -> Pointer {
    try_allocate(context, kind, 0, 16, 0).unwrap()
}

fn zeroed(context: &Context, kind: cl_uint) -> Pointer {
    let (queue, memory) = (context.queue_handle(), allocate(context, kind));
    let code = call!(
        c"clEnqueueMemsetINTEL" as clEnqueueMemsetINTEL_t,
        (queue, memory, 0x100, 16, 0, null(), null_mut())
    );
    assert_eq!((code, cl!(clFinish(queue))), (CL_SUCCESS, CL_SUCCESS));
    memory
}

fn free(context: &Context, memory: Pointer) -> cl_int {
    call!(c"clMemFreeINTEL" as clMemFreeINTEL_t, (context.handle(), memory))
}

fn blocking_free(context: &Context, memory: Pointer) -> cl_int {
    call!(c"clMemBlockingFreeINTEL" as clMemFreeINTEL_t, (context.handle(), memory))
}

fn copy(queue: Handle, to: Pointer, from: Pointer, bytes: usize) -> cl_int {
    call!(
        c"clEnqueueMemcpyINTEL" as clEnqueueMemcpyINTEL_t,
        (queue, CL_TRUE, to, from, bytes, 0, null(), null_mut())
    )
}

fn contents(queue: Handle, memory: Pointer) -> [i32; 4] {
    let mut numbers = [0; 4];
    assert_eq!(copy(queue, erased(&mut numbers), memory, 16), CL_SUCCESS);
    numbers
}

fn given(context: &Context, source: &str, pointer: Pointer) -> Kernel {
    let kernel = kernel(context, source, &[]);
    let code = call!(
        c"clSetKernelArgMemPointerINTEL" as clSetKernelArgMemPointerINTEL_t,
        (kernel.handle(), 0, pointer)
    );
    assert_eq!(code, CL_SUCCESS);
    kernel
}

/// A kernel that gets `pointer` inside a struct, with these flags for indirect access set.
fn boxed(context: &Context, pointer: Pointer, flags: &[cl_kernel_exec_info]) -> Kernel {
    let (kernel, mut yes) = (kernel(context, FOLLOW, &[pointer]), CL_TRUE);
    for &flag in flags {
        ok!(clSetKernelExecInfo(kernel.handle(), flag, 4, erased(&mut yes)));
    }
    kernel
}

fn about(context: &Context, pointer: Pointer, name: cl_uint) -> usize {
    let mut answer = 0;
    let code = call!(
        c"clGetMemAllocInfoINTEL" as clGetMemAllocInfoINTEL_t,
        (context.handle(), pointer, name, 8, erased(&mut answer), null_mut())
    );
    assert_eq!(code, CL_SUCCESS);
    answer
}

#[test]
fn any_pointer_into_an_allocation_tells_of_it() {
    let context = context();
    let all =
        |pointer| [0x419A, 0x419B, 0x419C, 0x419D, 0x4195].map(|it| about(&context, pointer, it));
    let unknown = [CL_MEM_TYPE_UNKNOWN_INTEL as usize, 0, 0, 0, 0];
    for kind in [HOST, DEVICE, SHARED] {
        let memory = try_allocate(&context, kind, 1, 100, 1024).unwrap();
        let owner = if kind == HOST { 0 } else { device().handle().addr() };
        assert_eq!(memory.addr() % 1024, 0);
        assert_eq!(
            all(memory.wrapping_byte_add(99)),
            [kind as usize, memory.addr(), 100, owner, 1]
        );
        assert_eq!(all(memory.wrapping_byte_add(100)), unknown);
        assert_eq!(free(&context, memory), CL_SUCCESS);
        assert_eq!(all(memory), unknown);
    }
    assert_eq!(all(cl!(clSVMAlloc(context.handle(), 0, 4, 0))), unknown);
    assert_eq!(device().number(CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL), Ok(15));
    assert_eq!(device().number(CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL), Ok(0));
}

#[test]
fn bad_calls_are_refused() {
    let context = context();
    let (queue, memory) = (context.queue_handle(), allocate(&context, DEVICE));
    for (kind, flags, bytes, alignment, code) in [
        (HOST, 0, 0, 0, CL_INVALID_BUFFER_SIZE),
        (DEVICE, 0, usize::MAX, 0, CL_INVALID_BUFFER_SIZE),
        (SHARED, 0, 4, 3, CL_INVALID_VALUE),
        (DEVICE, 2, 4, 0, CL_INVALID_PROPERTY),
        (SHARED, 6, 4, 0, CL_INVALID_PROPERTY),
    ] {
        assert_eq!(try_allocate(&context, kind, flags, bytes, alignment), Err(code));
    }
    let inside = memory.wrapping_byte_add(4);
    assert_eq!(copy(queue, inside, erased(&mut [0; 4]), 16), CL_INVALID_VALUE);
    assert_eq!(copy(queue, inside, memory, 8), CL_MEM_COPY_OVERLAP);
    assert_eq!(copy(queue, null_mut(), memory, 8), CL_INVALID_VALUE);
    let virtual_memory = cl!(clSVMAlloc(context.handle(), 0, 4, 0));
    let codes = [inside, virtual_memory, null_mut()].map(|it| free(&context, it));
    assert_eq!(codes, [CL_INVALID_VALUE, CL_INVALID_VALUE, CL_SUCCESS]);
}

#[test]
fn fills_and_hints_have_their_own_command_types() {
    let context = context();
    let (queue, memory) = (context.queue_handle(), allocate(&context, SHARED));
    let mut events = [null_mut(); 3];
    let [fill, migration, advice] = events.each_mut().map(std::ptr::from_mut);
    let codes = [
        call!(
            c"clEnqueueMemFillINTEL" as clEnqueueMemFillINTEL_t,
            (queue, memory, erased(&mut [1, 2]), 8, 16, 0, null(), fill)
        ),
        call!(
            c"clEnqueueMigrateMemINTEL" as clEnqueueMigrateMemINTEL_t,
            (queue, memory, 16, 0, 0, null(), migration)
        ),
        call!(
            c"clEnqueueMemAdviseINTEL" as clEnqueueMemAdviseINTEL_t,
            (queue, memory, 16, 0, 0, null(), advice)
        ),
    ];
    assert_eq!((codes, events.map(command_type)), ([0; 3], [0x4204, 0x4206, 0x4207]));
    assert_eq!(contents(queue, memory), [1, 2, 1, 2]);
}

#[test]
fn a_blocking_free_waits_for_its_own_users_alone() {
    let context = context();
    let (queue, gate) = (context.queue_handle(), user_event(&context));
    let [used, unused] = [DEVICE; 2].map(|kind| zeroed(&context, kind));
    let launch = task(queue, &given(&context, INCREMENT, used), &[gate]);
    assert_eq!(blocking_free(&context, unused), CL_SUCCESS);
    let gate = gate.expose_provenance();
    let opener = std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(50));
        ok!(clSetUserEventStatus(std::ptr::with_exposed_provenance_mut(gate), CL_COMPLETE));
    });
    assert_eq!(blocking_free(&context, used), CL_SUCCESS);
    assert_eq!(progress(launch), CL_COMPLETE);
    opener.join().unwrap();
}

#[test]
fn a_use_after_free_is_named_without_checks_and_though_the_size_is_asked_for_again() {
    let finished = in_own_process(&[], || {
        let context = context();
        let memory = allocate(&context, DEVICE);
        free(&context, memory);
        allocate(&context, DEVICE);
        for kernel in [given(&context, INCREMENT, memory), boxed(&context, memory, &[])] {
            wait(task(context.queue_handle(), &kernel, &[]));
        }
    });
    let message = "through a pointer to memory that the host has freed";
    assert_eq!(finished.stderr.matches(message).count(), 2, "{}", finished.stderr);
}

finds! {
    each_kind_passes_data_between_the_host_and_kernels: [], |context, queue| {
        for (kind, flag) in [(HOST, 0x4200), (DEVICE, 0x4201), (SHARED, 0x4202)] {
            let memory = allocate(context, kind);
            copy(queue, memory, erased(&mut [1, 2, 3, 4]), 16);
            task(queue, &given(context, INCREMENT, memory.wrapping_byte_add(4)), &[]);
            task(queue, &boxed(context, memory.wrapping_byte_add(12), &[flag]), &[]);
            assert_eq!(contents(queue, memory), [1, 3, 3, 5]);
            assert_eq!(free(context, memory), CL_SUCCESS);
        }
        task(queue, &given(context, "kernel void k(global int *p) { if (p) *p = 1; }", null_mut()), &[]);
    };
    the_host_writes_shared_memory_with_no_map: [], |context, queue| {
        let memory = allocate(context, SHARED);
        poke(memory.cast(), 7);
        wait(task(queue, &given(context, INCREMENT, memory), &[]));
        assert_eq!(peek(memory.cast()), 8);
    };
    a_list_declares_an_allocation_and_outlasts_one_of_another_kind: [], |context, queue| {
        let mut memory = zeroed(context, DEVICE);
        let kernel = boxed(context, memory, &[]);
        let list = CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL;
        ok!(clSetKernelExecInfo(kernel.handle(), list, 8, erased(&mut memory)));
        ok!(clSetKernelExecInfo(kernel.handle(), CL_KERNEL_EXEC_INFO_SVM_PTRS, 0, null()));
        task(queue, &kernel, &[]);
    };
    a_flag_declares_only_its_own_kind: [INVALID], |context, queue| {
        task(queue, &boxed(context, zeroed(context, DEVICE), &[0x4200, 0x4202]), &[]);
    };
    an_overrun: ["error out-of-bounds"], |context, queue| {
        let source = "kernel void k(global int *p) { p[4] = 1; }";
        task(queue, &given(context, source, zeroed(context, DEVICE)), &[]);
    };
    unwritten_memory_behind_a_flag: ["error uninitialized"], |context, queue| {
        task(queue, &boxed(context, allocate(context, DEVICE), &[0x4201]), &[]);
    };
    a_write_of_the_host_does_not_define_device_memory: ["error uninitialized"], |context, queue| {
        let memory = allocate(context, DEVICE);
        poke(memory.cast(), 7);
        task(queue, &given(context, INCREMENT, memory), &[]);
    };
    a_copy_on_another_queue: ["error unordered-commands"], |context, queue| {
        let memory = zeroed(context, DEVICE);
        task(queue, &given(context, INCREMENT, memory), &[]);
        contents(new_queue(context, 0), memory);
    };
    a_free_before_the_launch_is_waited_for: ["error unordered-commands"], |context, queue| {
        let memory = zeroed(context, DEVICE);
        task(queue, &given(context, INCREMENT, memory), &[]);
        free(context, memory);
    };
    a_free_before_the_launch_may_start: [INVALID], |context, queue| {
        let (memory, gate) = (zeroed(context, DEVICE), user_event(context));
        task(queue, &given(context, INCREMENT, memory), &[gate]);
        free(context, memory);
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    };
    a_blocking_free_needs_no_wait: [], |context, queue| {
        let memory = zeroed(context, DEVICE);
        task(queue, &given(context, INCREMENT, memory), &[]);
        blocking_free(context, memory);
    };
    a_copy_from_freed_memory: [INVALID, REFUSED], |context, queue| {
        let memory = zeroed(context, HOST);
        free(context, memory);
        assert_eq!(copy(queue, erased(&mut 0), memory, 4), CL_INVALID_VALUE);
    };
    a_second_free: [INVALID, REFUSED], |context, _| {
        let memory = allocate(context, HOST);
        assert_eq!([free(context, memory), free(context, memory)], [0, CL_INVALID_VALUE]);
    };
}

/// Runs two kernels on one allocation in a queue that has no order of its own.
fn side_by_side(context: &Context, bodies: [&str; 2], second_waits: bool) {
    let queue = new_queue(context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let memory = zeroed(context, DEVICE);
    let [first, second] = bodies
        .map(|body| given(context, &format!("kernel void k(global int *p) {{ {body}; }}"), memory));
    let before = [task(queue, &first, &[])];
    task(queue, &second, &before[..second_waits.into()]);
    ok!(clFinish(queue));
}

finds! {
    kernels_in_no_order_that_meet_in_an_allocation: ["error unordered-commands"], |context, _| {
        side_by_side(context, ["p[1] = 1", "p[2] = p[1]"], false);
    };
    a_fence_alone_orders_no_kernels: ["error unordered-commands"], |context, _| {
        side_by_side(context, ["p[1] = 1; mem_fence(CLK_GLOBAL_MEM_FENCE)", "p[2] = p[1]"], false);
    };
    kernels_whose_atomics_may_order_them: ["undecided unchecked"], |context, _| {
        side_by_side(context, ["p[1] = 1; atomic_inc(p)", "p[2] = p[1]"], false);
    };
    kernels_with_atomics_that_do_not_meet: [], |context, _| {
        side_by_side(context, ["p[1] = 1; atomic_inc(p)", "p[2] = p[3]"], false);
    };
    kernels_in_order_that_meet_in_an_allocation: [], |context, _| {
        side_by_side(context, ["p[1] = 1", "p[2] = p[1]"], true);
    };
    kernels_in_no_order_that_interleave_in_an_allocation: [], |context, _| {
        side_by_side(context, ["p[0] = p[2] = p[3]", "p[1] = p[3]"], false);
    };
}
