kernel void square(global const int *in, global int *out, int n) {
    int size = get_local_size(0);
    int each = (n + get_global_size(0) - 1) / get_global_size(0);
    for (int round = 0; round < each; round++) {
        int i = (get_group_id(0) * each + round) * size + get_local_id(0);
        if (i < n) out[i] = in[i] * in[i];
    }
}
