//! Commands on shared virtual memory, and its end.

use std::ffi::c_void;
use std::sync::Mutex;

use refcl_tests::context;

use super::raw::*;

/// A coarse-grained allocation with these contents.
fn shared(context: &Context, mut bytes: [u8; 8]) -> *mut c_void {
    let (queue, to) = (context.queue_handle(), cl!(clSVMAlloc(context.handle(), 0, 8, 0)));
    complete!(clEnqueueSVMMemcpy(queue, CL_TRUE, to, erased(&mut bytes), 8));
    to
}

fn contents(context: &Context, from: *mut c_void) -> [u8; 8] {
    let mut bytes = [0; 8];
    complete!(clEnqueueSVMMemcpy(context.queue_handle(), CL_TRUE, erased(&mut bytes), from, 8));
    bytes
}

/// Migration refuses a range outside every allocation, without touching it.
fn is_allocated(queue: Handle, pointer: *mut c_void) -> bool {
    let code = enqueue!(clEnqueueSVMMigrateMem(queue, 1, &mut pointer.cast_const(), &1, 0));
    assert!([CL_SUCCESS, CL_INVALID_VALUE].contains(&code), "{code}");
    code == CL_SUCCESS
}

#[test]
fn a_copy_moves_bytes_between_ranges_that_lie_apart() {
    let context = context();
    let (queue, from) = (context.queue_handle(), shared(&context, [1, 2, 3, 4, 5, 6, 7, 8]));
    let to = shared(&context, [0; 8]);
    let command = complete!(clEnqueueSVMMemcpy(
        queue,
        CL_FALSE,
        to.wrapping_byte_add(1),
        from.wrapping_byte_add(4),
        3
    ));
    assert_eq!(command, CL_COMMAND_SVM_MEMCPY);
    assert_eq!(contents(&context, to), [0, 5, 6, 7, 0, 0, 0, 0]);
    let copy = |to, from| enqueue!(clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, 4));
    assert_eq!(copy(to.wrapping_byte_add(4), to), CL_SUCCESS);
    assert_eq!(copy(to.wrapping_byte_add(3), to), CL_MEM_COPY_OVERLAP);
    assert_eq!(copy(to, to.wrapping_byte_add(3)), CL_MEM_COPY_OVERLAP);
    assert_eq!([copy(null_mut(), from), copy(to, null_mut())], [CL_INVALID_VALUE; 2]);
}

#[test]
fn a_fill_repeats_whole_aligned_patterns() {
    let (context, mut pattern) = (context(), [1u8, 2, 3, 4]);
    let (queue, start, pattern) =
        (context.queue_handle(), shared(&context, [9; 8]), erased(&mut pattern));
    let command = complete!(clEnqueueSVMMemFill(queue, start.wrapping_byte_add(2), pattern, 2, 4));
    assert_eq!(command, CL_COMMAND_SVM_MEMFILL);
    assert_eq!(contents(&context, start), [9, 9, 1, 2, 1, 2, 9, 9]);
    let fill =
        |to, pattern, each, size| enqueue!(clEnqueueSVMMemFill(queue, to, pattern, each, size));
    assert_eq!(fill(null_mut(), pattern, 2, 4), CL_INVALID_VALUE);
    assert_eq!(fill(start.wrapping_byte_add(1), pattern, 2, 4), CL_INVALID_VALUE);
    assert_eq!(fill(start, null_mut(), 2, 4), CL_INVALID_VALUE);
    for (each, size) in [(0, 4), (3, 6), (4, 6)] {
        assert_eq!(fill(start, pattern, each, size), CL_INVALID_VALUE, "{each} {size}");
    }
}

#[test]
fn the_host_and_a_kernel_take_turns_through_maps() {
    let context = context();
    let (queue, pointer) = (context.queue_handle(), shared(&context, [0; 8]));
    let kernel = kernel(&context, "kernel void k(global int *p) { p[1] = p[0] + 1; }", &[]);
    ok!(clSetKernelArgSVMPointer(kernel.handle(), 0, pointer));
    let command = complete!(clEnqueueSVMMap(queue, CL_FALSE, CL_MAP_WRITE, pointer, 4));
    assert_eq!(command, CL_COMMAND_SVM_MAP);
    // SAFETY: these four bytes are mapped.
    unsafe { pointer.cast::<i32>().write(41) };
    assert_eq!(complete!(clEnqueueSVMUnmap(queue, pointer)), CL_COMMAND_SVM_UNMAP);
    task(queue, &kernel, &[]);
    assert_eq!(enqueue!(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, pointer, 8)), CL_SUCCESS);
    // SAFETY: these eight bytes are mapped.
    assert_eq!(unsafe { pointer.cast::<[i32; 2]>().read() }, [41, 42]);
}

#[test]
fn a_map_needs_some_bytes_and_flags_that_agree() {
    let context = context();
    let (queue, pointer) = (context.queue_handle(), shared(&context, [0; 8]));
    let map =
        |flags, pointer, size| enqueue!(clEnqueueSVMMap(queue, CL_TRUE, flags, pointer, size));
    assert_eq!(map(CL_MAP_READ, null_mut(), 8), CL_INVALID_VALUE);
    assert_eq!(map(CL_MAP_READ, pointer, 0), CL_INVALID_VALUE);
    assert_eq!(map(1 << 20, pointer, 8), CL_INVALID_VALUE);
    assert_eq!(map(CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION, pointer, 8), CL_INVALID_VALUE);
    assert_eq!(enqueue!(clEnqueueSVMUnmap(queue, null_mut())), CL_INVALID_VALUE);
    assert_eq!(enqueue!(clEnqueueSVMUnmap(context.handle(), pointer)), CL_INVALID_COMMAND_QUEUE);
}

