kernel void window_sum(global const int *in, global int *out, int n) {
    local int tile[72];
    int i = get_global_id(0), id = get_local_id(0);
    tile[id + 4] = i < n ? in[i] : 0;
    if (id < 4) {
        tile[id] = i >= 4 && i - 4 < n ? in[i - 4] : 0;
        tile[id + 68] = i + 64 < n ? in[i + 64] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i >= n) return;
    int sum = 0;
    for (int k = -4; k <= 4; k++) sum += tile[id + 4 + k];
    out[i] = sum;
}
