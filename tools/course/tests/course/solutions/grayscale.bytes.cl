kernel void grayscale(global const uchar *bytes, global uchar *gray, int width, int height) {
    if (get_global_id(0) >= width || get_global_id(1) >= height) return;
    int i = get_global_id(1) * width + get_global_id(0);
    gray[i] = (77 * bytes[4 * i] + 150 * bytes[4 * i + 1] + 29 * bytes[4 * i + 2]) >> 8;
}
