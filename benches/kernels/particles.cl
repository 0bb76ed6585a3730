// Structs behind pointers.
typedef struct { float x, y, z; } Vector;
typedef struct { Vector position, velocity; float mass, age; } Particle;

void advance(Vector *along, const Vector *by, float time) {
    along->x += by->x * time;
    along->y += by->y * time;
    along->z += by->z * time;
}

kernel void k(global const Particle *in, global Particle *out) {
    Particle particle = in[get_global_id(0)];
    Vector pull = {0.0f, -9.8f * particle.mass, 0.0f};
    for (int step = 0; step < 8; step++) {
        advance(&particle.velocity, &pull, 0.01f);
        advance(&particle.position, &particle.velocity, 0.01f);
        particle.age += 0.01f;
    }
    out[get_global_id(0)] = particle;
}
