// env: REFCL_CHECK_OVERFLOW=1
// out: 4
kernel void k(global int *out) {
    int most = INT_MAX + out[0];
    out[1] = most + 1; // expect: finding signed-overflow
    out[2] = most * 2; // expect: finding signed-overflow
    out[3] = -(-most - 1); // expect: finding signed-overflow
}
