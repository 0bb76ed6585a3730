// global: 2
// out: 2
kernel void k(global int *out) {
    int id = get_global_id(0);
    out[id] = 6 % id;           // expect: finding division-by-zero
}
