kernel void k(global int *out) {
    int zero = out[0];
    out[0] = abs(INT_MIN + zero);                       // expect: values 0x80000000
    out[1] = abs_diff(-5 + zero, 7);                    // expect: values 12
    out[2] = add_sat((char)(100 + zero), (char)100);    // expect: values 127
    out[3] = sub_sat(3u + zero, 4u);                    // expect: values 0
    out[4] = hadd(INT_MAX - zero, INT_MAX);             // expect: values 2147483647
    out[5] = rhadd(-3 + zero, 0);                       // expect: values -1
    out[6] = clz((ushort)(1 + zero));                   // expect: values 15
    out[7] = mul_hi(-2 + zero, INT_MAX);                // expect: values -1
    out[8] = rotate(0x80000001u + zero, 4u);            // expect: values 0x18
    out[9] = upsample((short)-1, (ushort)(2 + zero));   // expect: values 0xffff0002
    out[10] = mad24(1000 + zero, -1000, 1);             // expect: values -999999
    out[11] = popcount(-1L + zero);                     // expect: values 64
    out[12] = clamp(9 + zero, -2, 4);                   // expect: values 4
    out[13] = mad_sat(LONG_MIN + zero, 2L, 9L) == LONG_MIN;  // expect: values 1
}
