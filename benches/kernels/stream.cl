// One pass over memory with little arithmetic.
kernel void k(global const float *in, global float *out) {
    size_t i = get_global_id(0);
    out[i] = 0.75f * in[i] + 0.25f * in[i + get_global_size(0)];
}
