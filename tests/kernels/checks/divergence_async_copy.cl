// global: 4
// local: 4
// expect: values 0 0 0 0
kernel void k(global int *out) {
    local int tile[8];
    size_t me = get_local_id(0);
    event_t whole = async_work_group_copy(tile, out, 4, 0);
    wait_group_events(1, &whole);
    event_t own = async_work_group_copy(tile + 4, out, me + 1, 0); // expect: finding barrier-divergence
    wait_group_events(1, &own);
}
