// A loop that neighbouring work-items leave at very different times.
kernel void k(global const uint *in, global uint *out) {
    uint n = in[get_global_id(0)] % 100000 + 1, steps = 0;
    for (; n != 1 && steps < 400; steps++)
        n = n & 1 ? 3 * n + 1 : n / 2;
    out[get_global_id(0)] = steps;
}
