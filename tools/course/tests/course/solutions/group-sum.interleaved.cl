kernel void group_sum(global const int *in, global int *sums, int n) {
    local int s[128];
    int id = get_local_id(0);
    s[id] = 0;
    if (get_global_id(0) < n) s[id] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 1; step < 128; step *= 2) {
        if (id % (2 * step) == 0) s[id] = s[id] + s[id + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    // Every work-item writes the same value, which is only a warning.
    sums[get_group_id(0)] = s[0];
}
