// options: -cl-std=CL2.0
typedef int number;
typedef int number;
typedef void nothing;
typedef int unary(int);
unary twice;
int twice(int x) { return 2 * x; }
int none(nothing) { return 0; }
int never_defined(int);
int printf(constant const char *restrict, ...);
size_t __attribute__((overloadable)) get_global_id(uint);

extern constant int later[];
constant int later[] = {1, 2};
global int tentative;
global int tentative = 1;
global int *global pointer = &tentative;
atomic_int counter = ATOMIC_VAR_INIT(3);
const sampler_t nearest = CLK_FILTER_NEAREST | CLK_ADDRESS_CLAMP;
struct list { struct list *next; } list = {&list};

int every_path(int x) {
    if (x) return 1;
    else for (;;) {}
}
struct empty {};
struct empty pass_empty(struct empty e) { struct empty copy = {}; return copy = e; }
int size_only(int x) { return sizeof(size_only(x)); }

kernel void inner(global int *out, local int *scratch) { *out = *scratch; }
kernel void outer(global int *out, read_only image2d_t image, global int *global *table) {
    static int calls;
    constant int steps[] = {1, 2};
    local int scratch[4];
    extern global int tentative;
    struct list;
    struct list { int other; } shadow = {1};
    int *any = out ? (int *)scratch : out;
    global int *back = to_global(any);
    event_t event = 0;
    event = async_work_group_copy(scratch, out, 4, event);
    wait_group_events(1, &event);
    inner(back, scratch);
    out[get_global_id(0)] = read_imagei(image, nearest, (int2)(0)).x + calls + steps[1] + shadow.other;
    printf("%s %d\n", __func__, twice(none()));
}
