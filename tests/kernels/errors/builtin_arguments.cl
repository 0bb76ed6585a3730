struct Wrapped { float x; };

kernel void k(global float *out) {
    struct Wrapped wrapped = {1};
    out[0] = log(out);                        // expect: build-error
    out[1] = ilogb(wrapped);                  // expect: build-error
    out[2] = fmax(1.0f);                      // expect: build-error
    out[3] = dot((float2)(1), (float4)(1));   // expect: build-error
    out[4] = log(out[4]);
}
