// In step, the two groups would take one lock each, fail at the other and let go, for ever.
// global: 2
// local: 1
// env: REFCL_BATCH=64
// expect: values 0 0 2
kernel void k(global int *out) {
    int own = get_group_id(0), other = 1 - own;
    for (bool is_done = false; !is_done;) {
        if (atomic_cmpxchg(&out[own], 0, 1) == 0) {
            if (atomic_cmpxchg(&out[other], 0, 1) == 0) {
                is_done = true;
                atomic_inc(&out[2]);
                atomic_xchg(&out[other], 0);
            }
            atomic_xchg(&out[own], 0);
        }
    }
}
