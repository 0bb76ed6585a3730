//! Blocks and device-side enqueue, in OpenCL C and in SPIR-V.

use std::ffi::CStr;

use refcl_tests::spirv::compile;
use refcl_tests::{context, device};

use super::checked::*;
use super::profiles::on_device;
use super::raw::*;

const ON_DEVICE: u64 = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
const DEFAULT: u64 = ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;

const PRELUDE: &str = "
    #define Q get_default_queue()
    #define ONE ndrange_1D(1)
    #define NO_WAIT CLK_ENQUEUE_FLAGS_NO_WAIT
    #define WAIT_KERNEL CLK_ENQUEUE_FLAGS_WAIT_KERNEL
    #define WAIT_GROUP CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP
    #define COUNT(at) atomic_fetch_add_explicit((global atomic_int *)at, 1, memory_order_relaxed)
    typedef struct { global int *to; char by; } step;
    void descend(global int *out, int left) {
        out[0] += 1;
        if (left) enqueue_kernel(Q, WAIT_KERNEL, ONE, ^{ descend(out, left - 1); });
    }
    void hurry(global int *out, int left) {
        if (left) enqueue_kernel(Q, NO_WAIT, ONE, ^{ hurry(out, left - 1); });
        int seen = ((volatile global int *)out)[left ? 9 : 0];
    }
    void relay(global int *out, int left) {
        out[0] += 1;
        if (left) enqueue_kernel(Q, NO_WAIT, ONE, ^{ relay(out, left - 1); });
    }
";

/// The body of a kernel of one work-item with `global int *out`, and how `out` starts afterwards.
const CASES: &[(&str, &[i32])] = &[
    (
        "int x = 3; int (^times)(int) = ^(int y) { return ^{ return x * y; }(); };
         x = 100; out[0] = times(7);",
        &[21],
    ),
    (
        "bool flag = !out[9]; step s = { out + 1, 5 }; float3 v = (float3)(1, 2, 3) + out[9];
         enqueue_kernel(Q, WAIT_KERNEL, ONE, ^{ out[0] = flag; *s.to += s.by; out[2] = v.z; });
         s.by = 0; out[1] = 10;",
        &[1, 15, 3],
    ),
    (
        "size_t offset[] = {5, 6}, all[] = {4, 3}, group[] = {2, 3};
         enqueue_kernel(Q, NO_WAIT, ndrange_2D(offset, all, group), ^{
             atomic_add(out, get_global_id(0));
             atomic_add(out + 1, get_global_id(1));
             atomic_max(out + 2, get_num_groups(0) * 10 + get_work_dim());
         });",
        &[3 * (5 + 6 + 7 + 8), 4 * (6 + 7 + 8), 22],
    ),
    (
        "enqueue_kernel(Q, NO_WAIT, ndrange_1D(4, 4), ^(local void *memory) {
             local int *tile = memory;
             tile[get_local_id(0)] = get_local_id(0);
             barrier(CLK_LOCAL_MEM_FENCE);
             out[get_local_id(0)] = tile[3 - get_local_id(0)];
         }, 16u);",
        &[3, 2, 1, 0],
    ),
    ("descend(out, 99);", &[100]),
    // The launches are enqueued in the order opposite to that which their events give them.
    (
        "clk_event_t gate = create_user_event(), second, marker;
         enqueue_kernel(Q, NO_WAIT, ONE, 1, &gate, &second, ^{
             enqueue_kernel(Q, WAIT_KERNEL, ONE, ^{ out[0] = out[0] * 10 + 2; });
         });
         enqueue_marker(Q, 1, &second, &marker);
         enqueue_kernel(Q, NO_WAIT, ONE, 1, &marker, NULL, ^{ out[0] = out[0] * 10 + 3; });
         enqueue_kernel(Q, NO_WAIT, ONE, ^{
             out[0] = 1;
             set_user_event_status(gate, CL_COMPLETE);
             release_event(gate);
         });
         out[1] = is_valid_event(marker);
         release_event(second);
         release_event(marker);
         out[2] = is_valid_event(marker) + is_valid_event(CLK_NULL_EVENT);",
        &[123, 1, 0],
    ),
    (
        "clk_event_t event;
         enqueue_kernel(Q, NO_WAIT, ndrange_1D(5), 0, NULL, &event, ^{
             enqueue_kernel(Q, NO_WAIT, ndrange_1D(2), ^{});
         });
         capture_event_profiling_info(event, CLK_PROFILING_COMMAND_EXEC_TIME, out);
         release_event(event);",
        &[5, 0, 5 + 5 * 2, 0],
    ),
    (
        "void (^block)(void) = ^{};
         out[0] = get_kernel_work_group_size(block);
         out[1] = get_kernel_preferred_work_group_size_multiple(block);
         out[2] = get_kernel_sub_group_count_for_ndrange(ndrange_1D(200, 100), block);",
        &[1024, 32, 4],
    ),
];

