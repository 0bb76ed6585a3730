kernel void histogram(global const uchar *values, global uint *bins, int n) {
    local uint own[16];
    bool is_first = get_local_id(0) == 0;
    for (int b = 0; is_first && b < 16; b++) own[b] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_add(own + (values[i] >> 4), 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int b = 0; is_first && b < 16; b++) atomic_add(bins + b, own[b]);
}
