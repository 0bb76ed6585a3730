uint stir(uint x) {
    for (int round = 0; round < 8; round++)
        x = x * 3 + 1;
    return x;
}

uint shake(uint x) {
    for (int round = 0; round < 8; round++)
        x = (x << 1) ^ (x >> 3);
    return x;
}

kernel void even_odd(global uint *data, int n) {
    int id = get_global_id(0);
    if (id < n / 2) {
        int i = 2 * id;
        data[i] = stir(data[i]);
    } else {
        int i = 2 * (id - n / 2) + 1;
        data[i] = shake(data[i]);
    }
}
