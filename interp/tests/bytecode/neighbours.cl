// The fields of a struct are moved together.
typedef struct { float x, y, z, w; } Point;

kernel void k(global const Point *in, global Point *out) {
    int i = get_global_id(0);
    float x = in[i].x, y = in[i].y, z = in[i].z, w = in[i].w;  // has: joined r_, r_, r_, r_ = load.f32x4
    out[i].x = y, out[i].y = z, out[i].z = w, out[i].w = x;    // has: joined store.f32x4
}
