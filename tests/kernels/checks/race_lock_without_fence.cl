// env: REFCL_CHECK=1
// global: 4
// local: 1
// out: 2
kernel void k(global int *out) {
    while (atomic_cmpxchg(out, 0, 1) != 0) {}
    out[1]++; // expect: finding data-race
    atomic_xchg(out, 0);
}
