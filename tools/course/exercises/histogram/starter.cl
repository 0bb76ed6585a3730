#define BINS 16

kernel void histogram(global const uchar *values, global int *bins, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        bins[values[i] / 16]++;
}
