#define GROUP 64

kernel void scan(global const int *in, global int *out) {
    local int totals[GROUP];
    int i = get_global_id(0), id = get_local_id(0);
    totals[id] = in[i];
    // Six rounds go here.
    out[i] = totals[id];
}
