// global: 2
// local: 2
// out: 2
kernel void k(global int *out) {
    int i = get_global_id(0);
    out[i] = 6 / i; // expect: finding division-by-zero
    out[i] += ((int2)(6) % (int2)(1, i)).y; // expect: finding division-by-zero
}
