// The size of an element is a constant in the first copy, and not in the second.
// no spirv: the functions have no instruction
// global: 3
// local: 3
// expect: values 0 5 6 0 9 10 0 0 13 14 0 17 18 0 0 0
kernel void k(global int *out) {
    local int all[20], box[8];
    for (int i = get_local_id(0); i < 20; i += 3) all[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t done = async_work_group_copy_2D2D(out, 0, all, 5, sizeof(int), 2, 4, 4, 2, 0);
    async_work_group_copy_fence(CLK_GLOBAL_MEM_FENCE);
    async_work_group_copy(box, out, 8, done);
    wait_group_events(1, &done);
    for (int i = get_local_id(0); i < 8; i += 3) out[i] = 0;
    barrier(CLK_GLOBAL_MEM_FENCE);
    size_t bytes = get_local_size(0) + 1;
    done = async_work_group_copy_3D3D(out, 1, box, 0, bytes, 2, 2, 2, 2, 4, 3, 7, 0);
    wait_group_events(1, &done);
}
