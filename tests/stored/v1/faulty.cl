int next(global int *data, int i) { return data[i + 1]; }
kernel void faulty(global int *data, global int *same) {
    local int tile[128];
    int i = get_local_id(0);
    tile[32 * i] = next(data, i);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(data, tile[96 - 32 * i]);
    *same = 1;
}
