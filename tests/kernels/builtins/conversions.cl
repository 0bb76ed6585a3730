kernel void k(global int *out) {
    float x = out[0] - 2.5f;
    int odd = out[0] + 16777217;
    out[0] = convert_int(x);                     // expect: values -2
    out[1] = convert_int_rte(x);                 // expect: values -2
    out[2] = convert_int_rtn(x);                 // expect: values -3
    out[3] = convert_uchar_sat(x);               // expect: values 0
    out[4] = convert_int_sat(x * -1e10f);        // expect: values 2147483647
    out[5] = convert_int_sat(x * NAN);           // expect: values 0
    out[6] = convert_float_rtp(odd);             // expect: values 16777218
    out[7] = convert_float_rtz(odd);             // expect: values 16777216
    out[8] = convert_short_sat(odd);             // expect: values 32767
    out[9] = as_uchar4(odd).w;                   // expect: values 1
}
