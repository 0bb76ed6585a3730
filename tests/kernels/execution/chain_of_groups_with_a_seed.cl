// Each group waits for the one before it. A seed starts them in another order, and more of them
// wait than can be parked at once.
// env: REFCL_SEED=1
// global: 768000
// local: 256
// out: 3001
// expect: values 1 1 1
kernel void k(volatile global int *out) {
    if (get_local_id(0)) return;
    int group = get_group_id(0);
    if (group) while (!atomic_or(out + group - 1, 0)) {}
    atomic_xchg(out + group, 1);
}
