// Shared events, lists of events, gaps between strides, and reads of a source.
// global: 8
// local: 4
// out: 64
// expect: values 0 0 0 0
kernel void k(global int *out) {
    local int a[4], b[4], c[4];
    int me = get_local_id(0);
    global int *own = out + 32 * get_group_id(0);
    event_t events[2] = {async_work_group_copy(a, own, 4, 0), async_work_group_copy(c, own, 0, 0)};
    async_work_group_copy(b, own, 4, events[0]);
    own[4 + me] = own[me];
    wait_group_events(2, events);
    events[0] = async_work_group_strided_copy(own + 8, a, 4, 2, 0);
    own[9 + 2 * me] = a[3 - me] + b[me];
    wait_group_events(1, events);
    a[me] = own[8 + 2 * me];
}
