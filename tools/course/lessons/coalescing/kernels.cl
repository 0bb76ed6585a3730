// Each work-item adds 1 to its own block of 32 elements.
kernel void flawed(global const int *in, global int *out) {
    int id = get_global_id(0);
    for (int k = 0; k < 32; k++) {
        int i = id * 32 + k;
        out[i] = in[i] + 1;
    }
}

// Neighbouring work-items take neighbouring elements.
kernel void fixed(global const int *in, global int *out) {
    int id = get_global_id(0);
    for (int k = 0; k < 32; k++) {
        int i = k * get_global_size(0) + id;
        out[i] = in[i] + 1;
    }
}
