kernel void square(global const int *in, global int *out, int n) {
    int items = get_global_size(0);
    for (int i = get_global_id(0); i < n; i += items)
        out[i] = in[i] * in[i];
}
