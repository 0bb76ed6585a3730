// env: REFCL_CHECK=1
// global: 2
// local: 2
// out: 4
kernel void k(global int *out) {
    int i = get_global_id(0);
    int unset;
    if (i == 0) unset = 0;
    int copy = unset * 3;
    if (copy > 5) out[i] = 1; // expect: finding uninitialized
    out[i] = out[2 + copy]; // expect: finding uninitialized
    out[i] = copy; // expect: finding uninitialized
    atomic_add(out + i, copy); // expect: finding uninitialized
}
