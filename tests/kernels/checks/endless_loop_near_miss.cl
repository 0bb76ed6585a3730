// The outer loop's condition never changes, but it is false, and is first tested after a long inner loop.
// global: 4
// out: 4
kernel void k(global uint *out) {
    uint x = get_global_id(0);
    do {
        for (int i = 0; i < 40000; i++) x = x * 5 + 1;
    } while (get_global_id(0) > 9);
    out[get_global_id(0)] = x;
}