fn device_queue(context: &Context, bits: u64, bytes: u64) -> Result<Handle, cl_int> {
    let list = [CL_QUEUE_PROPERTIES.into(), bits, CL_QUEUE_SIZE.into(), bytes, 0];
    make!(clCreateCommandQueueWithProperties(context.handle(), device().handle(), list.as_ptr()))
}

fn source_with(body: &str) -> String {
    format!("{PRELUDE} kernel void k(global int *out) {{ {body} }}")
}

fn from_source(context: &Context, body: &str) -> Handle {
    new_program(context, &std::ffi::CString::new(source_with(body)).unwrap())
}

/// Launches `k` in groups of up to two, and gives its status and what it leaves in `out`.
fn launch(context: &Context, program: Handle, options: &CStr, items: usize) -> (cl_int, [i32; 16]) {
    ok!(clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()));
    assert_eq!(info!(clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS) -> usize), 1);
    let (kernel, queue) =
        (make!(clCreateKernel(program, c"k".as_ptr())).unwrap(), context.queue_handle());
    let (mut out, mut event) = (buffer_of(context, [0; 64]), null_mut());
    ok!(clSetKernelArg(kernel, 0, 8, erased(&mut out)));
    ok!(clEnqueueNDRangeKernel(
        queue,
        kernel,
        1,
        null(),
        &items,
        &items.min(2),
        0,
        null(),
        &raw mut event
    ));
    wait(event);
    (progress(event), read(queue, out))
}

/// With a default queue of 64 KiB.
fn run_body(context: &Context, items: usize, body: &str) -> (cl_int, [i32; 16]) {
    device_queue(context, DEFAULT, 1 << 16).unwrap();
    launch(context, from_source(context, body), c"-cl-std=CL3.0 -g", items)
}

fn run_cases(context: &Context, program: impl Fn(&str) -> Handle) {
    device_queue(context, DEFAULT, 1 << 16).unwrap();
    for (body, expected) in CASES {
        let (status, out) = launch(context, program(body), c"-cl-std=CL2.0", 1);
        assert_eq!((status, &out[..expected.len()]), (CL_COMPLETE, *expected), "{body}");
    }
}

fn run_cases_in_spirv(context: &Context) {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("enqueue.cl");
    for options in ["-cl-std=CL2.0 -O0", "-cl-std=CL2.0 -O2"] {
        run_cases(context, |body| {
            std::fs::write(&source, source_with(body)).unwrap();
            let mut module = compile(&source, options);
            make!(clCreateProgramWithIL(context.handle(), erased(&mut module[..]), module.len()))
                .unwrap()
        });
    }
}

#[test]
fn blocks_run_and_children_follow_their_events() {
    let context = context();
    run_cases(&context, |body| from_source(&context, body));
}

#[test]
fn the_same_holds_in_spirv() {
    run_cases_in_spirv(&context());
}

#[test]
fn children_run_in_the_order_of_their_work_items() {
    let body = "uint id = get_global_id(0);
        if (id % 100 == 0) enqueue_kernel(Q, WAIT_KERNEL, ONE, ^{ out[0] = out[0] * 31u + id; });";
    let expected =
        (0..20_000).step_by(100).fold(0i32, |all, id| all.wrapping_mul(31).wrapping_add(id));
    in_own_process(&[("REFCL_THREADS", "8")], || {
        assert_eq!(run_body(&context(), 20_000, body).1[0], expected);
    });
}

