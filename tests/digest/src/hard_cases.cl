// Each work-item closes in on an input at which F is hard to round, and sums up every result on the
// way. T is the type, U the unsigned integer of its size, and F an expression in x, y, z and n.
//
// Between two neighbouring inputs whose rounded results differ, the exact result crosses a rounding
// boundary. Where F is nearly flat, as exp is near 0, both lie very close to it. Where F(x) is nearly x,
// as for sin, the same holds of a step in the distance between their bits. Bisection finds either.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define PASTE(a, b) a##b
#define AS(type, value) PASTE(as_, type)(value)

ulong scramble(ulong bits) {
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    return bits ^ bits >> 32;
}

// A special value, any bits at all, or most often a number between 2^-FRACTION and 2^10.
T operand(ulong bits) {
    const T special[8] = {0, 1, 2, 0.5f, 3, INFINITY, NAN, AS(T, (U)1)};
    T sign = bits & 8 ? -1 : 1, any = AS(T, (U)scramble(bits));
    if ((bits & 7) == 0) return sign * special[bits >> 4 & 7];
    if ((bits & 7) == 1) return any;
    T fraction = AS(T, (U)(AS(U, (T)1) | scramble(bits) >> (64 - FRACTION)));
    return sign * ldexp(fraction, 9 - (int)((bits >> 8) % (bits & 16 ? 16 : FRACTION + 10)));
}

U result(U bits, T y, T z, int n) {
    T x = AS(T, bits);
    return AS(U, (T)(F));
}

kernel void k(global ulong *sums) {
    ulong sum = scramble(get_global_id(0) + 1);
    T y = operand(scramble(sum + 1)), z = operand(scramble(sum + 2));
    int n = (int)(scramble(sum + 3) % 17) - 8;
    U low = AS(U, operand(sum)), high = low + ((U)1 << FRACTION), slope = get_global_id(0) & 1;
    U level = result(low, y, z, n) - slope * low;
    for (sum = level; (U)(high - low) > 1;) {
        U middle = low + (U)(high - low) / 2, bits = result(middle, y, z, n);
        sum = scramble(sum + bits);
        if ((U)(bits - slope * middle) == level) low = middle;
        else high = middle;
    }
    sums[get_global_id(0)] = sum;
}
