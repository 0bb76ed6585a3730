// options: -cl-std=CL3.0
kernel void k(global int *out) {
    uint bits = 0x12345678 + out[0];
    out[0] = bitfield_insert(bits, 0xffu, 4, 8);        // expect: values 0x12345ff8
    out[1] = bitfield_extract_signed(bits, 0, 4);       // expect: values -8
    out[2] = bit_reverse(bits);                         // expect: values 0x1e6a2c48
    out[3] = ctz(bits);                                 // expect: values 3
    out[4] = dot(as_uchar4(bits), (char4)(1, -1, 0, 2));  // expect: values 70
}
