// global: 2
// local: 2
// expect: values 1 6
kernel void k(global int *out) {
    int i = get_global_id(0);
    out[i] = (i ? 6 / i : 0) + isinf(1.0f / i);
}
