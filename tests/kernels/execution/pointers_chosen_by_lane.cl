// global: 4
// expect: values 107 201 112 206
kernel void k(global int *out) {
    int id = get_global_id(0), even[2] = {100, 110}, odd[2] = {200, 205};
    int *chosen = id & 1 ? odd : even;
    chosen[id / 2] += id == 0 ? 7 : id == 2 ? 2 : 1;
    out[id] = (id & 1 ? odd : even)[id / 2];
}
