//! `cl_khr_command_buffer` and its mutable dispatch.

use refcl_tests::context;

use super::checked::*;
use super::raw::*;

const MUTABLE: [u64; 3] = [CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_MUTABLE_KHR, 0];
const ADD: &str = "kernel void k(global int *p, int by) { p[get_global_id(0)] += by; }";

fn new_commands(queue: Handle, properties: &[u64]) -> Handle {
    let properties = if properties.is_empty() { null() } else { properties.as_ptr() };
    let made =
        extension!(c"clCreateCommandBufferKHR"(1u32, &raw const queue, properties, NONE) -> Handle);
    assert!(!made.is_null());
    made
}

fn unordered_queue(context: &Context) -> Handle {
    new_queue(context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
}

/// Records one work-group of one work-item, and gives the command's handle or the error.
fn record(commands: Handle, kernel: &Kernel, after: &[u32]) -> Result<Handle, cl_int> {
    let (one, mut handle) = (1usize, NONE);
    let (count, after) =
        (after.len() as u32, if after.is_empty() { null() } else { after.as_ptr() });
    let (kernel, one, to) = (kernel.handle(), &raw const one, &raw mut handle);
    match extension!(c"clCommandNDRangeKernelKHR"(
        commands, NONE, NONE, kernel, 1u32, NONE, one, one, count, after, NONE, to
    )) {
        CL_SUCCESS => Ok(handle),
        code => Err(code),
    }
}

/// Gives the command's sync point.
fn record_fill(commands: Handle, buffer: Handle, value: i32) -> u32 {
    let (mut point, value) = (0u32, &raw const value);
    let code = extension!(c"clCommandFillBufferKHR"(
        commands,
        NONE,
        NONE,
        buffer,
        value,
        4usize,
        0usize,
        4usize,
        0u32,
        NONE,
        &raw mut point,
        NONE
    ));
    assert_eq!(code, CL_SUCCESS);
    point
}

fn finalize(commands: Handle) {
    assert_eq!(extension!(c"clFinalizeCommandBufferKHR"(commands)), CL_SUCCESS);
}

fn start(commands: Handle, after: &[Handle]) -> Result<Handle, cl_int> {
    let ((count, after), mut event) = (list(after), NONE);
    match extension!(c"clEnqueueCommandBufferKHR"(
        0u32,
        NONE,
        commands,
        count,
        after,
        &raw mut event
    )) {
        CL_SUCCESS => Ok(event),
        code => Err(code),
    }
}

/// A finalized command buffer that adds 1 to `buffer`.
fn incrementing(context: &Context, queue: Handle, buffer: Handle, properties: &[u64]) -> Handle {
    let commands = new_commands(queue, properties);
    record(commands, &kernel(context, INCREMENT, &[buffer]), &[]).unwrap();
    finalize(commands);
    commands
}

/// Sets the second argument of [`ADD`] and the global size, in one update.
fn update(commands: Handle, launch: Handle, by: i32, global: usize) -> cl_int {
    let argument = cl_mutable_dispatch_arg_khr {
        arg_index: 1,
        arg_size: 4,
        arg_value: (&raw const by).cast(),
    };
    let config = cl_mutable_dispatch_config_khr {
        command: launch,
        num_args: 1,
        num_svm_args: 0,
        num_exec_infos: 0,
        work_dim: 0,
        arg_list: &raw const argument,
        arg_svm_list: null(),
        exec_info_list: null(),
        global_work_offset: null(),
        global_work_size: &raw const global,
        local_work_size: null(),
    };
    let (kind, config) = (CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR, &raw const config);
    extension!(c"clUpdateMutableCommandsKHR"(commands, 1u32, &raw const kind, &raw const config))
}

#[test]
fn a_command_buffer_is_filled_then_finalized_then_run_as_often_as_wanted() {
    let context = context();
    let (queue, buffer) = (context.queue_handle(), buffer_of(&context, [0; 4]));
    let (commands, kernel) = (new_commands(queue, &[]), kernel(&context, INCREMENT, &[buffer]));
    assert_eq!(record(commands, &kernel, &[1]), Err(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR));
    record(commands, &kernel, &[]).unwrap();
    assert_eq!(start(commands, &[]), Err(CL_INVALID_OPERATION));
    finalize(commands);
    assert_eq!(record(commands, &kernel, &[]), Err(CL_INVALID_OPERATION));
    for _ in 0..3 {
        assert_eq!(command_type(start(commands, &[]).unwrap()), CL_COMMAND_COMMAND_BUFFER_KHR);
    }
    assert_eq!(read::<i32>(queue, buffer), 3);
}

#[test]
fn a_run_whose_wait_list_fails_does_nothing() {
    let context = context();
    let (queue, buffer) = (context.queue_handle(), buffer_of(&context, [0; 4]));
    let gate = user_event(&context);
    let run = start(incrementing(&context, queue, buffer, &[]), &[gate]).unwrap();
    ok!(clSetUserEventStatus(gate, -1));
    assert_eq!(wait(run), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_eq!(read::<i32>(queue, buffer), 0);
}

#[test]
fn an_update_changes_only_the_runs_that_are_enqueued_after_it() {
    let context = context();
    let (queue, buffer) = (context.queue_handle(), buffer_of(&context, [0; 8]));
    let kernel = kernel(&context, ADD, &[buffer]);
    assert_eq!(record(new_commands(queue, &[]), &kernel, &[]), Err(CL_INVALID_KERNEL_ARGS));
    let (commands, gate) = (new_commands(queue, &MUTABLE), user_event(&context));
    let launch = record(commands, &kernel, &[]).unwrap();
    finalize(commands);
    assert_eq!(start(commands, &[]), Err(CL_INVALID_OPERATION), "an argument is not set");
    assert_eq!(update(commands, launch, 5, 1), CL_SUCCESS);
    start(commands, &[gate]).unwrap();
    assert_eq!(update(commands, launch, 70, 2), CL_SUCCESS);
    assert_eq!(update(commands, queue, 900, 2), CL_INVALID_MUTABLE_COMMAND_KHR);
    start(commands, &[]).unwrap();
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(read::<[i32; 2]>(queue, buffer), [75, 70]);
}

#[test]
fn each_run_of_a_launch_is_captured() {
    let folder = tempfile::tempdir().unwrap();
    in_own_process(&[("REFCL_CAPTURE", folder.path().to_str().unwrap())], || {
        let context = context();
        let buffer = buffer_of(&context, [0; 4]);
        let commands = incrementing(&context, context.queue_handle(), buffer, &[]);
        (0..2).for_each(|_| assert_eq!(wait(start(commands, &[]).unwrap()), CL_SUCCESS));
    });
    assert!(folder.path().join("000002-k.toml").exists());
}

/// Records a fill and a launch on one buffer, out of order but for what `between` gives to wait for.
fn fill_then_launch(context: &Context, between: impl FnOnce(Handle, u32) -> Vec<u32>) {
    let (commands, buffer) =
        (new_commands(unordered_queue(context), &[]), buffer_of(context, [0; 4]));
    let after = between(commands, record_fill(commands, buffer, 7));
    record(commands, &kernel(context, INCREMENT, &[buffer]), &after).unwrap();
    finalize(commands);
    assert_eq!(wait(start(commands, &[]).unwrap()), CL_SUCCESS);
}

fn run_twice(context: &Context, properties: &[u64], are_ordered: bool) {
    let queue = unordered_queue(context);
    let commands = new_commands(queue, properties);
    finalize(commands);
    let first = [start(commands, &[]).unwrap()];
    start(commands, if are_ordered { &first } else { &[] }).unwrap();
    ok!(clFinish(queue));
}

finds! {
    a_queue_orders_the_steps_and_the_runs: [], |context, queue| {
        let (commands, buffer) = (new_commands(queue, &[]), new_buffer(context, 0, 4));
        record_fill(commands, buffer, 7);
        record(commands, &kernel(context, INCREMENT, &[buffer]), &[]).unwrap();
        finalize(commands);
        (0..3).for_each(|_| _ = start(commands, &[]).unwrap());
        assert_eq!(read::<i32>(queue, buffer), 8);
    };
    a_sync_point_orders_two_steps: [], |context, _| fill_then_launch(context, |_, fill| vec![fill]);
    a_barrier_orders_two_steps: [], |context, _| {
        fill_then_launch(context, |commands, _| {
            extension!(c"clCommandBarrierWithWaitListKHR"(commands, NONE, NONE, 0u32, NONE, NONE, NONE));
            Vec::new()
        });
    };
    steps_in_no_order: ["error unordered-commands"], |context, _| {
        fill_then_launch(context, |_, _| Vec::new());
    };
    runs_in_order: [], |context, _| run_twice(context, &[], true);
    runs_in_no_order: ["error unordered-commands"], |context, _| run_twice(context, &[], false);
    runs_that_may_be_simultaneous: [], |context, _| {
        let flags = CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR;
        run_twice(context, &[CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0], false);
    };
    a_fault_in_a_recorded_launch: ["error out-of-bounds"], |context, queue| {
        start(incrementing(context, queue, buffer_of(context, [0; 2]), &[]), &[]).unwrap();
    };
    more_work_groups_than_were_asserted: ["error false-assumption"], |context, queue| {
        const ASSERTS: u64 = 0x12B7;
        let commands = new_commands(queue, &[&[ASSERTS, 1], &MUTABLE[..]].concat());
        let launch = record(commands, &kernel(context, ADD, &[]), &[]).unwrap();
        finalize(commands);
        assert_eq!(update(commands, launch, 1, 2), CL_SUCCESS);
    };
}
