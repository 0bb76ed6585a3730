kernel void k(global const int *in, global int *out) {
    local int sums[SIZE];
    int i = get_local_id(0);
    /*<*/sums[i] = in[get_global_id(0)]/*>*/;
    for (int gap = 1; gap < SIZE; gap *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int before/*<*/ = 0/*>*/;
        if (i >= gap) before = sums[i - gap];
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[i/*@*/] += before;
    }
    out[get_global_id(0)] = sums[i/*@*/];
}
