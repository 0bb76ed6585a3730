// global: 2
// local: 2
// out: 2
kernel void k(global int *out) {
    if (get_global_id(0) == 2) __builtin_unreachable();
    if (get_global_id(0) == 1) __builtin_unreachable(); // expect: finding unreachable
}
