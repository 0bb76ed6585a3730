kernel void saxpy(global const float *x, global float *y, float a, int n) {
    int i = get_global_id(0);
    // Update y[i], if there is such an element.
}
