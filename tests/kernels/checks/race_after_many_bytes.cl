// A byte's history outlasts the compression of its part of the shadow.
// global: 524288
// local: 256
// out: 131072
// env: REFCL_CHECK=1
kernel void k(global uchar *out) {
    size_t i = get_global_id(0);
    out[i] = 1; // expect: finding data-race
    if (i == get_global_size(0) - 1)
        out[77] = 2; // expect: finding data-race
}
