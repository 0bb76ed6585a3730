//! Pipes, in OpenCL C and in SPIR-V.

use refcl_tests::spirv::compile;
use refcl_tests::{context, device};

use super::checked::*;
use super::profiles::on_device;
use super::raw::*;

/// Each way to use a pipe, as a writer of the numbers from 1 and a reader that stores what it gets.
const SOURCE: &str = r"
    #define ID get_global_id(0)
    #define BOTH(name, team, count, index)                                       \
        kernel void put_##name(write_only pipe int p, global int *out) {         \
            int value = ID + 1;                                                  \
            reserve_id_t id = team##reserve_write_pipe(p, count);                \
            if (is_valid_reserve_id(id)) {                                       \
                write_pipe(p, id, index, &value);                                \
                team##commit_write_pipe(p, id);                                  \
            }                                                                    \
        }                                                                        \
        kernel void get_##name(read_only pipe int p, global int *out) {          \
            reserve_id_t id = team##reserve_read_pipe(p, count);                 \
            if (is_valid_reserve_id(id)) {                                       \
                read_pipe(p, id, index, out + ID);                               \
                team##commit_read_pipe(p, id);                                   \
            }                                                                    \
        }
    BOTH(item, , 1, 0)
    BOTH(group, work_group_, get_local_size(0), get_local_id(0))
    BOTH(sub_group, sub_group_, get_sub_group_size(), get_sub_group_local_id())
    kernel void put_plain(write_only pipe int p, global int *out) {
        int value = ID + 1;
        write_pipe(p, &value);
    }
    kernel void get_plain(pipe int p, global int *out) { read_pipe(p, out + ID); }
    kernel void count(pipe int p, global int *out) {
        out[ID] = ID ? get_pipe_max_packets(p) : get_pipe_num_packets(p);
    }";

fn new_pipe(context: &Context, packet_bytes: u32, capacity: u32) -> Result<Handle, cl_int> {
    make!(clCreatePipe(context.handle(), 0, packet_bytes, capacity, null()))
}

/// Runs a kernel of [`SOURCE`] in groups of 64, and gives what it stores.
fn launch(
    context: &Context,
    program: Handle,
    name: &str,
    mut pipe: Handle,
    items: usize,
) -> Vec<i32> {
    let name = std::ffi::CString::new(name).unwrap();
    let (kernel, queue) =
        (make!(clCreateKernel(program, name.as_ptr())).unwrap(), context.queue_handle());
    let (mut out, mut values) = (buffer_of(context, [0; 4096]), vec![0; items]);
    ok!(clSetKernelArg(kernel, 0, 8, erased(&mut pipe)));
    ok!(clSetKernelArg(kernel, 1, 8, erased(&mut out)));
    complete!(clEnqueueNDRangeKernel(queue, kernel, 1, null(), &items, &items.min(64)));
    complete!(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, 4 * items, erased(&mut values[..])));
    values
}

/// Four rounds take the ring past both of its laps.
fn pass_numbers(context: &Context, program: Handle) {
    ok!(clBuildProgram(program, 0, null(), c"-cl-std=CL3.0".as_ptr(), None, null_mut()));
    let pipe = new_pipe(context, 4, 700).unwrap();
    let run = |name: &str, items| launch(context, program, name, pipe, items);
    for way in ["item", "group", "sub_group", "plain"] {
        run(&format!("put_{way}"), 640);
        assert_eq!(run("count", 2), [640, 700]);
        let mut values = run(&format!("get_{way}"), 704);
        values.sort();
        assert!(values.into_iter().eq([0; 64].into_iter().chain(1..=640)), "{way}");
    }
    run("put_plain", 1024);
    assert_eq!(run("count", 1), [700], "a full pipe takes no more");
}

fn from_source(context: &Context) -> Handle {
    new_program(context, &std::ffi::CString::new(SOURCE).unwrap())
}

#[test]
fn every_packet_comes_out_once() {
    let context = context();
    pass_numbers(&context, from_source(&context));
}

#[test]
fn the_same_holds_in_spirv() {
    let (context, folder) = (context(), tempfile::tempdir().unwrap());
    let source = folder.path().join("pipes.cl");
    std::fs::write(&source, SOURCE).unwrap();
    for options in ["-cl-std=CL2.0 -O0", "-cl-std=CL2.0 -O2"] {
        let mut module = compile(&source, options);
        let program =
            make!(clCreateProgramWithIL(context.handle(), erased(&mut module[..]), module.len()));
        pass_numbers(&context, program.unwrap());
    }
}

#[test]
fn one_work_items_packets_keep_their_order() {
    let context = context();
    let (pipe, out) = (new_pipe(&context, 8, 3).unwrap(), new_buffer(&context, 0, 16));
    let write = "typedef struct { char c; int i; } pair;
        kernel void k(write_only pipe pair p) { for (pair x = {0, 5}; !write_pipe(p, &x); x.i++); }";
    let read_all = "typedef struct { char c; int i; } pair;
        int next(pipe pair p) { pair x; return read_pipe(p, &x) ? -1 : x.i; }
        kernel void k(pipe pair p, global int *out) { for (int i = 0; i < 4; i++) out[i] = next(p); }";
    run(&context, write, &[pipe]);
    run(&context, read_all, &[pipe, out]);
    assert_eq!(read::<[i32; 4]>(context.queue_handle(), out), [5, 6, 7, -1]);
}

