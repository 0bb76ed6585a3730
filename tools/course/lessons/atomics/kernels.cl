// Counts the values that fall in each of 16 bins.
kernel void flawed(global const int *values, global int *bins) {
    int bin = values[get_global_id(0)] % 16;
    int count = bins[bin];
    bins[bin] = count + 1;
}

// Nobody can come between the read and the write.
kernel void fixed(global const int *values, global int *bins) {
    int bin = values[get_global_id(0)] % 16;
    atomic_inc(&bins[bin]);
}
