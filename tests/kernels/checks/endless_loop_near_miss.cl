// The outer loop's condition never changes. But it is false, and is first tested after a long inner loop.
// global: 2
// out: 2
// expect: values 15823723 12009754
kernel void k(global int *out) {
    uint x = get_global_id(0);
    do {
        for (int i = 0; i < 40000; i++) x = x * 5 + 1;
    } while (get_global_id(0) > 9);
    out[get_global_id(0)] = x >> 8;
}
