// options: -cl-std=CL2.0
typedef struct { int a; } pair;
typedef int number;
int (^const everywhere)(int) = ^(int x) { return x ^ 1; };
kernel void k(global int *out, queue_t queue) {
    int x = sizeof(int) ^ out[0];
    out[0] = ^{ return x; }() ^ ^() { return x; }() ^ ^int { return 1.5f; }();
    out[1] = ^number { return x; }() + ^pair(int number) { return (pair){ number }; }(2).a;
    static int (^kept)(void) = ^{ return everywhere(2); };
    out[2] = ^{ return kept(); }();
    clk_event_t event = CLK_NULL_EVENT;
    out[3] = queue == CLK_NULL_QUEUE || queue != 0 || event == CLK_NULL_EVENT;
}
