kernel void k(global int *out) {
    int2 pair = (int2)(1, 2);
    out[0] = pair.z;                  // expect: build-error
    pair.xx = (int2)(3);              // expect: build-error
    float2 real = pair;               // expect: build-error
    int4 four = (int4)(pair, 1);      // expect: build-error
}
