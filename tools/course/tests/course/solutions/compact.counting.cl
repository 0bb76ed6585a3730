kernel void compact(global const int *in, global int *out, global int *count, int n) {
    local int keeps[128];
    int id = get_local_id(0), place = 0;
    keeps[id] = id < n && in[id] > 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < id; k++) place += keeps[k];
    if (keeps[id]) out[place] = in[id];
    if (id == n - 1) *count = place + keeps[id];
}
