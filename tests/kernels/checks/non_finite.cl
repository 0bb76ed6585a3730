// Only the operation that makes one is reported, and not those that pass it on.
// env: REFCL_CHECK_NAN=1
// out: 4
kernel void k(global float *out) {
    float zero = out[0];
    float root = sqrt(zero - 1); // expect: finding nan
    out[1] = root * 2 + 1;
    float huge = exp(zero + 100); // expect: finding infinity
    out[2] = huge + 1;
    out[3] = huge * zero; // expect: finding nan
}
