// A 3x3 edge filter whose border is guarded by a branch.
kernel void k(global const float *in, global float *out) {
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0), height = get_global_size(1);
    float edge = 0.0f;
    if (x > 0 && y > 0 && x < width - 1 && y < height - 1) {
        global const float *up = in + (y - 1) * width, *row = up + width, *down = row + width;
        float across = up[x + 1] - up[x - 1] + 2.0f * (row[x + 1] - row[x - 1]) + down[x + 1] - down[x - 1];
        float along = down[x - 1] - up[x - 1] + 2.0f * (down[x] - up[x]) + down[x + 1] - up[x + 1];
        edge = sqrt(across * across + along * along);
    }
    out[y * width + x] = edge;
}
