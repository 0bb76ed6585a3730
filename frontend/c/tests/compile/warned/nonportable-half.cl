// options:
struct Sample { half level; };
typedef half Stored;

#define WITH_HALF(code) _Pragma("OPENCL EXTENSION cl_khr_fp16 : enable") code \
    _Pragma("OPENCL EXTENSION cl_khr_fp16 : disable")

void f(global Stored *p, global half4 *vectors, struct Sample sample) {
    vstore_half(vload_half(0, &p[1]), sizeof(*p), p);
    vectors[0] = vectors[1] + vectors[2];
    WITH_HALF(half inside = 1;)
    half level = 1; // warns: #pragma OPENCL EXTENSION cl_khr_fp16 : enable
}
