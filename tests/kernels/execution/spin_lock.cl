// The lane that holds the lock must get its turn while others of its batch spin.
// options: -cl-std=CL3.0
// global: 96
// local: 8
// expect: values 0 96
kernel void k(global int *out) {
    global atomic_int *lock = (global atomic_int *)out;
    while (atomic_exchange_explicit(lock, 1, memory_order_acquire, memory_scope_device)) {} // expect: if-checked forward-progress
    out[1]++;
    atomic_store_explicit(lock, 0, memory_order_release, memory_scope_device);
}
