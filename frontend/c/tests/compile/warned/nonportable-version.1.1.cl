// options: -cl-std=CL1.1
kernel void f(int i, float x, image2d_t image) {
    popcount(i); // warns: 'popcount' needs -cl-std=CL1.2 or later
    i = !x; // warns: '!' on floating point
    i = i && x; // warns: '&&' on floating point
    i = !i && x < 1;
    read_imagef(image, (int2)0); // warns: with no sampler
}
