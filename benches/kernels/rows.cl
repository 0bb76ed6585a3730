// A matrix times a vector, where each work-item walks a row of its own.
kernel void k(global const float *in, global float *out) {
    global const float *row = in + get_global_id(0) * 1024;
    float sum = 0.0f;
    for (int column = 0; column < 1024; column++) sum += row[column] * in[column];
    out[get_global_id(0)] = sum;
}
