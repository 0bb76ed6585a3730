int outside;
constant int empty;
struct bits { int narrow : 3; int twice, twice; image2d_t image; };
int variadic(int, ...);
void pointer(int (*function)(int));
int clash(int);
float clash(int);
kernel int result(void) { return 0; }
kernel void parameters(int *a, bool b, size_t c, event_t d, global int *global *e, local int f) {}
__attribute__((reqd_work_group_size(1, 1, 1))) void plain(void) {}
void body(int n) {
    int varying[n];
    local int shared;
    global int misplaced;
    register int fast;
    struct unknown incomplete = {1};
    int n;
    _Static_assert(sizeof(int) == 8, "int is wide");
}
kernel void nested(int n) {
    local int started = 1;
    constant int moving = n;
    { local int deep; }
    int list[2] = {[2] = 1};
    struct bits members = {.absent = 1};
}
