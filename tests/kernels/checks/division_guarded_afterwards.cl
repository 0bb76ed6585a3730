// A quotient by zero that is thrown away is no fault. One that a wrong guard lets through is.
// out: 16
kernel void k(global int *out) {
    int2 total = (int2)(12, 7), count = (int2)(out[0] + 3, out[1]);
    vstore2(count != 0 ? total / count : 0, 1, out);
    vstore2(select(total % count, total, count == 0), 2, out);
    vstore2((total / count) & (count != 0), 3, out);
    vstore2(bitselect(total, total / count + 1, count != 0), 4, out);
    int2 mean = total / count;
    mean = count > 0 ? mean * 2 : total;
    vstore2(mean, 5, out);
    out[12] = (total / count).x;

    vstore2(total != 0 ? total / count : 0, 7, out); // expect: finding division-by-zero
    int2 both = total / count;                       // expect: finding division-by-zero
    vstore2(count != 0 ? both : 0, 7, out);
    if (out[2]) out[13] = both.y;
}
