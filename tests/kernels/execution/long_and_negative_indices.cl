// Indices that are negative, 64 bits wide, or wrap in 32 bits, in a loop that reuses them.
// global: 64
// local: 32
// out: 128
// expect: values 0 0
kernel void k(global int *out) {
    int id = get_global_id(0);
    global int *last = out + 127;
    long far = (long)out[1] + (1L << 40);
    uint wraps = 0xFFFFFFC0u + out[1];
    for (int round = 0; round < 3; round++) {
        last[-id] += 1;
        (last - far)[far - id] += 10;
        out[wraps + 191u - id] += 100;
    }
    if (last[-id] != 333) atomic_inc(out);
}
