kernel void k(global int *out) {
    float4 v = (float4)(NAN, INFINITY, 0x1p-140f, -1) + out[0];
    vstore4(isnan(v), 0, out);                         // expect: values -1 0 0 0
    vstore4(isnormal(v), 1, out);                      // expect: values 0 0 0 -1
    out[8] = isinf(v.y);                               // expect: values 1
    out[9] = any(signbit(v.zw)) + 2 * all(signbit(v.zw));  // expect: values 1
    vstore2(select((int2)(1), (int2)(2), (int2)(1, -1)), 5, out);  // expect: values 1 2
    out[12] = select(1, 2, out[8]);                    // expect: values 2
    out[13] = bitselect(0x1234, 0xabcd, 0x0ff0);       // expect: values 0x1bc4
}