#[test]
fn an_enqueue_that_fails_says_why_only_with_g() {
    let body = "clk_event_t none = CLK_NULL_EVENT;
        out[0] = enqueue_kernel(CLK_NULL_QUEUE, NO_WAIT, ONE, ^{}) == CLK_INVALID_QUEUE;
        out[1] = enqueue_kernel(Q, NO_WAIT, ndrange_1D(5000, 5000), ^{}) == CLK_INVALID_NDRANGE;
        out[2] = enqueue_kernel(Q, NO_WAIT, ONE, 1, NULL, NULL, ^{}) == CLK_INVALID_EVENT_WAIT_LIST;
        out[3] = enqueue_marker(Q, 1, &none, &none) == CLK_INVALID_EVENT_WAIT_LIST;
        out[4] = enqueue_kernel(Q, NO_WAIT, ONE, ^(local void *p) {}, 0) == CLK_INVALID_ARG_SIZE;
        out[5] = enqueue_kernel(Q, NO_WAIT, ONE, ^(local void *p) {}, 1 << 30) == CLK_OUT_OF_RESOURCES;
        int status;
        while (!(status = enqueue_kernel(Q, NO_WAIT, ONE, ^{})));
        out[6] = status == CLK_DEVICE_QUEUE_FULL;
        out[7] = status == CLK_ENQUEUE_FAILURE;";
    let context = context();
    assert_eq!(run_body(&context, 1, body).1[..8], [1, 1, 1, 1, 1, 1, 1, 0]);
    let (status, out) = launch(&context, from_source(&context, body), c"-cl-std=CL3.0", 1);
    assert_eq!((status, &out[..8]), (CL_COMPLETE, &[0, 0, 0, 0, 0, 0, 0, 1][..]));
}

#[test]
fn a_failed_event_cancels_its_waiters_and_fails_the_hosts_launch() {
    let body = "clk_event_t gate = create_user_event();
        enqueue_kernel(Q, NO_WAIT, ONE, 1, &gate, NULL, ^{ out[0] = 1; });
        enqueue_kernel(Q, NO_WAIT, ONE, ^{ out[1] = 1; });
        set_user_event_status(gate, -1);";
    let (status, out) = run_body(&context(), 1, body);
    assert_eq!((status, out[0], out[1]), (CL_OUT_OF_RESOURCES, 0, 1));
}

#[test]
fn a_kernel_takes_a_device_queue_and_the_host_enqueues_to_none() {
    let context = context();
    let (host, out) = (context.queue_handle(), buffer_of(&context, [0; 8]));
    let mut queue = device_queue(&context, ON_DEVICE, 4096).unwrap();
    let source = "kernel void k(global int *out, queue_t q) {
        out[0] = get_default_queue() == CLK_NULL_QUEUE;
        enqueue_kernel(q, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ out[1] = 7; });
    }";
    run(&context, source, &[out, queue]);
    assert_eq!(read::<[i32; 2]>(host, out), [1, 7]);
    let kernel = kernel(&context, source, &[out, queue]);
    assert_eq!(enqueue!(clEnqueueTask(queue, kernel.handle())), CL_INVALID_COMMAND_QUEUE);
    assert_eq!(cl!(clFinish(queue)), CL_INVALID_COMMAND_QUEUE);
    queue = host;
    assert_eq!(
        cl!(clSetKernelArg(kernel.handle(), 1, 8, erased(&mut queue))),
        CL_INVALID_DEVICE_QUEUE
    );
}

#[test]
fn a_device_has_one_default_queue_which_can_be_replaced() {
    let context = context();
    let default =
        || info!(clGetCommandQueueInfo(context.queue_handle(), CL_QUEUE_DEVICE_DEFAULT) -> Handle);
    let replace =
        |queue| cl!(clSetDefaultDeviceCommandQueue(context.handle(), device().handle(), queue));
    assert!(default().is_null());
    let [first, again, other] =
        [DEFAULT, DEFAULT, ON_DEVICE].map(|it| device_queue(&context, it, 4096).unwrap());
    assert_eq!([again, default()], [first; 2]);
    assert_eq!(info!(clGetCommandQueueInfo(first, CL_QUEUE_SIZE) -> cl_uint), 4096);
    assert_eq!([other, context.queue_handle()].map(replace), [0, CL_INVALID_COMMAND_QUEUE]);
    assert_eq!(default(), other);
    assert_eq!(device_queue(&context, ON_DEVICE, 1 << 32), Err(CL_INVALID_VALUE));
}

