int plain(int);
int __attribute__((overloadable)) pick(long);
int __attribute__((overloadable)) pick(float);
kernel void k(global int *out, read_only image1d_t image) {
    plain();
    pick(1);
    pick(out);
    log(out);
    fmin(1.0f);
    write_imagei(image, 0, (int4)(0));
    missing(1);
    out(1);
    out[0] = plain;
}
