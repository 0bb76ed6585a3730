// Running sums, where each work-item reads and writes a row of its own.
kernel void k(global const uint *in, global uint *out) {
    uint first = get_global_id(0) * 500, sum = 0;
    for (uint i = first; i < first + 500; i++) out[i] = sum += in[i];
}
