// options: -cl-std=CL2.0
void late(void);
static void late(void) {} // warns: an earlier declaration is not
static void early(void);
void early(void) {}
void plain(int);
void __attribute__((overloadable)) plain(int a) {} // warns: is 'overloadable'
static int hidden;
int hidden; // warns: an earlier declaration is 'static'
extern int hidden;
extern const int fixed;
int fixed; // warns: other qualifiers
typedef int Number;
typedef const int Number; // warns: makes this 'int'
typedef inline int Quick; // warns: only a function can be
private int result(void); // warns: result cannot be 'private'
private int *pointer(void);
int printf(constant char *, ...); // warns: 'constant const char *'

struct Static { static int a; }; // warns: a member cannot have a storage class
struct Bare { int rest[]; }; // warns: an array with no length
struct Counted { int count, rest[]; };

struct Sized { size_t sizes[2]; };
struct Outer { struct Sized inner; };
kernel void by_value(struct Outer outer) {} // warns: such as a 'size_t'
kernel void by_pointer(global struct Outer *outer, global int *global *rows) {}
kernel void to_generic(int *global *rows) {} // warns: each pointer
typedef image2d_t Image;
kernel void writes(write_only Image image) {} // warns: cannot be changed
kernel void placed(global image2d_t image) {} // warns: an image cannot be 'global'

global atomic_int total = ATOMIC_VAR_INIT(0);

kernel void outermost(void) { constant sampler_t nearest = CLK_FILTER_NEAREST; }

void f(int given[const 2]) {
    constant sampler_t nearest = CLK_FILTER_NEAREST; // warns: write 'const'
    const sampler_t linear = CLK_FILTER_LINEAR;
    atomic_int count = ATOMIC_VAR_INIT(0); // warns: use 'atomic_init'
    int own[const 2]; // warns: only a parameter's first brackets
    int zero = {}; // warns: cannot be empty
    int4 zeros = {};
    enum Unknown choice; // warns: has not been defined
    int __attribute__((overloadable)) variable; // warns: only for functions
    static void inner(void); // warns: declared in a block
    for (typedef int Index;;) {} // warns: can only declare variables
}
