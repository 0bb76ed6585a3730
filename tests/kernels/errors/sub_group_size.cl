// options: -cl-std=CL3.0
__attribute__((intel_reqd_sub_group_size(24)))  // expect: build-error
kernel void k(global int *out) {}
