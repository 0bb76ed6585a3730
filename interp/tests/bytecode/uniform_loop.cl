// What is the same in every lane is computed once, and its branches part no lanes.
// lacks: split
kernel void k(global float *out, global const float *weights, int count) {
    float sum = 0;
    for (int i = 0; i < count; i++) // has: s_ = add.i32 s_, 1
        sum += weights[i];          // has: s_ = load.f32
    out[get_global_id(0)] = sum;
}
