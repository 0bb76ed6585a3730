// The group that takes the last ticket adds up the others' results, and resets the counter.
// global: 1024
// local: 128
// expect: values 0 36 1 2 3 4 5 6 7 8
kernel void k(global int *out) {
    local int is_last;
    int i = get_local_id(0), groups = get_num_groups(0);
    if (i == 0) {
        out[2 + get_group_id(0)] = get_group_id(0) + 1;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        is_last = atomic_inc(out) == groups - 1;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_last && i < groups) atomic_add(out + 1, out[2 + i]);
    if (is_last && i == 0) out[0] = 0;
}
