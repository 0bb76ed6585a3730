// A loop of compare-and-swap, on counters that a few work-items share.
kernel void k(global const uint *in, volatile global uint *out) {
    volatile global uint *counter = out + get_global_id(0) / 4;
    uint term = in[get_global_id(0)], seen = 0, expected;
    do {
        expected = seen;
        seen = atomic_cmpxchg(counter, expected, expected + term);
    } while (seen != expected);
}
