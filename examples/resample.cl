// Stretches an image to the size of another.
kernel void resample(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float2 place = (convert_float2(pixel) + 0.5f) / convert_float2(get_image_dim(to));
    write_imagef(to, pixel, read_imagef(from, sampler, place));
}
