// An access whose row moves with a loop is checked at each place, whatever it found at the last.
// global: 32
// local: 32
// out: 96
// expect: values 2 2 2 2 2 2 2 2 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
kernel void k(global int *out) {
    long me = get_local_id(0), size = get_local_size(0);
    for (long row = -24; row < 4 * size; row += size) {
        global int *start = out + row;
        start[(int)me * (size > 0)] += 1; // expect: finding out-of-bounds
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    if (me < 8) out[me] += out[88 + me];
}
