// env: REFCL_CHECK=1
// out: 5
kernel void k(global int *out) {
    int4 v;
    v.xyw = (int3)(1, 2, 3);
    v += 1;
    out[4] = v.x + v.w;
    vstore4(v, 0, out); // expect: finding uninitialized
}
