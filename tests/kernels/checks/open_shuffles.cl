// A value from a work-item that is not there is a fault only if it is used.
// options: -cl-std=CL3.0
// env: REFCL_CHECK=1
// global: 12
// local: 12
// out: 36
kernel void k(global int *out) {
    int me = get_local_id(0), next = sub_group_shuffle_down(me, 1);
    if (me < 11) out[me] = next;
    out[12 + me] = sub_group_shuffle_xor(me, 4);   // expect: finding undefined-value
    out[24 + me] = work_group_broadcast(me, 12);   // expect: finding undefined-value
}
