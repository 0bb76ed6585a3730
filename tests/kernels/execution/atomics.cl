// global: 64
// local: 16
// expect: values -64 63 -32 0xffff 0 64 16
kernel void k(global int *out) {
    local int arrived;
    int id = get_global_id(0);
    if (get_local_id(0) == 0) arrived = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&arrived);
    atomic_dec(out);
    atomic_max(out + 1, id);
    atomic_min(out + 2, id - 32);
    atomic_or(out + 3, 1 << id % 16);
    atomic_xor(out + 4, id);
    for (int guess = 0, seen; (seen = atomic_cmpxchg(out + 5, guess, guess + 1)) != guess;)
        guess = seen;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_xchg(out + 6, arrived);
}
