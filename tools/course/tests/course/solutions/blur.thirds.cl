kernel void blur(global const float *in, global float *out, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float left = i == 0 ? in[i] : in[i - 1], right = i == n - 1 ? in[i] : in[i + 1];
    out[i] = right / 3.0 + in[i] / 3.0 + left / 3.0;
}
