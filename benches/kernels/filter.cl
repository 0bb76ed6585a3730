// A sum of products along a signal, with a loop whose length is known only at run time.
kernel void k(global const float *in, global float *out) {
    int at = get_global_id(0), taps = get_local_size(0) / 4;
    float sum = 0.0f;
    for (int tap = 0; tap < taps; tap += 4)
        for (int i = 0; i < 4; i++) sum += in[at + tap + i] * in[at + 4096 - tap - i];
    out[at] = sum;
}
