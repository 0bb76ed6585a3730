// out: 1
kernel void k(global int *out) {
    while (atomic_add(out, 0) == 0) {} // expect: finding endless-wait
}
