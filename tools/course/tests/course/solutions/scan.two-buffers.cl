kernel void scan(global const int *in, global int *out) {
    local int t[2][64];
    int id = get_local_id(0), now = 0;
    t[now][id] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int d = 1; d < 64; d <<= 1, now = 1 - now) {
        if (id >= d) t[1 - now][id] = t[now][id] + t[now][id - d];
        else t[1 - now][id] = t[now][id];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = t[now][id];
}
