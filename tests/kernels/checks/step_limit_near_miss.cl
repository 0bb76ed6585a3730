// env: REFCL_STEP_LIMIT=1000
// expect: values 900
kernel void k(global int *out) {
    for (int i = 0; i < 900; i++) out[0]++;
}
