// Bilinear sampling of an 8-bit image along a rotated grid.
constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void k(read_only image2d_t in, global float4 *out) {
    float x = get_global_id(0), y = get_global_id(1);
    float2 at = (float2)(0.75f * x + 0.25f * y, 0.75f * y - 0.25f * x + 200.0f);
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = read_imagef(in, smooth, at);
}
