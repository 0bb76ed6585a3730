kernel void k(global int *out) {
    int4 a = (int4)(-2, 0, 3, 8) + out[0];
    float4 f = (float4)(0.5f, NAN, 2, -1);
    vstore4(a > 0, 0, out);                    // expect: values 0 0 -1 -1
    vstore4(!a, 1, out);                       // expect: values 0 -1 0 0
    vstore4(f != f || a == 8, 2, out);         // expect: values 0 -1 0 -1
    vstore4(a ? (int4)(1) : 2 * a, 3, out);    // expect: values 1 0 6 16
    char2 wrapped = (char2)(100, -100) + (char2)(100);
    vstore2(convert_int2(wrapped), 8, out);    // expect: values -56 0
}
