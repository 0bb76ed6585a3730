//! The order of commands, failures, callbacks and profiling.

use std::ffi::c_void;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::mpsc::{Sender, channel};

use refcl_tests::context;

use super::raw::*;

const INCREMENT: &str = "kernel void k(global int *p) { ++*p; }";

#[test]
fn a_blocked_command_holds_up_only_what_follows_it() {
    let context = context();
    let gate = user_event(&context);
    let (in_order, other) = (context.queue_handle(), new_queue(&context, 0));
    let unordered = new_queue(&context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let kernel = kernel(&context, "kernel void k() {}", &[]);
    task(in_order, &kernel, &[gate]);
    task(unordered, &kernel, &[gate]);
    assert_eq!(wait(task(other, &kernel, &[])), CL_SUCCESS);
    assert_eq!(wait(task(unordered, &kernel, &[])), CL_SUCCESS);
    ok!(clEnqueueBarrier(unordered));
    let held = [task(in_order, &kernel, &[]), task(unordered, &kernel, &[])];
    assert_eq!(held.map(progress), [CL_SUBMITTED; 2]);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(held.map(wait), [CL_SUCCESS; 2]);
    assert_eq!(cl!(clSetUserEventStatus(gate, CL_COMPLETE)), CL_INVALID_OPERATION);
}

#[test]
fn a_failure_passes_along_wait_lists_but_not_along_the_queue() {
    let context = context();
    let (queue, gate, buffer) =
        (context.queue_handle(), user_event(&context), new_buffer(&context, 0, 4));
    let kernel = kernel(&context, INCREMENT, &[buffer]);
    let second = task(queue, &kernel, &[task(queue, &kernel, &[gate])]);
    task(queue, &kernel, &[]);
    ok!(clSetUserEventStatus(gate, -1234));
    assert_eq!(wait(second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_eq!(read::<i32>(queue, buffer), 1);
}

#[test]
fn a_long_chain_of_events_needs_no_stack() {
    let context = context();
    let queues =
        [context.queue_handle(), new_queue(&context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)];
    let gate = user_event(&context);
    let last = (0..100_000).fold(gate, |before, link| marker(queues[link / 1000 % 2], &[before]));
    ok!(clSetUserEventStatus(gate, -1));
    assert_eq!(wait(last), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

#[test]
fn markers_of_an_unordered_queue_each_wait_for_everything() {
    let context = context();
    let queue = new_queue(&context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let gate = user_event(&context);
    marker(queue, &[gate]);
    let last = (0..100_000).map(|_| marker(queue, &[])).reduce(|_, later| later).unwrap();
    assert_eq!(progress(last), CL_SUBMITTED);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(wait(last), CL_SUCCESS);
}

#[test]
fn the_old_marker_waits_for_every_earlier_command() {
    let context = context();
    let queue = new_queue(&context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let (gate, mut event) = (user_event(&context), null_mut());
    let earlier = marker(queue, &[gate]);
    ok!(clEnqueueMarker(queue, &raw mut event));
    assert_eq!(command_type(event), CL_COMMAND_MARKER);
    assert!(progress(event) > CL_RUNNING);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!((wait(event), progress(earlier)), (CL_SUCCESS, CL_COMPLETE));
    assert_eq!(cl!(clEnqueueMarker(queue, null_mut())), CL_INVALID_VALUE);
    assert_eq!(cl!(clEnqueueMarker(gate, &raw mut event)), CL_INVALID_COMMAND_QUEUE);
}

#[test]
fn a_barrier_or_an_enqueued_wait_holds_up_later_commands_until_its_events_end() {
    let context = context();
    let kernel = kernel(&context, "kernel void k() {}", &[]);
    let unordered = || new_queue(&context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let (queues, gate, mut barrier) =
        ([unordered(), unordered()], user_event(&context), null_mut());
    ok!(clEnqueueBarrierWithWaitList(queues[0], 1, &raw const gate, &raw mut barrier));
    ok!(clEnqueueWaitForEvents(queues[1], 1, &raw const gate));
    assert_eq!(command_type(barrier), CL_COMMAND_BARRIER);
    let held = queues.map(|queue| task(queue, &kernel, &[]));
    assert_eq!(wait(task(unordered(), &kernel, &[])), CL_SUCCESS);
    assert_eq!(held.map(|event| progress(event) > CL_RUNNING), [true; 2]);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(held.map(wait), [CL_SUCCESS; 2]);
}

#[test]
fn a_barrier_without_a_list_waits_for_every_earlier_command() {
    let context = context();
    let queue = new_queue(&context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let (gate, mut barrier) = (user_event(&context), null_mut());
    let earlier = marker(queue, &[gate]);
    ok!(clEnqueueBarrierWithWaitList(queue, 0, null(), &raw mut barrier));
    assert!(progress(barrier) > CL_RUNNING);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!((wait(barrier), progress(earlier)), (CL_SUCCESS, CL_COMPLETE));
}

#[test]
fn a_barrier_and_an_enqueued_wait_name_a_bad_list_differently() {
    let (context, other) = (context(), context());
    let (queue, own, foreign) = (context.queue_handle(), user_event(&context), user_event(&other));
    let errors = |count, events: *const Handle| {
        [
            cl!(clEnqueueBarrierWithWaitList(queue, count, events, null_mut())),
            cl!(clEnqueueWaitForEvents(queue, count, events)),
        ]
    };
    assert_eq!(errors(1, null()), [CL_INVALID_EVENT_WAIT_LIST, CL_INVALID_VALUE]);
    assert_eq!(errors(0, &raw const own), [CL_INVALID_EVENT_WAIT_LIST, CL_INVALID_VALUE]);
    assert_eq!(errors(1, &raw const queue)[0], CL_INVALID_EVENT_WAIT_LIST);
    assert_eq!(errors(1, &raw const foreign), [CL_INVALID_CONTEXT; 2]);
}

#[test]
fn a_callback_may_launch_and_wait_on_its_own_queue() {
    struct Work(Kernel, Handle, Sender<i32>);
    unsafe extern "C" fn again(event: Handle, _: cl_int, work: *mut c_void) {
        // SAFETY: the test gave up this box.
        let Work(kernel, buffer, result) = *unsafe { Box::from_raw(work.cast::<Work>()) };
        let queue = info!(clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE) -> Handle);
        task(queue, &kernel, &[]);
        ok!(clFinish(queue));
        result.send(read(queue, buffer)).unwrap();
    }
    let (context, (sender, result)) = (context(), channel());
    let (gate, buffer) = (user_event(&context), new_buffer(&context, 0, 4));
    let kernel = kernel(&context, INCREMENT, &[buffer]);
    let event = task(context.queue_handle(), &kernel, &[gate]);
    let work = Box::into_raw(Box::new(Work(kernel, buffer, sender)));
    ok!(clSetEventCallback(event, CL_COMPLETE, Some(again), work.cast()));
    ok!(clReleaseEvent(event));
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(result.recv(), Ok(2));
}

#[test]
fn a_kernel_may_spin_until_the_host_has_used_another_queue() {
    let context = context();
    let flags = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
    let pointer = cl!(clSVMAlloc(context.handle(), flags, 4, 0));
    // SAFETY: the allocation has four aligned bytes, and is never freed.
    let flag = unsafe { AtomicI32::from_ptr(pointer.cast()) };
    let source = "kernel void k(global atomic_int *flag) {
        atomic_store_explicit(flag, 1, memory_order_seq_cst, memory_scope_all_devices);
        while (atomic_load_explicit(flag, memory_order_seq_cst, memory_scope_all_devices) != 2);
    }";
    let spinner = kernel(&context, source, &[]);
    ok!(clSetKernelArgSVMPointer(spinner.handle(), 0, pointer));
    let spinning = task(context.queue_handle(), &spinner, &[]);
    while flag.load(Ordering::SeqCst) != 1 && progress(spinning) > CL_COMPLETE {
        std::thread::yield_now();
    }
    let (other, buffer) = (new_queue(&context, 0), new_buffer(&context, 0, 4));
    task(other, &kernel(&context, INCREMENT, &[buffer]), &[]);
    assert_eq!(read::<i32>(other, buffer), 1);
    assert_eq!(progress(spinning), CL_RUNNING);
    flag.store(2, Ordering::SeqCst);
    assert_eq!(wait(spinning), CL_SUCCESS);
}

#[test]
fn profiling_times_rise() {
    let context = context();
    let queue = new_queue(&context, CL_QUEUE_PROFILING_ENABLE);
    let event = task(queue, &kernel(&context, "kernel void k() {}", &[]), &[]);
    ok!(clFinish(queue));
    let names = CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE;
    let times: Vec<_> =
        names.map(|name| info!(clGetEventProfilingInfo(event, name) -> u64)).collect();
    assert!(times[0] > 0 && times.is_sorted(), "{times:?}");
}
