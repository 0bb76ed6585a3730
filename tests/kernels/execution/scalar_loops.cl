// One work-item, whose comparisons are joined with the branches, selections and counters around them.
// expect: values 45 5 2450 7 10 1 300
kernel void k(global int *out) {
    int ten = get_global_size(0) * 10;
    for (int i = 0; i < ten; i++) out[0] += i;
    for (int i = -ten; i <= -6; i++) out[1]++;
    for (long i = 0; i != ten * 10; i += 2) out[2] += i;
    for (uint i = -3; i >= -ten + 1u; i--) out[3]++;
    for (ulong i = 0xfffffffbL; i < 0xfffffffbL + ten; i++) out[4]++;
    int least = 99;
    for (int i = -ten; i < ten; i++) least = i * i + 1 < least ? i * i + 1 : least;
    out[5] = least;
    // Long enough for a run of steps to pause on the way.
#define TEN(step) step step step step step step step step step step
    int count = 0;
    for (int i = 0; i < ten - 7; i++) { TEN(TEN(out[6] = out[6] < ten * 100 ? out[6] + 1 : count;)) }
}
