// Each work-group adds up its share of `values`.
kernel void reduce(global const int *values, global int *sums, local int *partial) {
    size_t me = get_local_id(0);
    partial[me] = values[get_global_id(0)];
    for (size_t reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
#ifndef FORGET_BARRIER
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
        if (me < reach) partial[me] += partial[me + reach];
    }
    if (me == 0) sums[get_group_id(0)] = partial[0];
}
