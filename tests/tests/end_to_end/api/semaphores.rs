//! `cl_khr_semaphore`.

use refcl_tests::context;

use super::checked::*;
use super::raw::*;

fn new_semaphore(context: &Context) -> Handle {
    let properties = [CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, 0].map(u64::from);
    extension!(c"clCreateSemaphoreWithPropertiesKHR"(context.handle(), properties.as_ptr(), NONE) -> Handle)
}

fn signal(queue: Handle, semaphore: Handle) -> Handle {
    let (list, mut event) = (&raw const semaphore, NONE);
    let code = extension!(c"clEnqueueSignalSemaphoresKHR"(
        queue,
        1u32,
        list,
        NONE,
        0u32,
        NONE,
        &raw mut event
    ));
    assert_eq!((code, cl!(clFlush(queue))), (CL_SUCCESS, CL_SUCCESS));
    event
}

fn wait_for(queue: Handle, semaphore: Handle) -> Handle {
    let (list, mut event) = (&raw const semaphore, NONE);
    let code = extension!(c"clEnqueueWaitSemaphoresKHR"(
        queue,
        1u32,
        list,
        NONE,
        0u32,
        NONE,
        &raw mut event
    ));
    assert_eq!(code, CL_SUCCESS);
    event
}

fn payload(semaphore: Handle) -> u64 {
    let (mut payload, name) = (u64::MAX, CL_SEMAPHORE_PAYLOAD_KHR);
    extension!(c"clGetSemaphoreInfoKHR"(semaphore, name, 8usize, &raw mut payload, NONE));
    payload
}

#[test]
fn a_signal_sets_a_semaphore_and_a_wait_clears_it() {
    let context = context();
    let (queue, semaphore) = (context.queue_handle(), new_semaphore(&context));
    assert_eq!(payload(semaphore), 0);
    assert_eq!((wait(signal(queue, semaphore)), payload(semaphore)), (CL_SUCCESS, 1));
    assert_eq!((wait(wait_for(queue, semaphore)), payload(semaphore)), (CL_SUCCESS, 0));
}

finds! {
    a_semaphore_orders_two_queues_whichever_side_is_enqueued_first: [], |context, queue| {
        let (other, semaphore) = (new_queue(context, 0), new_semaphore(context));
        let buffer = buffer_of(context, [0; 4]);
        let increment = kernel(context, INCREMENT, &[buffer]);
        wait_for(other, semaphore);
        task(other, &kernel(context, "kernel void k(global int *p) { *p *= 10; }", &[buffer]), &[]);
        task(queue, &increment, &[]);
        signal(queue, semaphore);
        signal(other, semaphore);
        wait_for(queue, semaphore);
        task(queue, &increment, &[]);
        assert_eq!(read::<i32>(queue, buffer), 11);
    };
    what_follows_a_signal_is_not_ordered: ["error unordered-commands"], |context, queue| {
        let (other, semaphore) = (new_queue(context, 0), new_semaphore(context));
        let increment = kernel(context, INCREMENT, &[buffer_of(context, [0; 4])]);
        signal(queue, semaphore);
        task(queue, &increment, &[]);
        wait_for(other, semaphore);
        wait(task(other, &increment, &[]));
    };
    two_signals_in_a_row: ["error semaphore"], |context, queue| {
        let semaphore = new_semaphore(context);
        (0..2).for_each(|_| _ = signal(queue, semaphore));
    };
    a_wait_ahead_of_its_signal_in_one_queue: ["error semaphore"], |context, queue| {
        let semaphore = new_semaphore(context);
        let waiting = wait_for(queue, semaphore);
        signal(queue, semaphore);
        assert_eq!(wait(waiting), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    };
    a_wait_for_a_released_semaphore: ["error semaphore"], |context, queue| {
        let semaphore = new_semaphore(context);
        wait_for(queue, semaphore);
        assert_eq!(extension!(c"clReleaseSemaphoreKHR"(semaphore)), CL_SUCCESS);
    };
}

#[test]
fn a_semaphore_has_no_handle_to_export() {
    let (context, device) = (context(), refcl_tests::device().handle());
    let export = |semaphore: Handle, device: Handle| {
        let kind = CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR;
        extension!(c"clGetSemaphoreHandleForTypeKHR"(semaphore, device, kind, 0usize, NONE, NONE))
    };
    let semaphore = new_semaphore(&context);
    assert_eq!(export(semaphore, device), CL_INVALID_VALUE);
    assert_eq!(export(semaphore, context.handle()), CL_INVALID_DEVICE);
    assert_eq!(export(context.handle(), device), CL_INVALID_SEMAPHORE_KHR);
}
