// Lanes that each walk a row read ahead, and are gathered as their rows end.
// lacks: in any order
kernel void k(global const int *starts, global const float *values, global float *out) {
    int row = get_global_id(0), end = starts[row + 1];
    float sum = 0;
    for (int i = starts[row]; i < end; i++) // has: compacting
        sum += values[i];                   // has: reading ahead
    out[row] = sum;
}
