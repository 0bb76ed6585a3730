// options: -cl-std=CL2.0
typedef int (^getter)(void);
extern getter elsewhere;
getter give(void);
void take(getter g);
struct holder { getter g; };
kernel void k(global int *out, int n, clk_event_t event) {
    getter unset, many[2], *pointer;
    getter one = ^{ return 1; }, two = ^{ return n; };
    static getter kept = ^{ return n; };
    getter wrong = ^{ return 1.0f; };
    one = two;
    (n ? one : two)();
    one(1);
    ^{ n = 1; }();
    ^{ return one(); }();
    ^{ if (n) return 1; return 1.0f; }();
    for (;;) ^{ break; }();
    queue_t queue = get_default_queue();
    enqueue_kernel(queue, 0, ndrange_1D(1));
    enqueue_kernel(queue, 0, ndrange_1D(1), one);
    enqueue_kernel(queue, 0, 1, ^{});
    enqueue_kernel(queue, 0, ndrange_1D(1), ^(global void *p) {}, 4);
    enqueue_kernel(queue, 0, ndrange_1D(1), ^(local void *p) {});
}
