// Reverses 64 numbers through local memory.
kernel void flawed(global int *data) {
    local int tile[64];
    int id = get_local_id(0);
    tile[id] = data[id];
    data[id] = tile[63 - id];
}

// Nobody reads the tile until everybody has written to it.
kernel void fixed(global int *data) {
    local int tile[64];
    int id = get_local_id(0);
    tile[id] = data[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[id] = tile[63 - id];
}
