#define CHECK(e) _Static_assert(e, #e)
#define HAS_TYPE(e, T) CHECK(_Generic((e), T: 1, default: 0))

CHECK(-7 / 2 == -3 && -7 % 2 == -1 && -7 >> 1 == -4);
CHECK((-1 < 1u) == 0 && (-1L < 1u) == 1);
CHECK((uchar)200 + (uchar)100 == 300 && (char)200 == -56);
CHECK((int)2.9f == 2 && (int)-2.9 == -2 && (bool)0.5f == 1);
CHECK((0 && 1 / 0) == 0 && (1 ? 2 : 1 / 0) == 2 && (0 ?: 5) == 5);
CHECK(!0 == 1 && ~0u == 0xffffffff && true + true == 2);

HAS_TYPE((char)1 + (char)1, int);
HAS_TYPE(1u + 1L, long);
HAS_TYPE(1L + 1.0f, float);
HAS_TYPE((short)1 << 1L, int);
HAS_TYPE((char4)(1) + (char)1, char4);
HAS_TYPE((double2)(1) < 1.0f, long2);
HAS_TYPE(!(uchar8)(1), char8);
HAS_TYPE((float3)(1).hi, float2);
HAS_TYPE((int4)(1) ? 1.0f : 2, float4);
HAS_TYPE("text", constant char *);
HAS_TYPE((global int *)0 - (global int *)0, long);

enum small { FIRST, THIRD = 2, FOURTH };
enum wide { LARGE = 1L << 40 };
enum __attribute__((packed)) tiny { TINY = 200 };
CHECK(FOURTH == 3 && sizeof(enum small) == 4 && sizeof(enum wide) == 8 && sizeof(enum tiny) == 1);

constant int three = 3;
constant int sized[three + 1] = {0};
constant int counted[] = {[5] = 1, 2};
constant int rows[][2] = {1, 2, 3};
constant char text[] = "abc";
CHECK(sizeof sized == 16 && sizeof counted == 28 && sizeof rows == 16 && sizeof text == 4);
