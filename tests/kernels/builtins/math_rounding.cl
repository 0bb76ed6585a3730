// Each result is the float nearest to the exact value.
kernel void k(global float *out) {
    float one = 1 + out[0];
    out[0] = exp(one);                // expect: floats 2.718281828459045
    out[1] = log(10 * one);           // expect: floats 2.302585092994046
    out[2] = sin(one);                // expect: floats 0.8414709848078965
    out[3] = sqrt(2 * one);           // expect: floats 1.4142135623730951
    out[4] = atan2(one, -one);        // expect: floats 2.356194490192345
    out[5] = tgamma(one / 2);         // expect: floats 1.772453850905516
    out[6] = rootn(-27 * one, 3);     // expect: floats -3
    out[7] = native_recip(3 * one);   // expect: floats 0.3333333333333333
    out[8] = fma(one + 0x1p-12f, one - 0x1p-12f, -one);  // expect: values 0xb3800000
}
