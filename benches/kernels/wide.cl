// One pass over memory in vectors of 16.
kernel void k(global const float16 *in, global float16 *out) {
    out[get_global_id(0)] = in[get_global_id(0)] * 0.5f + 1.0f;
}
