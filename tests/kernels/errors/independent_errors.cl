struct Pair { int a, b; };

kernel void k(global int *out) {
    struct Pair pair = {1, 2};
    const int fixed = 1;
    int sum = missing + 1;      // expect: build-error
    out[0] = sum;
    out[1] = pair.c;            // expect: build-error
    fixed = 2;                  // expect: build-error
    out[2] = pair + 1;          // expect: build-error
    break;                      // expect: build-error
}
