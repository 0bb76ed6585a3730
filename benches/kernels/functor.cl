// Pointers and sizes that stay in a private table, as C++ leaves them.
typedef struct { global const float *start; uint step; } Input;
kernel void k(global const float *in, global float *out) {
    Input inputs[3] = {{in, 1}, {in + 1000, 3}, {in + 5000, 2}};
    float sum = 0.0f;
    for (uint i = 0; i < get_local_size(0) / 8; i++)
        sum += inputs[i % 3].start[get_global_id(0) + i * inputs[i % 3].step];
    out[get_global_id(0)] = sum;
}
