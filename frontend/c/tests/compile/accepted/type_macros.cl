// Each of the macros that describe types agrees with the type itself.
#define IS(a, b) _Static_assert(__builtin_types_compatible_p(a, b), #a)
#define HOLDS(condition) _Static_assert(condition, #condition)

IS(__SIZE_TYPE__, size_t);
IS(__PTRDIFF_TYPE__, ptrdiff_t);
IS(__INTPTR_TYPE__, intptr_t);
IS(__UINTPTR_TYPE__, uintptr_t);
IS(__INT8_TYPE__, char);
IS(__UINT_LEAST8_TYPE__, uchar);
IS(__INT_FAST16_TYPE__, short);
IS(__UINT32_TYPE__, uint);
IS(__INT64_TYPE__, long);
IS(__UINTMAX_TYPE__, ulong);
IS(__typeof__(__UINT16_MAX__), int);
IS(__typeof__(__UINT32_MAX__), uint);
IS(__typeof__(__UINT64_C(1)), ulong);
IS(__typeof__(__INT8_C(1)), int);

HOLDS(__SCHAR_MAX__ == SCHAR_MAX && __INT_MAX__ == INT_MAX && __LONG_MAX__ == LONG_MAX);
HOLDS(__UINT8_MAX__ == 255 && __INT_LEAST16_MAX__ == 32767 && __SIZE_MAX__ == (size_t)-1);
HOLDS(__SIZEOF_POINTER__ == sizeof(global int *) && __SIZEOF_LONG_LONG__ == sizeof(long long));
HOLDS(__SIZE_WIDTH__ == __CHAR_BIT__ * __SIZEOF_SIZE_T__ && __INT_WIDTH__ == 32);
HOLDS(sizeof(__UINT8_FMTx__) == sizeof("hhx") && sizeof(__INT64_FMTd__) == sizeof("ld"));
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
HOLDS(__FLT_MAX__ == FLT_MAX && __DBL_MIN_EXP__ == -1021 && __FLT16_MAX__ == 65504);
HOLDS(__FLT_DENORM_MIN__ == FLT_MIN * FLT_EPSILON && __DBL_DENORM_MIN__ == DBL_MIN * DBL_EPSILON);

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || !__LP64__ || __UINTPTR_MAX__ <= __UINT32_MAX__
#error the device is little-endian, with 64-bit addresses
#endif
#if defined __INT128_TYPE__ || defined __INT32_FMTu__ || defined FLT_DENORM_MIN || defined __clang__
#error this is not one of them
#endif
