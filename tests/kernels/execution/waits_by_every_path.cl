// Each group waits five times for the one before, and the polled value takes another way each time.
// options: -cl-std=CL3.0
// global: 96
// local: 8
// out: 65
// expect: values 12 12 12 12 12
#define FLAG(way, group) out[5 + (way) * 12 + (group)]

void signal(global int *out, int way, int seen) {
    int group = get_group_id(0);
    if (get_local_id(0) == 0) atomic_xchg(&FLAG(way, group), seen + 1);
    if (get_local_id(0) == 0 && group == 11) out[way] = seen + 1;
}

kernel void k(global int *out) {
    local int told;
    int group = get_group_id(0), is_first = get_local_id(0) == 0, seen = 0;
    while (group > 0 && !seen) {
        if (is_first) told = atomic_or(&FLAG(0, group - 1), 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        seen = told;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    signal(out, 0, seen);

    for (seen = 0; group > 0 && !seen;)
        seen = work_group_broadcast(is_first ? atomic_or(&FLAG(1, group - 1), 0) : 0, 0);
    signal(out, 1, seen);

    int kept[2] = {0, 0};
    while (group > 0 && !kept[group & 1]) kept[group & 1] = atomic_or(&FLAG(2, group - 1), 0);
    signal(out, 2, kept[group & 1]);

    // By a branch alone, with a count that never comes round.
    long tries = 0;
    for (bool is_done = group == 0; !is_done && tries >= 0; tries++)
        if (atomic_or(&FLAG(3, group - 1), 0) == group) is_done = true;
    signal(out, 3, group);

    // With a growing pause between polls.
    seen = 0;
    for (int pause = 1; group > 0 && !seen; pause = min(2 * pause, 256)) {
        for (volatile int i = 0; i < pause; i++) {}
        seen = atomic_or(&FLAG(4, group - 1), 0);
    }
    signal(out, 4, seen);
}
// no spirv: LLVM's translator fails on it
