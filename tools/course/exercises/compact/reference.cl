#define GROUP 128

kernel void compact(global const int *in, global int *out, global int *count, int n) {
    local int kept[GROUP];
    int id = get_local_id(0);
    int value = id < n ? in[id] : 0;
    kept[id] = value > 0;
    for (int distance = 1; distance < GROUP; distance *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int before = id >= distance ? kept[id - distance] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        kept[id] += before;
    }
    if (value > 0)
        out[kept[id] - 1] = value;
    if (id == GROUP - 1)
        count[0] = kept[id];
}
