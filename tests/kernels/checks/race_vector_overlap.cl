// env: REFCL_CHECK=1
// global: 4
// local: 4
// out: 16
kernel void k(global int *out) {
    int i = get_global_id(0);
    vstore4((int4)(i), 0, out + 3 * i); // expect: finding data-race
}
