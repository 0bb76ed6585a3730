// A null pointer that is tested, and a pointer that has been an integer.
// global: 2
// local: 2
// expect: values 5 6
kernel void k(global int *out) {
    int i = get_global_id(0);
    global int *p = i == 0 ? out : 0;
    if (p) *p = 5;
    else *(global int *)((uintptr_t)out + sizeof(int)) = 6;
}
