// Only the bytes of a box are in flight, and a fence orders nothing but copies in its own memory.
// no spirv: the functions have no instruction
// env: REFCL_CHECK=1
// out: 64
kernel void k(global int *out) {
    local int a[16], b[4];
    event_t done = async_work_group_copy_3D3D(a, 0, out, 0, 4, 2, 2, 2, 3, 8, 2, 4, 0);
    out[2] = out[7] = out[10] = out[13] = 1;
    out[12] = 1;                                                    // expect: finding async-copy
    async_work_group_copy_fence(CLK_GLOBAL_MEM_FENCE);
    async_work_group_copy(out + 20, a, 2, done);                    // expect: finding async-copy
    async_work_group_copy_fence(CLK_LOCAL_MEM_FENCE);
    async_work_group_copy(out + 24, a + 2, 2, done);
    out[30] = a[4];                                                 // expect: finding async-copy
    async_work_group_copy_2D2D(b, 0, out, 40, 4, 2, 2, 1, 2, done); // expect: finding invalid-operand
    wait_group_events(1, &done);
}
