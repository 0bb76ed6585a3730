#define GROUP 128

kernel void compact(global const int *in, global int *out, global int *count, int n) {
    int id = get_local_id(0);
    int value = id < n ? in[id] : 0;
    // This leaves gaps, and counts nothing.
    if (value > 0)
        out[id] = value;
}
