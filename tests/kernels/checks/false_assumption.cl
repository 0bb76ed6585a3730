// A condition with an effect is not evaluated.
// global: 4
// local: 4
// expect: values 0 1 2 3
kernel void k(global int *out) {
    int id = get_global_id(0);
    __builtin_assume(id >= 0 && get_global_size(0) == 4);
    __builtin_assume(id++ > 9);
    __builtin_assume(id < 3); // expect: finding false-assumption
    out[id] = id;
}