#[test]
fn migration_keeps_the_contents_of_ranges_within_allocations() {
    let context = context();
    let (queue, start) = (context.queue_handle(), shared(&context, [7; 8]));
    let mut middle = start.wrapping_byte_add(4).cast_const();
    let list = &raw mut middle;
    // No size, or a size of zero, stands for the whole allocation.
    for sizes in [null(), &0, &4] {
        let command =
            complete!(clEnqueueSVMMigrateMem(queue, 1, list, sizes, CL_MIGRATE_MEM_OBJECT_HOST));
        assert_eq!(command, CL_COMMAND_SVM_MIGRATE_MEM);
    }
    assert_eq!(contents(&context, start), [7; 8]);
    let migrate = |count, list, size: usize, flags| {
        enqueue!(clEnqueueSVMMigrateMem(queue, count, list, &size, flags))
    };
    assert_eq!(migrate(1, list, 5, 0), CL_INVALID_VALUE);
    assert_eq!(migrate(1, list, 4, 1 << 20), CL_INVALID_VALUE);
    assert_eq!(migrate(0, list, 4, 0), CL_INVALID_VALUE);
    assert_eq!(migrate(1, null_mut(), 4, 0), CL_INVALID_VALUE);
}

#[test]
fn freeing_ends_one_allocation_and_ignores_null() {
    let context = context();
    let (queue, pointers) = (context.queue_handle(), [(); 2].map(|()| shared(&context, [0; 8])));
    cl!(clSVMFree(context.handle(), null_mut()));
    cl!(clSVMFree(context.handle(), pointers[0]));
    assert_eq!(pointers.map(|pointer| is_allocated(queue, pointer)), [false, true]);
}

#[test]
fn an_enqueued_free_waits_for_its_turn() {
    let context = context();
    let (queue, other, gate) =
        (context.queue_handle(), new_queue(&context, 0), user_event(&context));
    let (mut pointers, mut event) = ([(); 2].map(|()| shared(&context, [0; 8])), null_mut());
    let free = |count, list| enqueue!(clEnqueueSVMFree(queue, count, list, None, null_mut()));
    assert_eq!([free(0, pointers.as_mut_ptr()), free(2, null_mut())], [CL_INVALID_VALUE; 2]);
    ok!(clEnqueueSVMFree(
        queue,
        2,
        pointers.as_mut_ptr(),
        None,
        null_mut(),
        1,
        &gate,
        &raw mut event
    ));
    assert_eq!(pointers.map(|pointer| is_allocated(other, pointer)), [true; 2]);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!((wait(event), command_type(event)), (CL_SUCCESS, CL_COMMAND_SVM_FREE));
    assert_eq!(pointers.map(|pointer| is_allocated(other, pointer)), [false; 2]);
}

#[test]
fn an_enqueued_free_with_a_callback_leaves_the_freeing_to_it() {
    static TOLD: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    unsafe extern "C" fn note(queue: Handle, count: cl_uint, list: *mut Handle, data: Handle) {
        // SAFETY: the driver passes a list of this length.
        let list = unsafe { std::slice::from_raw_parts(list, count as usize) };
        TOLD.lock().unwrap().extend([&[queue, data], list].concat().iter().map(|it| it.addr()));
    }
    let context = context();
    let (queue, data) = (context.queue_handle(), std::ptr::without_provenance_mut(7));
    let mut pointers = [(); 2].map(|()| shared(&context, [0; 8]));
    complete!(clEnqueueSVMFree(queue, 2, pointers.as_mut_ptr(), Some(note), data));
    assert_eq!(*TOLD.lock().unwrap(), [queue, data, pointers[0], pointers[1]].map(Handle::addr));
    assert_eq!(pointers.map(|pointer| is_allocated(queue, pointer)), [true; 2]);
}

#[test]
fn a_kernel_reaches_the_allocations_that_it_is_told_of() {
    let context = context();
    let (queue, target) = (context.queue_handle(), shared(&context, [0; 8]));
    let holder = shared(&context, target.addr().to_ne_bytes());
    let source =
        "struct link { global uchar *to; }; kernel void k(global struct link *p) { p->to[1] = 7; }";
    let kernel = kernel(&context, source, &[]);
    ok!(clSetKernelArgSVMPointer(kernel.handle(), 0, holder));
    let set =
        |name, size, value: Handle| cl!(clSetKernelExecInfo(kernel.handle(), name, size, value));
    let (pointers, mut middle) = (CL_KERNEL_EXEC_INFO_SVM_PTRS, target.wrapping_byte_add(4));
    assert_eq!(set(pointers, 8, erased(&mut middle)), CL_SUCCESS);
    task(queue, &kernel, &[]);
    assert_eq!(contents(&context, target), [0, 7, 0, 0, 0, 0, 0, 0]);

    assert_eq!(set(pointers, 0, null_mut()), CL_SUCCESS);
    assert_eq!(set(pointers, 8, null_mut()), CL_INVALID_VALUE);
    assert_eq!(set(pointers, 7, erased(&mut middle)), CL_INVALID_VALUE);
    assert_eq!(set(UNKNOWN, 8, erased(&mut middle)), CL_INVALID_VALUE);
    assert_eq!(cl!(clSetKernelExecInfo(queue, pointers, 0, null())), CL_INVALID_KERNEL);
    // The device cannot share all of the host's memory.
    let system = |mut on| set(CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, 4, erased(&mut on));
    assert_eq!([CL_FALSE, CL_TRUE].map(system), [CL_SUCCESS, CL_INVALID_OPERATION]);
}