fn lists_opencl_c_2_0() -> bool {
    let name = CL_DEVICE_OPENCL_C_ALL_VERSIONS;
    let words = info_list!(clGetDeviceInfo(device().handle(), name) -> u32);
    words.chunks(size_of::<cl_name_version>() / 4).any(|it| it[0] == make_version(2, 0, 0))
}

#[test]
fn a_profile_can_drop_it_and_opencl_c_2_0_goes_with_it() {
    if std::env::var_os("REFCL_DEVICE").is_none() {
        assert!(lists_opencl_c_2_0());
    }
    on_device("without = ['__opencl_c_device_enqueue']", || {
        let context = context();
        assert!(!lists_opencl_c_2_0());
        assert_eq!(device().number(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES), Ok(0));
        assert_eq!(device_queue(&context, DEFAULT, 4096), Err(CL_INVALID_QUEUE_PROPERTIES));
        let replace =
            cl!(clSetDefaultDeviceCommandQueue(context.handle(), device().handle(), null_mut()));
        assert_eq!(replace, CL_INVALID_OPERATION);
        assert!(context.build(b"kernel void k() { ^{}(); }", "-cl-std=CL3.0").is_err());
    });
}

/// A program for [`finds`] that runs `body` in this many work-items.
fn running(items: usize, body: &str) -> impl FnOnce(&Context, Handle) {
    move |context, _| _ = run_body(context, items, body)
}

const MISUSE: [&str; 1] = ["error enqueue-misuse"];
const UNORDERED: [&str; 1] = ["error unordered-commands"];
const UNCHECKED: [&str; 1] = ["undecided unchecked"];

