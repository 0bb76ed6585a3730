#define GROUP 64
#define RADIUS 4

kernel void window_sum(global const int *in, global int *out, int n) {
    int i = get_global_id(0);
    int sum = 0;
    for (int j = i - RADIUS; j <= i + RADIUS; j++)
        if (j >= 0 && j < n)
            sum += in[j];
    if (i < n)
        out[i] = sum;
}
