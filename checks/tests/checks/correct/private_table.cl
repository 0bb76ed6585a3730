typedef struct { int counts[4]; char seen; int largest; } Summary;

void add(Summary *summary, int value) {
    summary->counts[value % 4]++;
    if (value > summary->largest) summary->largest = value;
}

kernel void k(global const int *in, global int *out) {
    Summary summary;
    /*<*/summary.largest = -1/*>*/;
    for (int j = 0; j < 4; j++) /*<*/summary.counts[j/*@*/] = 0/*>*/;
    for (int j = 0; j < get_global_size(0); j++) add(&summary, in[j/*@*/]);
    int4 weights/*<*/ = (int4)(1, 2, 3, 4)/*>*/;
    weights.x = summary.largest;
    int4 weighted = weights * vload4(0, summary.counts);
    out[get_global_id(0)] = weighted.x + weighted.w;
}
