// One work-item in fifty follows a trail through memory, while the others have nothing to do.
kernel void k(global const uint *in, global uint *out) {
    uint at = get_global_id(0), sum = 0;
    if (in[at] % 50 == 0)
        for (uint left = in[at + 1] % 64; left > 0; left--) {
            uint lower = in[(at - 640) & 0xFFFFF], upper = in[(at + 641) & 0xFFFFF];
            at = (lower < upper ? at - 639 : at + 643) & 0xFFFFF;
            sum += min(lower, upper) >> 20;
        }
    out[get_global_id(0)] = sum;
}
