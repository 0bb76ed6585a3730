// options: -cl-std=CL3.0
// global: 7
// local: 3
// expect: values 332 331 330 335 334 333 316
kernel void k(global int *out) {
    local int ids[3];
    ids[get_local_id(0)] = get_global_linear_id();
    barrier(CLK_LOCAL_MEM_FENCE);
    int mirrored = ids[get_local_size(0) - 1 - get_local_id(0)];
    out[get_global_id(0)] = 100 * get_enqueued_local_size(0) + 10 * get_local_size(0) + mirrored;
}
