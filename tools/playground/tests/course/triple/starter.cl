kernel void triple(global int *data) {}
