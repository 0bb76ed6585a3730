kernel void k(global const int *in, global int *out) {
    local int partial[SIZE];
    int i = get_local_id(0);
    partial[i/*@*/] = in[get_global_id(0)/*@*/];
    for (int gap = SIZE / 2; gap > 0; gap /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < gap) partial[i] += partial[i + gap];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)/*@*/] = partial[0];
}
