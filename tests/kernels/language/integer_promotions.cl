kernel void k(global int *out) {
    uchar big = 200 + out[0];
    char negative = -3 + out[0];
    ushort wide = 0xffff;
    out[0] = big + big;               // expect: values 400
    out[1] = (uchar)(big + big);      // expect: values 144
    out[2] = negative < 1u;           // expect: values 0
    out[3] = (long)negative < 1u;     // expect: values 1
    out[4] = ~wide;                   // expect: values -65536
    out[5] = negative / 2;            // expect: values -1
    out[6] = negative % 2;            // expect: values -1
    out[7] = negative / 2u;           // expect: values 2147483646
    out[8] = sizeof(big + negative);  // expect: values 4
    out[9] = (bool)0.25f + (bool)256; // expect: values 2
}
// no spirv: LLVM's translator fails on it
