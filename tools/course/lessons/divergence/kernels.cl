// There are two jobs, and neighbours alternate.
kernel void flawed(global int *out) {
    int x = get_global_id(0);
    if (x % 2 == 0) {
        x = x * 3;
        x = x + 8;
        x = x / 2;
        x = x % 10;
    } else {
        x = x * 5;
        x = x - 1;
        x = x / 4;
        x = x % 7;
    }
    out[get_global_id(0)] = x;
}

// The first 128 work-items take the even numbers, and
// the rest the odd. The results come in that order too.
kernel void fixed(global int *out) {
    int id = get_global_id(0), x = id % 128 * 2 + id / 128;
    if (x % 2 == 0) {
        x = x * 3;
        x = x + 8;
        x = x / 2;
        x = x % 10;
    } else {
        x = x * 5;
        x = x - 1;
        x = x / 4;
        x = x % 7;
    }
    out[get_global_id(0)] = x;
}
