// Records of four numbers, read and written a field at a time.
kernel void k(global const float *in, global float *out) {
    int at = 4 * get_global_id(0);
    float x = in[at], y = in[at + 1], z = in[at + 2], weight = in[at + 3];
    out[at] = x * weight;
    out[at + 1] = y * weight;
    out[at + 2] = z * weight;
    out[at + 3] = x + y + z;
}
