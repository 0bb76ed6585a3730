// Groups of one batch pass different numbers of barriers.
// global: 8
// local: 4
// expect: values 3 2 1 0 4 5 6 7
kernel void k(global int *out) {
    local int shared[4];
    int i = get_local_id(0), id = get_global_id(0);
    out[id] = id;
    for (int round = 0; round <= get_group_id(0); round++) {
        barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
        shared[i] = out[id ^ 3];
        barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
        out[id ^ 1] = shared[i ^ 1];
    }
}
