#define GROUP 128

kernel void group_sum(global const int *in, global int *sums, int n) {
    local int partial[GROUP];
    int i = get_global_id(0), id = get_local_id(0);
    partial[id] = i < n ? in[i] : 0;
    for (int busy = GROUP / 2; busy > 0; busy /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < busy)
            partial[id] += partial[id + busy];
    }
    if (id == 0)
        sums[get_group_id(0)] = partial[0];
}
