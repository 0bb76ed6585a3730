constant short numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};

kernel void k(global int *out) {
    vstore3(convert_int3(vload3(1, numbers + 1)), 0, out);       // expect: values 4 5 6
    global half *halves = (global half *)(out + 3);
    vstore_half_rtp(1 + 0x1p-20f, 0, halves);
    vstore_half_rtz(1e9f, 1, halves);                            // expect: values 0x7bff3c01
    vstore2(as_int2(vload_half2(0, halves)), 2, out);            // expect: floats 1.0009765625 65504
}
