// The loop has two entries, so no structured form describes it.
// global: 6
// expect: values 22 21 22 21 -22 21
kernel void k(global int *out) {
    int id = get_global_id(0), total = 0, rounds = 0;
    if (id & 1) goto second;
first:
    total += 1;
second:
    total += 10;
    if (++rounds < 2) goto first;
    if (id != 4) goto done;
    total = -total;
done:
    out[id] = total;
}
