kernel void reverse(global int *data) {
    local int tile[64];
    int i = get_global_id(0), id = get_local_id(0);
    tile[id] = data[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[i] = tile[63 - id];
}
