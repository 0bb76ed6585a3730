// The offset is known when the kernel is built.
// out: 16
typedef struct { char bytes[12]; } Packet;
kernel void k(global int *out) {
    __attribute__((aligned(16))) char bytes[32] = {1};
    out[0] = *(int *)(bytes + 1);                      // expect: finding misaligned
    out[1] = *(global int *)((global char *)out + 10); // expect: finding misaligned
    out[3] = *(int *)&((Packet *)bytes)->bytes[2];     // expect: finding misaligned
    out[4] = *(int *)(bytes + 4) + ((global int4 *)(out + 8))->y;
}
// no spirv: clang promises less alignment than the source does
