// A loop that polls lets its lanes run apart, even if the value comes through local memory.
// has: in any order
kernel void k(global int *flag) {
    local int seen;
    do {
        barrier(CLK_LOCAL_MEM_FENCE); // has: gather.work_group
        if (get_local_id(0) == 0) seen = atomic_or(flag, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (!seen); // has: polling
}
