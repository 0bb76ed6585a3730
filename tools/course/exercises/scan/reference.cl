#define GROUP 64

kernel void scan(global const int *in, global int *out) {
    local int totals[GROUP];
    int i = get_global_id(0), id = get_local_id(0);
    totals[id] = in[i];
    for (int distance = 1; distance < GROUP; distance *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int before = id >= distance ? totals[id - distance] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        totals[id] += before;
    }
    out[i] = totals[id];
}
