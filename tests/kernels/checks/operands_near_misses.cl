// Operands that vary only between teams, and casts to the right space.
// options: -cl-std=CL3.0
// global: 128
// local: 64
// out: 130
// expect: values 0 0 498
kernel void k(global int *out) {
    int me = get_global_id(0), group = get_group_id(0), expected = 0;
    global atomic_int *flag = (global atomic_int *)out;
    barrier(group ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE | CLK_IMAGE_MEM_FENCE);
    int sum = work_group_broadcast(me, group) + sub_group_broadcast(me, get_sub_group_id());
    sum += sub_group_clustered_reduce_add(me, 32) + sub_group_clustered_rotate(me, 1, 4);
    atomic_load_explicit(flag, group ? memory_order_acquire : memory_order_seq_cst);
    atomic_compare_exchange_strong_explicit(flag, &expected, 0, memory_order_acq_rel, memory_order_acquire);
    int *anywhere = out + 2, *nowhere = me < 0 ? anywhere : 0;
    ((global int *)anywhere)[me] = sum + ((local int *)nowhere == 0);
}
// no spirv: LLVM's translator fails on it
