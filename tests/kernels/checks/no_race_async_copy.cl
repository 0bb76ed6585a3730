// global: 8
// local: 8
// expect: values 7 6 5 4 3 2 1 0
kernel void k(global int *out) {
    local int shared[8];
    int i = get_local_id(0);
    out[i] = i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    event_t copied = async_work_group_copy(shared, out, 8, 0);
    wait_group_events(1, &copied);
    out[i] = shared[7 - i];
}
