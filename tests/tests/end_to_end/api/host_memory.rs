//! The host's use of memory while that is the device's, and its waits.

use super::checked::*;
use super::raw::*;

const CHANGED: &str = "error host-memory";
const NO_FLUSH: &str = "warning missing-flush";
const FOLLOW: &str = "kernel void k(global ulong *table) { *(global int *)table[0] = 1; }";

fn zeros(context: &Context) -> Handle {
    buffer_of(context, [0; 16])
}

fn cell(value: i32) -> *mut i32 {
    Box::into_raw(Box::new(value))
}

fn write_later(queue: Handle, buffer: Handle, from: *mut i32) {
    assert_eq!(enqueue!(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4, from.cast())), 0);
}

fn read_later(queue: Handle, buffer: Handle, to: *mut i32) {
    assert_eq!(enqueue!(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 4, to.cast())), 0);
}

fn over(context: &Context, array: *mut i32) -> Handle {
    make!(clCreateBuffer(context.handle(), CL_MEM_USE_HOST_PTR, 4, array.cast())).unwrap()
}

/// Launches a kernel that reaches shared memory through a table.
fn follow(context: &Context, is_declared: bool) {
    let mut shared = cl!(clSVMAlloc(context.handle(), CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0));
    let kernel = kernel(context, FOLLOW, &[buffer_of(context, shared.addr().to_ne_bytes())]);
    if is_declared {
        ok!(clSetKernelExecInfo(
            kernel.handle(),
            CL_KERNEL_EXEC_INFO_SVM_PTRS,
            8,
            erased(&mut shared)
        ));
    }
    wait(task(context.queue_handle(), &kernel, &[]));
}

/// Writes coarse-grained memory, and then launches a kernel on it.
fn write_coarse(context: &Context, maps: bool, unmaps: bool) {
    let (queue, kernel) = (context.queue_handle(), kernel(context, INCREMENT, &[]));
    let shared = cl!(clSVMAlloc(context.handle(), 0, 16, 0));
    if maps {
        complete!(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, shared, 8));
    }
    poke(shared.cast(), 1);
    if unmaps {
        complete!(clEnqueueSVMUnmap(queue, shared));
    }
    ok!(clSetKernelArgSVMPointer(kernel.handle(), 0, shared));
    wait(task(queue, &kernel, &[]));
}

finds! {
    the_source_of_a_write_changes: [CHANGED], |context, queue| {
        let source = cell(1);
        write_later(queue, zeros(context), source);
        poke(source, 2);
    };
    so_does_the_destination_of_a_read: [CHANGED], |context, queue| {
        let destination = cell(1);
        read_later(queue, zeros(context), destination);
        poke(destination, 2);
    };
    a_reads_data_arrives_with_the_wait: [], |context, queue| {
        let destination = cell(1);
        read_later(queue, zeros(context), destination);
        ok!(clFlush(queue));
        assert_eq!(peek(destination), 1);
        wait(marker(queue, &[]));
        assert_eq!(peek(destination), 0);
        poke(destination, 2);
    };
    a_program_that_spins_on_its_data_ends: [], |context, queue| {
        let destination = cell(1);
        read_later(queue, zeros(context), destination);
        while peek(destination) == 1 {
            std::thread::yield_now();
        }
    };
    commands_may_pass_data_through_the_hosts_memory: [], |context, queue| {
        let (gate, between, to) = (user_event(context), cell(1), zeros(context));
        marker(queue, &[gate]);
        read_later(queue, buffer_of(context, [7; 4]), between);
        write_later(queue, to, between);
        read_later(queue, zeros(context), between);
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        assert_eq!((read::<u8>(queue, to), peek(between)), (7, 0));
    };
    a_write_through_a_map_for_reading: [CHANGED], |context, queue| {
        mapped(queue, zeros(context), CL_MAP_READ, 4, |place| poke(place, 1));
    };
    a_write_after_the_unmap: [CHANGED], |context, queue| {
        let buffer = zeros(context);
        poke(mapped(queue, buffer, CL_MAP_WRITE, 4, drop), 1);
        run(context, INCREMENT, &[buffer]);
    };
    a_write_to_the_array_of_a_buffer: [CHANGED], |context, _| {
        let array = cell(0);
        let buffer = over(context, array);
        poke(array, 1);
        run(context, INCREMENT, &[buffer]);
    };
    such_an_array_is_brought_up_to_date_by_maps_and_transfers: [], |context, queue| {
        let array = cell(0);
        let buffer = over(context, array);
        run(context, INCREMENT, &[buffer]);
        assert_eq!(peek(array), 0);
        assert_eq!(mapped(queue, buffer, CL_MAP_WRITE, 4, |it| poke(it, peek(it) + 10)), array);
        run(context, INCREMENT, &[buffer]);
        read_later(queue, buffer, array);
        ok!(clFinish(queue));
        poke(array, peek(array) + 100);
        write_later(queue, buffer, array);
        assert_eq!(read::<i32>(queue, buffer), 112);
        ok!(clReleaseMemObject(buffer));
    };
    results_that_never_reach_the_array: ["warning host-memory"], |context, _| {
        let buffer = over(context, cell(0));
        run(context, INCREMENT, &[buffer]);
        ok!(clReleaseMemObject(buffer));
    };
    coarse_memory_is_written_with_no_map: [CHANGED], |context, _| write_coarse(context, false, false);
    a_part_of_it_is_still_mapped: ["error mapped-buffer"], |context, _| write_coarse(context, true, false);
    it_is_mapped_and_unmapped: [], |context, _| write_coarse(context, true, true);
    shared_memory_is_not_declared: ["error invalid-pointer"], |context, _| follow(context, false);
    it_is_declared: [], |context, _| follow(context, true);
    an_event_is_polled_with_no_flush: [NO_FLUSH], |_, queue| {
        let event = marker(queue, &[]);
        while progress(event) != CL_COMPLETE {}
    };
    another_queue_is_not_flushed: [NO_FLUSH], |context, queue| {
        wait(marker(queue, &[marker(new_queue(context, 0), &[])]));
    };
    both_are_flushed: [], |context, queue| {
        let other = new_queue(context, 0);
        let (event, _) = (marker(other, &[]), progress(marker(queue, &[])));
        ok!(clFlush(other));
        while progress(event) != CL_COMPLETE {}
        wait(marker(queue, &[event]));
    };
    polling_orders_two_queues: ["warning unordered-commands"], |context, queue| {
        let kernel = kernel(context, INCREMENT, &[zeros(context)]);
        let event = task(queue, &kernel, &[]);
        ok!(clFlush(queue));
        while progress(event) != CL_COMPLETE {}
        wait(task(new_queue(context, 0), &kernel, &[]));
    };
}
