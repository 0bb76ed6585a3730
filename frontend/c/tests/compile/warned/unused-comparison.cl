// options: -cl-std=CL1.2
kernel void k(global int *o, int n) {
    o[0] == 1; // warns: to assign, write '='
    o[0] = n == 1;
}
