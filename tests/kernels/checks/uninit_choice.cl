// `?:` passes an unset condition on to its result, unless an arm has an effect.
// env: REFCL_CHECK=1
// out: 4
kernel void k(global int *out) {
    int unset, zero = out[0];
    if (zero) unset = 1;
    int unused = unset < 0 && zero < 1 ? out[1] : unset / 2;
    if (zero) out[1] = unused;
    int used = unset < 0 ? 1 : 2;
    out[2] = used;                  // expect: finding uninitialized
    unset ? (out[3] = 1) : 0;       // expect: finding uninitialized
}
// no spirv: clang makes two branches of `a && b ? c : d`
