// Transcendental functions.
kernel void k(global const float *in, global float *out) {
    float t = 10.0f * in[get_global_id(0)] + 0.1f;
    out[get_global_id(0)] = exp(-0.2f * t) * sin(3.0f * t) + pow(t, 0.4f) * cos(t) + log(t);
}
