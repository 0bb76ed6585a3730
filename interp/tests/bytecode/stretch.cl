// A chain of arithmetic is one stretch, and a loop's value is computed in its place.
// needs: wide vectors
// lacks: canonical
// lacks: not.i32
kernel void k(global uint *out, global const float *in, int count) {
    uint x = get_global_id(0), y = x * 3;
    float z = in[x];
    for (int i = 0; i < count; i++) {
        x = (x << 5 | x >> 27) + y;          // has: rotate_left.i32
        x = bitselect(x, y, x * x) * 7 ^ 9;  // has: | _ = mul.i32
        z = sqrt(z * z + 1) / 3 - 2;         // has: | _ = sqrt.f32
    }
    out[get_global_id(0)] = x + (z < 1);
}
