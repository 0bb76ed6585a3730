// One work-item with a long loop.
kernel void k(global const uint *in, global uint *out) {
    uint low = 1, high = 0;
    for (int i = 0; i < 200000; i++) {
        low += in[i] & 0xFF;
        if (low >= 65521) low -= 65521;
        high ^= low << (i & 15);
    }
    out[0] = high;
}
