// out: 1
constant int limit[1] = {3};
kernel void k(global int *out) {
    *(global int *)((uintptr_t)limit + out[0]) = 4; // expect: finding forbidden-access
}
