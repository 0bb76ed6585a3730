// global: 512
// local: 64
// expect: floats 256
kernel void k(volatile global float *out) {
    union { uint bits; float value; } old, new;
    do {
        old.value = *out;
        new.value = old.value + 0.5f;
    } while (atomic_cmpxchg((volatile global uint *)out, old.bits, new.bits) != old.bits);
}
