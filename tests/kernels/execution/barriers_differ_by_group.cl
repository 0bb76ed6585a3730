// Small groups share a batch, yet each passes its own number of barriers.
// global: 12
// local: 3
// expect: values 0 1 2 4 5 3 8 6 7 9 10 11
int from_neighbour(local int *ring, int value) {
    ring[get_local_id(0)] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = ring[(get_local_id(0) + 1) % 3];
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

kernel void k(global int *out) {
    local int ring[3];
    int value = get_global_id(0);
    for (int turn = 0; turn < get_group_id(0); turn++) value = from_neighbour(ring, value);
    out[get_global_id(0)] = value;
}
