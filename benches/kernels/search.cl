// Scattered reads, each of which depends on the one before.
kernel void k(global const uint *in, global uint *out) {
    uint at = get_global_id(0), sum = 0;
    for (int hop = 0; hop < 32; hop++) {
        at = in[at & 0xFFFF] + hop;
        sum += at >> 8;
    }
    out[get_global_id(0)] = sum;
}
