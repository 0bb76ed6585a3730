kernel void grayscale(global const uchar4 *pixels, global uchar *gray, int width, int height) {
    int column = get_global_id(0), row = get_global_id(1);
    if (column < width && row < height) {
        int i = row * width + column;
        uchar4 pixel = pixels[i];
        gray[i] = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z) / 256;
    }
}
