kernel void reverse(global int *data) {
    local int tile[64];
    int i = get_global_id(0), id = get_local_id(0);
    int first = get_group_id(0) * 64;
    // This has a race. Go through the tile instead.
    data[i] = data[first + 63 - id];
}
