// An operation with one user runs in that user's loop.
kernel void k(global float *a, global uint *b) {
    int i = get_global_id(0);
    a[i] = a[i] * a[i] + 3;      // has: = mul.f32+add.f32
    b[i] = (b[i] >> 3) ^ b[i];   // has: = shr.unsigned.i32+xor.i32
}
