// A word and a byte of it.
// env: REFCL_CHECK=1
// global: 2
// local: 2
// out: 2
kernel void k(global int *out) {
    int i = get_global_id(0);
    out[i] = 1; // expect: finding data-race
    if (i == 0) ((global char *)out)[7] = 2; // expect: finding data-race
}
