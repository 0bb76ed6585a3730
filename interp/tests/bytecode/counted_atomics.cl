// A counted loop cannot wait, whatever its atomics return.
// lacks: in any order
// lacks: polling
kernel void k(global int *next, global int *out, int count) {
    for (int i = 0; i < count; i++) {
        int place = atomic_inc(next); // has: = atomic.add.i32
        if (place < 100) out[place] = i;
    }
}
