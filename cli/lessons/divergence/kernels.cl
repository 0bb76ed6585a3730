// Each work-item does one of two jobs. Here neighbours alternate.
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

// Here the first 128 work-items take the even numbers, and the rest
// the odd ones. The results come out in that order too.
kernel void fixed(global int *out) {
    int x = get_global_id(0) % 128 * 2 + get_global_id(0) / 128;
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
