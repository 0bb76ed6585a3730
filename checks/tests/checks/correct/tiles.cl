kernel void k(global const int *in, global int *out) {
    local int tile[SIZE];
    int i = get_local_id(0), own = in[get_global_id(0)/*@*/];
    float sum/*<*/ = 0/*>*/;
    for (int start = 0; start < get_global_size(0); start += SIZE) {
        /*<*/tile[i] = in[start + i/*@*/]/*>*/;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < SIZE; j++) sum += hypot((float)own, (float)tile[j/*@*/]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sum;
}
