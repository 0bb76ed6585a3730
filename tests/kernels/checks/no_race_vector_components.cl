// global: 4
// local: 4
// expect: values 1 2 3 4
kernel void k(global int4 *out) {
    switch (get_global_id(0)) {
        case 0: out->x = 1; break;
        case 1: out->y = 2; break;
        case 2: out->z = 3; break;
        case 3: out->w = 4; break;
    }
}
// no spirv: clang stores a component by rewriting the whole vector
