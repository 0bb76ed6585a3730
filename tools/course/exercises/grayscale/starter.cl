kernel void grayscale(global const uchar4 *pixels, global uchar *gray, int width, int height) {
    int column = get_global_id(0), row = get_global_id(1);
    // Find this work-item's pixel, and write its brightness.
}
