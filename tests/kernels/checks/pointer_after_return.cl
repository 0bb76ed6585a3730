// A variable is used after its function has returned, and another while its function still runs.
// env: REFCL_CHECK=1
// out: 2
void remember(int **place, int value) {
    int copy = value;
    *place = &copy;
}
int through(int *place) { return *place; }
int lend(int value) { return through(&value); }
kernel void k(global int *out) {
    int *place;
    remember(&place, 1);
    *place = 2;          // expect: finding invalid-pointer
    out[1] = lend(out[0]);
}
