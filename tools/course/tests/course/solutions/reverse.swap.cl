kernel void reverse(global int *data) {
    int id = get_local_id(0);
    data += get_group_id(0) * 64;
    if (id < 32) {
        int low = data[id];
        data[id] = data[63 - id];
        data[63 - id] = low;
    }
}