#[test]
fn a_pipe_is_no_buffer_and_a_buffer_is_no_pipe() {
    let context = context();
    assert_eq!(
        [(0, 1), (1, 0), (1025, 1)].map(|it| new_pipe(&context, it.0, it.1)),
        [Err(CL_INVALID_PIPE_SIZE); 3]
    );
    let (pipe, buffer) = (new_pipe(&context, 4, 4).unwrap(), new_buffer(&context, 0, 64));
    assert_eq!(info!(clGetMemObjectInfo(pipe, CL_MEM_TYPE) -> u32), CL_MEM_OBJECT_PIPE);
    let kernel = kernel(&context, "kernel void k(pipe int p, global int *q) {}", &[]);
    let set = |index, mut memory: Handle| {
        cl!(clSetKernelArg(kernel.handle(), index, 8, erased(&mut memory)))
    };
    let copy = enqueue!(clEnqueueCopyBuffer(context.queue_handle(), pipe, buffer, 0, 0, 4));
    let query = ask!(clGetPipeInfo(buffer, CL_PIPE_PACKET_SIZE));
    assert_eq!(
        [set(0, buffer), set(0, NONE), set(1, pipe), copy, query],
        [CL_INVALID_MEM_OBJECT; 5]
    );
}

#[test]
fn the_compiler_refuses_what_a_pipe_cannot_do() {
    for (source, message) in [
        ("kernel void k(read_write pipe int p) {}", "cannot be both"),
        ("kernel void k(pipe int p) { int x; write_pipe(p, &x); }", "must be a write_only pipe"),
        ("kernel void k(pipe int p) { float x; read_pipe(p, &x); }", "packets have type 'int'"),
        ("kernel void k(pipe int p) { const int x = 0; read_pipe(p, &x); }", "cannot be read into"),
        ("kernel void k(pipe int *p) {}", "no pointer to"),
        ("kernel void k(pipe void p) {}", "no pipe of"),
        ("kernel void k() { pipe int p; }", "only be a parameter"),
        ("kernel void k(pipe int p, pipe int q) { p = q; }", "cannot be assigned"),
        ("kernel void k(reserve_id_t id) {}", "cannot have type"),
    ] {
        let Err(refusal) = context().build(source.as_bytes(), "-cl-std=CL3.0") else {
            panic!("{source}")
        };
        assert!(refusal.to_string().contains(message), "{refusal}");
    }
}

#[test]
fn a_profile_can_drop_them() {
    on_device("without = ['__opencl_c_pipes']", || {
        assert_eq!(device().number(CL_DEVICE_PIPE_SUPPORT), Ok(0));
        assert_eq!(new_pipe(&context(), 4, 4), Err(CL_INVALID_OPERATION));
        assert!(context().build(b"kernel void k(pipe int p) {}", "-cl-std=CL3.0").is_err());
    });
}

/// Runs `body` in two work-items, with `p` to write, which has room for 4 packets, and an `int x`.
fn writing(context: &Context, packet_bytes: u32, body: &str) {
    let source = format!("kernel void k(write_only pipe int p) {{ int x = 1; {body} }}");
    let kernel = kernel(context, &source, &[new_pipe(context, packet_bytes, 4).unwrap()]);
    complete!(clEnqueueNDRangeKernel(context.queue_handle(), kernel.handle(), 1, null(), &2, &2));
}

const MISUSE: [&str; 1] = ["error pipe-misuse"];

finds! {
    every_way_is_free_of_findings: [], |context, _| pass_numbers(context, from_source(context));
    a_reservation_that_failed: MISUSE, |context, _| {
        writing(context, 4, "write_pipe(p, reserve_write_pipe(p, 5), 0, &x);");
    };
    the_null_reservation: MISUSE, |context, _| {
        writing(context, 4, "commit_write_pipe(p, CLK_NULL_RESERVE_ID);");
    };
    an_index_past_the_reservation: MISUSE, |context, _| {
        let body = "reserve_id_t id = reserve_write_pipe(p, 1);
            write_pipe(p, id, 1, &x);
            commit_write_pipe(p, id);";
        writing(context, 4, body);
    };
    a_groups_reservation_that_each_work_item_commits: MISUSE, |context, _| {
        writing(context, 4, "commit_write_pipe(p, work_group_reserve_write_pipe(p, 2));");
    };
    a_group_that_disagrees: MISUSE, |context, _| {
        writing(context, 4, "work_group_reserve_write_pipe(p, 5 + get_local_id(0));");
    };
    a_reservation_that_is_never_committed: MISUSE, |context, _| {
        writing(context, 4, "reserve_write_pipe(p, 1);");
    };
    a_packet_that_is_too_large: MISUSE, |context, _| writing(context, 2, "write_pipe(p, &x);");
    both_ends_in_one_kernel: MISUSE, |context, _| {
        let pipe = new_pipe(context, 4, 4).unwrap();
        run(context, "kernel void k(pipe int p, write_only pipe int q) {}", &[pipe, pipe]);
    };
    launches_in_no_order: ["error unordered-commands"], |context, queue| {
        let source = "kernel void k(write_only pipe int p) { int x = 1; write_pipe(p, &x); }";
        let writer = kernel(context, source, &[new_pipe(context, 4, 4).unwrap()]);
        task(queue, &writer, &[]);
        wait(task(new_queue(context, 0), &writer, &[]));
    };
}
