// env: REFCL_CHECK_NAN=1
// expect: floats 0 1 inf 1.7014118e38
kernel void k(global float *out) {
    float zero = out[0];
    out[1] = fmin(NAN, zero + 1);
    out[2] = INFINITY - zero;
    out[3] = (zero + 0x1p126f) * 2;
}