finds! {
    the_cases_are_free_of_findings: [], |context, _| run_cases(context, |it| from_source(context, it));
    and_so_they_are_in_spirv: [], |context, _| run_cases_in_spirv(context);
    a_race_in_a_child: ["error data-race"],
        running(1, "enqueue_kernel(Q, NO_WAIT, ndrange_1D(2), ^{ out[0] = get_global_id(0); });");
    an_event_that_is_released_twice: MISUSE,
        running(1, "clk_event_t e = create_user_event(); release_event(e); release_event(e);");
    a_status_that_is_set_twice: MISUSE, running(1, "clk_event_t e = create_user_event();
        set_user_event_status(e, CL_COMPLETE); set_user_event_status(e, CL_COMPLETE);");
    a_captured_private_array: MISUSE,
        running(1, "int a[2] = {1, 2}; enqueue_kernel(Q, NO_WAIT, ONE, ^{ out[0] = a[1]; });");
    a_private_pointer_in_a_captured_struct: MISUSE,
        running(1, "int x = 5; struct { int *p; } s = { &x }; enqueue_kernel(Q, NO_WAIT, ONE, ^{ out[0] = *s.p; });");
    a_wait_list_that_is_shorter_than_its_count: MISUSE, running(1, "clk_event_t e = create_user_event();
        enqueue_kernel(Q, NO_WAIT, ONE, 2, &e, NULL, ^{}); release_event(e);");
    a_size_that_was_never_set: ["error uninitialized"],
        running(1, "size_t n; enqueue_kernel(Q, NO_WAIT, ndrange_1D(n), ^{});");
    a_failure_that_is_specified: ["warning enqueue-misuse"],
        running(1, "enqueue_kernel(CLK_NULL_QUEUE, NO_WAIT, ONE, ^{});");
    a_user_event_that_is_never_set: ["error endless-wait"],
        running(1, "clk_event_t e = create_user_event(); enqueue_kernel(Q, NO_WAIT, ONE, 1, &e, NULL, ^{});");
    launches_that_nest_for_ever: MISUSE, |context, _| {
        let (status, out) = run_body(context, 1, "descend(out, -1);");
        assert_eq!((status, out[0]), (CL_OUT_OF_RESOURCES, 4097));
    };
    siblings_in_no_order: UNORDERED, running(2, "enqueue_kernel(Q, WAIT_KERNEL, ONE, ^{ out[0]++; });");
    siblings_that_share_a_variable_of_the_program: UNORDERED,
        running(2, "static global int count; enqueue_kernel(Q, WAIT_KERNEL, ONE, ^{ count++; });");
    siblings_that_are_both_atomic: [], running(2, "COUNT(out); enqueue_kernel(Q, NO_WAIT, ONE, ^{ COUNT(out); });");
    siblings_of_which_one_is_atomic: UNORDERED, running(1, "enqueue_kernel(Q, NO_WAIT, ONE, ^{ COUNT(out); });
        enqueue_kernel(Q, NO_WAIT, ONE, ^{ out[1] = out[0]; });");
    an_atomic_after_an_enqueue_that_does_not_wait: UNORDERED,
        running(1, "enqueue_kernel(Q, NO_WAIT, ONE, ^{ out[1] = out[0]; }); COUNT(out);");
    siblings_with_bytes_of_their_own: [],
        running(4, "int id = get_global_id(0); enqueue_kernel(Q, NO_WAIT, ONE, ^{ out[id] = out[9]; });");
    a_write_after_an_enqueue_that_does_not_wait: UNORDERED,
        running(1, "enqueue_kernel(Q, NO_WAIT, ONE, ^{ out[1] = out[0]; }); out[0] = 1;");
    such_a_write_that_a_wait_list_may_order: UNCHECKED, running(1, "clk_event_t e = create_user_event();
        enqueue_kernel(Q, NO_WAIT, ONE, 1, &e, NULL, ^{ out[1] = out[0]; });
        out[0] = 1; set_user_event_status(e, CL_COMPLETE); release_event(e);");
    such_a_write_after_very_many_accesses: UNCHECKED,
        running(1, "enqueue_kernel(Q, NO_WAIT, ONE, ^{ out[1] = out[0]; });
        for (int i = 0; i < 20000; i++) ((volatile global int *)out)[5] = i;
        out[0] = 1;");
    such_a_write_and_a_grandchild: UNORDERED, running(1, "enqueue_kernel(Q, NO_WAIT, ONE, ^{
        enqueue_kernel(Q, WAIT_KERNEL, ONE, ^{ out[1] = out[0]; }); }); out[0] = 1;");
    such_a_write_and_a_far_descendant: UNCHECKED, running(1, "hurry(out, 17); out[0] = 1;");
    a_deep_family_in_which_each_writes_before_it_enqueues: [],
        running(1, "out[0] = 1; relay(out, 40);");
    a_grandchild_of_a_child_that_waits: [], running(1, "enqueue_kernel(Q, WAIT_KERNEL, ONE, ^{
        enqueue_kernel(Q, NO_WAIT, ONE, ^{ out[1] = out[0]; }); }); out[0] = 1;");
    a_write_before_it_and_a_barrier: [], running(2, "out[get_global_id(0)] = 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (!get_global_id(0)) enqueue_kernel(Q, NO_WAIT, ONE, ^{ out[0] += out[1]; });");
    a_child_that_waits_for_its_own_group: [], running(4, "
        if (!get_global_id(0)) enqueue_kernel(Q, WAIT_GROUP, ONE, ^{ out[9] = out[1]; });
        out[get_global_id(0)] = 1;");
    a_child_that_needs_another_group: UNORDERED, running(4, "out[get_global_id(0)] = 1;
        if (!get_global_id(0)) enqueue_kernel(Q, WAIT_GROUP, ONE, ^{ out[9] = out[2]; });");
    a_childs_write_against_a_command_of_the_host: UNORDERED, |context, queue| {
        device_queue(context, DEFAULT, 4096).unwrap();
        let source = source_with("enqueue_kernel(Q, NO_WAIT, ONE, ^{ out[0] = 1; });");
        let parent = kernel(context, &source, &[buffer_of(context, [0; 4])]);
        task(queue, &parent, &[]);
        wait(task(new_queue(context, 0), &parent, &[]));
    };
}
