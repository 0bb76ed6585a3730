// env: REFCL_CHECK=1
// out: 2
kernel void k(global int *out) {
    uint flags;
    flags |= 0x7f;
    out[0] = flags & 0x7f;
    out[1] = (uchar)flags; // expect: finding uninitialized
}
