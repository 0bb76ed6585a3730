kernel void k(global const int *in, global int *out) {
    global int *row = out + get_group_id(0) * SIZE;
    int i = get_local_id(0);
    row[i/*@*/] = in[get_global_id(0)];
    barrier(CLK_GLOBAL_MEM_FENCE);
    int next = row[(i + 1) % SIZE/*@*/];
    barrier(CLK_GLOBAL_MEM_FENCE);
    row[i] = next;
}
