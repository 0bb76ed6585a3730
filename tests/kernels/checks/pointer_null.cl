// global: 2
// local: 2
// out: 2
kernel void k(global int *out) {
    int i = get_global_id(0);
    global int *p = i == 0 ? out : 0;
    p[1] = 5; // expect: finding invalid-pointer
}
