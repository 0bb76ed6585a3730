__kernel void saxpy(__global float *X, __global float *Y, const float alpha, const unsigned int count) {
    size_t i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= count) return;
    Y[i] = fma(alpha, X[i], Y[i]);
}
