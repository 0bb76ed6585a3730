kernel void k(global float *out) {
    float zero = out[0];
    out[0] = log(zero);                      // expect: floats -inf
    out[1] = pow(NAN, zero);                 // expect: floats 1
    out[2] = sinpi(zero - 2);                // expect: floats -0
    out[3] = fmax(NAN, zero + 2);            // expect: floats 2
    out[4] = ceil(zero - 0.5f);              // expect: floats -0
    out[5] = round(zero + 2.5f);             // expect: floats 3
    out[6] = rint(zero + 2.5f);              // expect: floats 2
    out[7] = hypot(NAN, zero - INFINITY);    // expect: floats inf
    out[8] = nextafter(zero, -1.0f);         // expect: values 0x80000001
    out[9] = ldexp(zero + 3, -150);          // expect: values 2
    out[10] = pow(zero + 1, NAN);            // expect: floats 1
    out[11] = pow(zero - 1, -INFINITY);      // expect: floats 1
    out[12] = isnan(pow(zero + 2, NAN));     // expect: floats 1
}
