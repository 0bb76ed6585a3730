#define GROUP 64
#define RADIUS 4

kernel void window_sum(global const int *in, global int *out, int n) {
    local int tile[GROUP + 2 * RADIUS];
    int i = get_global_id(0), id = get_local_id(0);
    int first = i - id - RADIUS;
    for (int k = id; k < GROUP + 2 * RADIUS; k += GROUP)
        tile[k] = first + k >= 0 && first + k < n ? in[first + k] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = 0;
    for (int k = 0; k <= 2 * RADIUS; k++)
        sum += tile[id + k];
    if (i < n)
        out[i] = sum;
}
