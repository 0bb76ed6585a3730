kernel void k(global int *out) {
    int4 low = (int4)(10, 11, 12, 13), high = low + 10;
    uint4 mask = (uint4)(3, 4, 9, 6) + out[0];
    vstore4(shuffle(low, mask), 0, out);          // expect: values 13 10 11 12
    vstore4(shuffle2(low, high, mask), 1, out);   // expect: values 13 20 11 22
}
