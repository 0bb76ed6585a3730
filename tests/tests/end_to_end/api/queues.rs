//! Making command queues, and asking about them.

use refcl_tests::{context, device};

use super::raw::*;

const PROPERTIES: cl_queue_properties = CL_QUEUE_PROPERTIES as _;

fn queue_with(context: &Context, properties: &[cl_queue_properties]) -> Result<Handle, cl_int> {
    let properties = if properties.is_empty() { null() } else { properties.as_ptr() };
    make!(clCreateCommandQueueWithProperties(context.handle(), device().handle(), properties))
}

#[test]
fn a_queue_tells_how_it_was_made() {
    let context = context();
    let both = CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let with = |list: &[u64], bits| (queue_with(&context, list).unwrap(), list.to_vec(), bits);
    let in_the_old_way = (new_queue(&context, both), vec![], both);
    for (queue, list, bits) in
        [with(&[PROPERTIES, both, 0], both), with(&[0], 0), with(&[], 0), in_the_old_way]
    {
        let owners = [CL_QUEUE_CONTEXT, CL_QUEUE_DEVICE]
            .map(|name| info!(clGetCommandQueueInfo(queue, name) -> Handle));
        assert_eq!(owners, [context.handle(), device().handle()]);
        assert_eq!(info!(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES) -> u64), bits);
        let kept = info_list!(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY) -> u64);
        assert_eq!(kept, list);
    }
}

#[test]
fn only_a_queue_that_asked_for_profiling_has_times() {
    let context = context();
    let codes = [CL_QUEUE_PROFILING_ENABLE, 0].map(|bits| {
        let event = marker(queue_with(&context, &[PROPERTIES, bits, 0]).unwrap(), &[]);
        assert_eq!(wait(event), CL_SUCCESS);
        ask!(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END))
    });
    assert_eq!(codes, [CL_SUCCESS, CL_PROFILING_INFO_NOT_AVAILABLE]);
}

#[test]
fn a_queue_needs_sound_properties_and_a_device_of_its_context() {
    let context = context();
    for properties in [
        [UNKNOWN.into(), 1, 0],
        [PROPERTIES, 1 << 20, 0],
        // The rest lack a property that they depend on.
        [PROPERTIES, CL_QUEUE_ON_DEVICE, 0],
        [PROPERTIES, CL_QUEUE_ON_DEVICE_DEFAULT, 0],
        [CL_QUEUE_SIZE.into(), 1024, 0],
    ] {
        assert_eq!(queue_with(&context, &properties), Err(CL_INVALID_VALUE), "{properties:x?}");
    }
    let on = |context, device| make!(clCreateCommandQueueWithProperties(context, device, null()));
    assert_eq!(on(sub_context(), device().handle()), Err(CL_INVALID_DEVICE));
    assert_eq!(on(context.queue_handle(), device().handle()), Err(CL_INVALID_CONTEXT));
}

#[test]
fn a_query_needs_a_queue_a_known_name_and_room() {
    let (context, name) = (context(), CL_QUEUE_CONTEXT);
    assert_eq!(ask!(clGetCommandQueueInfo(context.handle(), name)), CL_INVALID_COMMAND_QUEUE);
    assert_eq!(ask!(clGetCommandQueueInfo(context.queue_handle(), UNKNOWN)), CL_INVALID_VALUE);
    assert_eq!(cramped!(clGetCommandQueueInfo(context.queue_handle(), name)), CL_INVALID_VALUE);
}

#[test]
fn a_released_queue_still_runs_its_commands() {
    let context = context();
    let (queue, gate) = (new_queue(&context, 0), user_event(&context));
    let buffer = buffer_of(&context, [0]);
    let kernel = kernel(&context, "kernel void k(global uchar *p) { *p = 7; }", &[buffer]);
    let event = task(queue, &kernel, &[gate]);
    ok!(clReleaseCommandQueue(queue));
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(wait(event), CL_SUCCESS);
    assert_eq!(read::<u8>(context.queue_handle(), buffer), 7);
}

#[test]
fn a_change_of_properties_holds_for_later_commands() {
    let context = context();
    let (out_of_order, profiling) =
        (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE);
    let (queue, gate, mut old) = (new_queue(&context, out_of_order), user_event(&context), 0);
    let early = marker(queue, &[gate]);
    ok!(clSetCommandQueueProperty(queue, out_of_order, CL_FALSE, &raw mut old));
    ok!(clSetCommandQueueProperty(queue, profiling, CL_TRUE, null_mut()));
    let now = info!(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES) -> u64);
    assert_eq!((old, now), (out_of_order, profiling));

    let out = new_buffer(&context, 0, 4);
    let late =
        task(queue, &kernel(&context, "kernel void k(global int *p) { *p = 1; }", &[out]), &[]);
    ok!(clFlush(queue));
    assert!(progress(late) > CL_RUNNING, "it follows what was enqueued out of order");
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(wait(late), CL_SUCCESS);
    let times = [early, late].map(|it| ask!(clGetEventProfilingInfo(it, CL_PROFILING_COMMAND_END)));
    assert_eq!(times, [CL_PROFILING_INFO_NOT_AVAILABLE, CL_SUCCESS]);

    let set = |queue, bits| cl!(clSetCommandQueueProperty(queue, bits, CL_TRUE, null_mut()));
    assert_eq!(set(queue, CL_QUEUE_ON_DEVICE), CL_INVALID_VALUE);
    assert_eq!(set(context.handle(), profiling), CL_INVALID_COMMAND_QUEUE);
}
