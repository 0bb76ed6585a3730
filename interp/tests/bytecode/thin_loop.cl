// The few lanes that enter a loop are gathered at once, and an async copy is offered as one block.
kernel void k(global int *next, local int *tile) {
    int at = get_global_id(0);
    event_t copy = async_work_group_copy(tile, next, 256, 0); // has: group_copy
    wait_group_events(1, &copy);
    if (next[at] < 5)
        while (next[at] != 0) at = next[at] * 3 + 1; // has: enter_compacting
    next[get_global_id(0)] = at;
}
