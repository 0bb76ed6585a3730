#define GROUP 64

kernel void dot_product(global const int *a, global const int *b, global int *total, int n) {
    local int partial[GROUP];
    int id = get_local_id(0);
    int sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        sum += a[i] * b[i];
    partial[id] = sum;
    for (int busy = GROUP / 2; busy > 0; busy /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < busy)
            partial[id] += partial[id + busy];
    }
    if (id == 0)
        atomic_add(total, partial[0]);
}
