// Each group has local memory of its own.
// env: REFCL_CHECK=1
// global: 4
// local: 2
// out: 4
kernel void k(global int *out) {
    local int shared[2];
    if (get_group_id(0) == 0) shared[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = shared[0]; // expect: finding uninitialized
}
