// Library functions in double.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void k(global const float *in, global float *out) {
    double x = in[get_global_id(0)] + 0.5;
    out[get_global_id(0)] = exp(-x) * log(x + 1.0) + pow(x, 1.7) + atan2(sin(x), x);
}
