// It orders a sub-group, and not the work-group.
// options: -cl-std=CL3.0
// env: REFCL_CHECK=1
// global: 128
// local: 128
// out: 128
kernel void k(global int *out) {
    local int shared[128];
    int i = get_local_id(0);
    shared[i] = i; // expect: finding data-race
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = shared[i ^ 1];
    out[i] += shared[i ^ 64]; // expect: finding data-race
}
