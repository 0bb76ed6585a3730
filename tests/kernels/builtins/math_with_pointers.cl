kernel void k(global float *out) {
    int exponent, quotient, sign;
    float whole, zero = out[0];
    out[0] = frexp(zero + 24, &exponent);          // expect: floats 0.75
    out[1] = exponent;                             // expect: floats 5
    out[2] = remquo(zero - 7, 2.0f, &quotient);    // expect: floats 1
    out[3] = quotient;                             // expect: floats -4
    out[4] = fract(zero - 1.25f, out + 5);         // expect: floats 0.75 -2
    out[6] = modf(zero - 1.25f, &whole);           // expect: floats -0.25
    out[7] = whole;                                // expect: floats -1
    out[8] = sincos(zero, out + 9);                // expect: floats 0 1
    lgamma_r(zero - 0.5f, &sign);
    out[10] = sign;                                // expect: floats -1
}
