//! Memory that nothing wrote, followed through commands, maps and launches.

use super::checked::*;
use super::raw::*;

const UNWRITTEN: &str = "error uninitialized";
const MOVE: &str = "kernel void k(global int *from, global int *to) {
    local int tile[1];
    tile[0] = from[0];
    to[0] = from[0];
    to[1] = tile[0];
    to[2] = 0;
}";

fn blank(context: &Context) -> Handle {
    new_buffer(context, 0, 16)
}

finds! {
    a_sum_in_a_new_buffer: [UNWRITTEN], |context, _| run(context, INCREMENT, &[blank(context)]);
    an_atomic_count_in_one: [UNWRITTEN], |context, _| {
        run(context, "kernel void k(global int *p) { atomic_inc(p); }", &[blank(context)]);
    };
    a_product_with_zero: [UNWRITTEN], |context, _| {
        run(context, "kernel void k(global float *p) { p[0] = 1 + p[1] * 0; }", &[blank(context)]);
    };
    copies_by_kernels_and_reads_are_no_fault: [], |context, queue| {
        let to = blank(context);
        run(context, MOVE, &[blank(context), to]);
        run(context, "kernel void k(global int *p) { p[2] += 1; }", &[to]);
        assert_eq!(read::<[i32; 4]>(queue, to)[2], 1);
    };
    a_kernels_copy_stays_unwritten: [UNWRITTEN], |context, _| {
        let to = buffer_of(context, [0; 16]);
        run(context, MOVE, &[blank(context), to]);
        run(context, "kernel void k(global int *p) { p[2] = p[1] + 1; }", &[to]);
    };
    so_does_a_commands: [UNWRITTEN], |context, queue| {
        let (from, to) = (blank(context), buffer_of(context, [0; 16]));
        complete!(clEnqueueFillBuffer(queue, from, erased(&mut 1), 4, 0, 4));
        complete!(clEnqueueCopyBuffer(queue, from, to, 0, 0, 8));
        run(context, "kernel void k(global int *p) { p[3] = p[0] + p[2]; }", &[to]);
        run(context, "kernel void k(global int *p) { p[3] = -p[1]; }", &[to]);
    };
    a_map_defines_only_what_the_host_writes: [UNWRITTEN], |context, queue| {
        let buffer = blank(context);
        mapped(queue, buffer, CL_MAP_WRITE, 16, |place| poke(place, 0));
        run(context, INCREMENT, &[buffer]);
        run(context, "kernel void k(global int *p) { p[3] += 1; }", &[buffer]);
    };
    a_map_that_invalidates_discards: [UNWRITTEN], |context, queue| {
        let buffer = buffer_of(context, [0; 16]);
        mapped(queue, buffer, CL_MAP_WRITE_INVALIDATE_REGION, 16, drop);
        run(context, INCREMENT, &[buffer]);
    };
    so_does_such_a_migration: [UNWRITTEN], |context, queue| {
        let buffer = buffer_of(context, [0; 16]);
        complete!(clEnqueueMigrateMemObjects(queue, 1, &buffer, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED));
        run(context, INCREMENT, &[buffer]);
    };
    shared_memory_is_defined_by_the_hosts_writes: [UNWRITTEN], |context, queue| {
        let kernel = kernel(context, INCREMENT, &[]);
        let shared = cl!(clSVMAlloc(context.handle(), CL_MEM_SVM_FINE_GRAIN_BUFFER, 16, 0));
        poke(shared.cast(), 0);
        for offset in [0, 8] {
            ok!(clSetKernelArgSVMPointer(kernel.handle(), 0, shared.wrapping_byte_add(offset)));
            wait(task(queue, &kernel, &[]));
        }
    };
}
