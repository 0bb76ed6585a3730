// A release covers only what came before it.
// options: -cl-std=CL3.0
// env: REFCL_CHECK=1
// global: 2
// local: 1
// out: 4
kernel void k(global int *out) {
    global atomic_int *flag = (global atomic_int *)out;
    if (get_group_id(0) == 0) {
        out[1] = 5;
        atomic_store(flag, 1);
        out[2] = 6; // expect: finding data-race
    } else {
        while (!atomic_load(flag)) {}
        out[3] = out[1];
        out[3] += out[2]; // expect: finding data-race
    }
}
