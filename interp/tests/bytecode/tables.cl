// Pointers in a private table stay uniform, and so does what is read through them.
// lacks: narrow_index
kernel void k(global float *a, global float *b, int count) {
    global float *views[2] = {a, b};
    float sum = 0;
    for (int i = 0; i < count; i++) {
        global float *view = views[i & 1]; // has: s_ = load.ptr
        sum += view[i];                    // has: s_ = load.f32
    }
    a[get_global_id(0)] = sum;
}
