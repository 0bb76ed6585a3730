kernel void k(global int *out) {
    out[0] = (1 + ;     // expect: build-error
    out[1] = 2;
}
