// env: REFCL_STEP_LIMIT=1000
// out: 1
kernel void k(global int *out) {
    for (uint i = 1; i != 0; i += 2) out[0] += i; // expect: finding step-limit
}
