// Bytes: colour to grey, and a blend with saturation.
kernel void k(global const uchar4 *in, global uchar4 *out) {
    size_t i = get_global_id(0);
    uchar4 pixel = in[i];
    uchar grey = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z) >> 8;
    out[i] = add_sat(hadd(pixel, (uchar4)(grey)), in[i + get_global_size(0)] >> (uchar4)(3));
}
