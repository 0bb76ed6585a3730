// A barrier over all groups needs them all to run at once.
// env: REFCL_CHECK=1
// global: 2048
// local: 64
// expect: values 32
kernel void k(global int *out) {
    if (get_local_id(0) != 0) return;
    atomic_inc(out);
    while (atomic_add(out, 0) < get_num_groups(0)) {} // expect: finding forward-progress
}
