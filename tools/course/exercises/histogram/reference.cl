#define BINS 16

kernel void histogram(global const uchar *values, global int *bins, int n) {
    local int counts[BINS];
    int id = get_local_id(0);
    if (id < BINS)
        counts[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&counts[values[i] / 16]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < BINS)
        atomic_add(&bins[id], counts[id]);
}
