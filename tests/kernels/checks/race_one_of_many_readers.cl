// The writer is also the last to read, so the other readers must be remembered.
// env: REFCL_CHECK=1
// global: 8
// local: 8
// out: 9
kernel void k(global int *out) {
    int i = get_local_id(0);
    out[1 + i] = out[0]; // expect: finding data-race
    if (i == 7) out[0] = 1; // expect: finding data-race
}
