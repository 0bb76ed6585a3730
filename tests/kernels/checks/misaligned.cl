// out: 4
kernel void k(global int *out) {
    *(global int2 *)(out + 1) = 1; // expect: finding misaligned
}
