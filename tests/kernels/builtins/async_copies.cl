// global: 4
// local: 4
// expect: values 30 0 20 0 10 0 0 0
constant int reversed[] = {3, 2, 1, 0};

kernel void k(global int *out) {
    local int tile[4];
    tile[get_local_id(0)] = 10 * reversed[get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t copied = async_work_group_strided_copy(out, tile, 4, 2, 0);
    wait_group_events(1, &copied);
}
