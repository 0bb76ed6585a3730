// Unsigned arithmetic wraps, and narrow types are computed as int.
// env: REFCL_CHECK_OVERFLOW=1
// expect: values 0 0x80000000 -128 0x7fffffff
kernel void k(global int *out) {
    int most = INT_MAX + out[0];
    char narrow = 127 + out[0];
    narrow += 1;
    out[1] = (uint)most + 1;
    out[2] = narrow;
    out[3] = most - 1 + 1;
}
