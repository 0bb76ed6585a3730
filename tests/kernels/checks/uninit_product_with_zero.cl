// An integer times a defined zero is defined, as in a sum that is masked by a comparison.
// env: REFCL_CHECK=1
// out: 3
// expect: values 0 5
kernel void k(global int *out) {
    int unset;
    out[1] = 5 + unset * (out[0] > 0);
    out[2] = unset * (out[0] == 0); // expect: finding uninitialized
}
