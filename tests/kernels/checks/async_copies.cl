// Each way to misuse a copy, even where the work-item that copies an element is the one to use it.
// env: REFCL_CHECK=1
// global: 4
// local: 4
// out: 32
kernel void k(global int *out) {
    local int a[4], b[4], c[4];
    int me = get_local_id(0);
    event_t first = async_work_group_copy(a, out, 4, 0);
    event_t second = async_work_group_copy(b, out + 4, 4, 0);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    out[8 + me] = a[me];                                       // expect: finding async-copy
    out[me] = 0;                                               // expect: finding async-copy
    wait_group_events(1, &first);
    out[12 + me] = a[me] + b[me];                              // expect: finding async-copy
    wait_group_events(1, &second);
    c[me] = 1;
    first = async_work_group_copy(out + 16, c, 4, 0);          // expect: finding data-race
    wait_group_events(1, &first);
    async_work_group_strided_copy(out + 20, c, 4, 2, 0);       // expect: finding async-copy
    out[21 + 2 * me] = c[me];
}
