// Transposes a 32 x 32 matrix through local memory.
kernel void flawed(global const int *in, global int *out) {
    local int tile[32][32];
    int x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = in[y * 32 + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[y * 32 + x] = tile[x][y];
}

// The same, with rows of 33 words.
kernel void fixed(global const int *in, global int *out) {
    local int tile[32][33];
    int x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = in[y * 32 + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[y * 32 + x] = tile[x][y];
}
