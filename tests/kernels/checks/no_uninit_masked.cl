// Undefined bits that are masked, shifted or selected away.
// expect: values 0 0 -1 0x0201 5 6 0 9
kernel void k(global int *out) {
    int unset, zero = out[0];
    out[1] = unset & zero;
    out[2] = unset | ~zero;
    uchar4 bytes;
    bytes.x = 1;
    bytes.y = 2;
    out[3] = as_uint(bytes) << 16 >> 16;
    out[4] = select(5, unset, zero);
    out[5] = bitselect(6, unset, zero);
    out[6] = zero && unset;
    int2 half_set;
    half_set.x = 8;
    out[7] = (half_set + 1).x;
}
