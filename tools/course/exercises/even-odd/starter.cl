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
    int i = get_global_id(0);
    if (i % 2 == 0)
        data[i] = stir(data[i]);
    else
        data[i] = shake(data[i]);
}
