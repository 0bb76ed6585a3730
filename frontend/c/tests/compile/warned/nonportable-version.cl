// options: -cl-std=CL1.2
static constant int outside = 1;
size_t get_local_linear_id(void) { return 0; }

kernel void f(int i, float x) {
    ctz(i); // warns: 'ctz' needs -cl-std=CL2.0 or later
    get_global_linear_id(); // warns: CL2.0
    get_local_linear_id();
    popcount(i) && x;
    i = memory_scope_work_group; // warns: CL2.0
    static constant int inside = 1; // warns: a 'static' variable in a function
    constant int plain = 1;
}
