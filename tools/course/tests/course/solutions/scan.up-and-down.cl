kernel void scan(global const int *in, global int *out) {
    local int t[64];
    int id = get_local_id(0), own = in[get_global_id(0)];
    t[id] = own;
    for (int d = 1; d < 64; d *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if ((id + 1) % (2 * d) == 0) t[id] += t[id - d];
    }
    if (id == 63) t[id] = 0;
    for (int d = 32; d > 0; d /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if ((id + 1) % (2 * d) == 0) {
            int left = t[id - d];
            t[id - d] = t[id];
            t[id] += left;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = t[id] + own;
}
