// What OpenCL C 3.1 took in from extensions needs no pragma and no test of a macro.
// options: -cl-std=CL3.1 -Werror
// global: 2
// local: 2
// expect: values 310 310 3 6 1 1
kernel void k(global int *out) {
    int id = get_local_id(0);
    int8 seen = (int8)(__OPENCL_C_VERSION__, CL_VERSION_3_1, bitfield_extract_unsigned(0x34, 4, 4),
                       dot_4x8packed_uu_uint(2u, 3u), sub_group_rotate(id, 1),
                       sub_group_reduce_add((char)id), 0, 0);
    if (id == 0) {
        vstore4(seen.lo, 0, out);
        vstore2(seen.hi.lo, 2, out);
    }
    if (id > 1) printf("%zu %td", sizeof id, out - out);
}
// no spirv: clang 15 refuses it
