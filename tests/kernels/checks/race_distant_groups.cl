// The groups are in different batches, and a barrier does not order them.
// env: REFCL_CHECK=1
// global: 4096
// local: 64
// out: 2
kernel void k(global int *out) {
    if (get_global_id(0) == 0) out[0] = 1; // expect: finding data-race
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_global_id(0) == 4095) out[1] = out[0]; // expect: finding data-race
}
