// A shift's count is taken modulo the width of the promoted left operand.
kernel void k(global int *out) {
    int one = 1 + out[0];
    out[0] = one << (one + 32);                    // expect: values 2
    out[1] = -16 >> (one + 1);                     // expect: values -4
    out[2] = 0xf0000000u >> (27 + one);            // expect: values 15
    out[3] = ((long)one << 40) >> 38;              // expect: values 4
    out[4] = (uchar)one << 9;                      // expect: values 512
    out[5] = ((uchar2)(one) << (uchar2)(9, 0)).x;  // expect: values 2
}
