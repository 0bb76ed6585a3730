// The range is no multiple of any batch width.
// global: 1001 3
// local: 7 3
// expect: values 3003 4507503
kernel void k(global int *out) {
    atomic_inc(out);
    atomic_add(out + 1, get_global_id(1) * 1001 + get_global_id(0));
}
