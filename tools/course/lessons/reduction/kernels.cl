// Sums the squares of the values.
kernel void flawed(global const int *values, global int *total) {
    int value = values[get_global_id(0)];
    int square = value * value;
    atomic_add(total, square);
}

// One lane adds for its whole sub-group.
kernel void fixed(global const int *values, global int *total) {
    int value = values[get_global_id(0)];
    int square = value * value;
    int sum = sub_group_reduce_add(square);
    if (get_sub_group_local_id() == 0)
        atomic_add(total, sum);
}
