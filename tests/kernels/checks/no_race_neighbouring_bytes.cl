// global: 8
// local: 4
// expect: values 0x03020100 0x07060504 0x00010000 0x00030002 0x00050004 0x00070006
kernel void k(global int *out) {
    int i = get_global_id(0);
    ((global uchar *)out)[i] += i;
    ((global ushort *)(out + 2))[i] = i;
}
// no spirv: LLVM's translator fails on it
