// A deep call tree: layers of value noise.
uint scramble(uint n) { n = (n ^ n >> 15) * 0x2C1B3C6Du; return n ^ n >> 13; }
float corner(int2 at) { return (scramble(at.x + scramble(at.y)) & 0xFFFF) / 65535.0f; }
float ease(float t) { return t * t * (3.0f - 2.0f * t); }
float edge(int2 at, float t) { return mix(corner(at), corner(at + (int2)(1, 0)), ease(t)); }
float noise(float2 point) {
    int2 cell = convert_int2(point);
    float2 within = point - convert_float2(cell);
    return mix(edge(cell, within.x), edge(cell + (int2)(0, 1), within.x), ease(within.y));
}
float two_layers(float2 point) { return noise(point) + 0.5f * noise(2.0f * point); }
float four_layers(float2 point) { return two_layers(point) + 0.25f * two_layers(4.0f * point); }

kernel void k(global const float2 *in, global float *out) {
    out[get_global_id(0)] = four_layers(64.0f * in[get_global_id(0)]);
}
