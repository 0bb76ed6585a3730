// Operands that are illegal, or that a team must agree on and does not.
// options: -cl-std=CL3.0
// env: REFCL_CHECK=1
// global: 4
// local: 4
// out: 16
kernel void k(global int *out) {
    int me = get_local_id(0), mine = 0;
    global atomic_int *flag = (global atomic_int *)out;
    barrier(me ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);     // expect: finding barrier-divergence
    barrier(8);                                                   // expect: finding invalid-operand
    out[4 + me] = work_group_broadcast(me, me);                   // expect: finding barrier-divergence
    out[8 + me] = sub_group_broadcast(me, me & 1);                // expect: finding barrier-divergence
    out[12 + me] = sub_group_clustered_reduce_add(me, 3);         // expect: finding invalid-operand
    atomic_load_explicit(flag, memory_order_release);             // expect: finding invalid-operand
    atomic_store_explicit(flag, 0, memory_order_acq_rel);         // expect: finding invalid-operand
    memory_order relaxed = memory_order_relaxed, release = memory_order_release;
    atomic_compare_exchange_strong_explicit(flag, &mine, 0, relaxed, release); // expect: finding invalid-operand
    int *anywhere = me ? (int *)&mine : (int *)out;
    if ((global int *)anywhere == 0) out[1] = 1;                  // expect: finding invalid-pointer
    atomic_fetch_add((atomic_int *)anywhere, 0);                  // expect: finding invalid-operand
}
// no spirv: LLVM's translator fails on it
