kernel void square(global const int *in, global int *out, int n) {
    int items = get_global_size(0);
    int each = (n + items - 1) / items;
    int first = get_global_id(0) * each;
    for (int i = first; i < first + each && i < n; i++)
        out[i] = in[i] * in[i];
}
