// options: -cl-std=CL3.0
// global: 3
// local: 3
// expect: values 105 15 6
int space_of(int *p) { return 100 * (to_global(p) != 0) + 10 * (to_local(p) != 0) + (to_private(p) != 0); }

kernel void k(global int *out) {
    local int shared;
    int own, id = get_global_id(0);
    int *chosen = id == 0 ? (int *)out : id == 1 ? (int *)&shared : &own;
    *chosen = 5;
    out[id] = *chosen + space_of(chosen);
}
