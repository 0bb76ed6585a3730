kernel void even_odd(global uint *data, int n) {
    int id = get_local_id(0), is_odd = id / 32;
    global uint *own = data + get_group_id(0) * 64 + id % 32 * 2 + is_odd;
    for (int round = 0; round < 8; round++)
        *own = is_odd ? (*own << 1) ^ (*own >> 3) : *own * 3 + 1;
}
