#define CHECK(e) _Static_assert(e, #e)
#define LAYOUT(T, size, align) CHECK(sizeof(T) == size && _Alignof(T) == align)

struct padded { char a; int b; char c; };
struct __attribute__((packed)) packed { char a; int b; };
struct member_packed { char a; int b __attribute__((packed)); short c; };
struct raised { char a; char b __attribute__((aligned(8))); } __attribute__((aligned(32)));
struct vectors { char a; float3 b; };
struct flexible { int count; long items[]; };
struct nested { char a; union { short b; struct { char c, d; }; }; struct padded e[2]; };
typedef int loose __attribute__((aligned(1)));
typedef short short_four __attribute__((ext_vector_type(4)));

LAYOUT(struct padded, 12, 4);
LAYOUT(struct packed, 5, 1);
LAYOUT(struct member_packed, 8, 2);
LAYOUT(struct raised, 32, 32);
LAYOUT(struct vectors, 32, 16);
LAYOUT(struct flexible, 8, 8);
LAYOUT(loose, 4, 1);
LAYOUT(short_four, 8, 8);
LAYOUT(int[3][5], 60, 4);
CHECK(vec_step(float3) == 4 && vec_step(int) == 1);
CHECK(__builtin_offsetof(struct raised, b) == 8);
CHECK(__builtin_offsetof(struct nested, d) == 3);
CHECK(__builtin_offsetof(struct nested, e[1].b) == 20);
CHECK((size_t)&((struct padded *)0)->c == 8);
