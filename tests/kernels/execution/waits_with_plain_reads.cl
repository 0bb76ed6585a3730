// A data race, yet it ends wherever groups start in order. The second wait never repeats a state.
// env: REFCL_KERNEL=none
// global: 12
// local: 2
// expect: values 1 2 3 4 5 6  1 2 3 4 5 6
kernel void k(global int *out) {
    local int told;
    int group = get_group_id(0), is_first = get_local_id(0) == 0, seen = 0;
    while (group > 0 && !seen) {
        if (is_first) told = out[group - 1];
        barrier(CLK_LOCAL_MEM_FENCE);
        seen = told;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (is_first) out[group] = seen + 1;

    seen = 0;
    for (long tries = 0; group == 1 && !seen && tries >= 0; tries++) seen = out[6];
    if (is_first) out[6 + group] = group == 1 ? seen + 1 : group + 1;
}
// no spirv: LLVM's translator fails on it
