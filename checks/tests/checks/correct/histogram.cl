kernel void k(global const int *in, global int *out) {
    local int bins[SIZE];
    int i = get_local_id(0);
    /*<*/bins[i/*@*/] = 0/*>*/;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[in[get_global_id(0)/*@*/] % SIZE]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&out[i], bins[i/*@*/]);
}
