#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global int *out) {
    half coarse = 2048 + out[0];
    double fine = 1 + 0x1p-40 + out[0];
    coarse += (half)1;
    out[0] = coarse;                          // expect: values 2048
    out[1] = (fine - 1) * 0x1p42;             // expect: values 4
    out[2] = (float)fine == 1;                // expect: values 1
    out[3] = as_ushort((half)(-2.0f));        // expect: values 0xc000
}
