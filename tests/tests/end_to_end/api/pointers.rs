//! Pointers that are kept in memory or in integers, and the allocations that they lead to.

use refcl_tests::context;

use super::raw::*;

/// Runs one work-item on two windows of a buffer that holds 0, 1, 2 and so on, and gives `out`.
fn over_windows(body: &str, windows: [(cl_mem_flags, usize, usize); 2]) -> [i32; 4] {
    let (context, mut numbers) = (context(), Vec::from_iter(0..1024));
    let contents = erased(&mut numbers[..]);
    let whole = make!(clCreateBuffer(context.handle(), CL_MEM_COPY_HOST_PTR, 4096, contents));
    let [a, b] = windows.map(|(flags, first, count)| {
        let mut region = [4 * first, 4 * count];
        let (kind, region) = (CL_BUFFER_CREATE_TYPE_REGION, erased(&mut region));
        make!(clCreateSubBuffer(whole.unwrap(), flags, kind, region)).unwrap()
    });
    let source = format!(
        "kernel void k(global int *a, global int *b, global int *out) {{
             int zero = get_global_id(0);
             {body}
         }}"
    );
    let out = new_buffer(&context, 0, 16);
    task(context.queue_handle(), &kernel(&context, &source, &[a, b, out]), &[]);
    read(context.queue_handle(), out)
}

const TOUCHING: [(cl_mem_flags, usize, usize); 2] = [(0, 0, 256), (0, 256, 256)];

#[test]
fn a_kept_pointer_reaches_its_own_argument_where_another_touches_it() {
    let body = "global int *kept[4] = {a + 256, b, b - 1, a - 100000000};
                out[0] = kept[zero][-1];
                out[1] = kept[zero + 1][0];
                out[2] = kept[zero + 2][2];
                out[3] = kept[zero + 3][100000007];";
    assert_eq!(over_windows(body, TOUCHING), [255, 256, 257, 7]);
}

#[test]
fn copies_atomics_and_vectors_follow_an_integer_to_an_overlapping_argument() {
    let body = "typedef struct { int x[200]; } Many;
                volatile ulong address = (ulong)b;
                global int *p = (global int *)address;
                Many many = *(global Many *)(p + 300);
                out[0] = many.x[199 + zero];
                atomic_add(p + 500, 1000);
                out[1] = b[500];
                out[2] = vload4(0, p + 254).w;
                p[0] = -1;
                out[3] = b[0];";
    let windows = [(CL_MEM_READ_ONLY, 0, 512), (0, 256, 512)];
    let finished = in_own_process(&[], || {
        assert_eq!(over_windows(body, windows), [755, 1756, 513, -1]);
    });
    assert_eq!(finished.stderr, "");
}

#[test]
fn a_kept_pointer_that_overflows_into_a_neighbour_is_still_caught() {
    let body = "global int *kept[2] = {a, a + 1};
                out[0] = kept[zero][256] + 1;";
    let finished = in_own_process(&[], || assert_eq!(over_windows(body, TOUCHING)[0], 1));
    assert!(finished.stderr.contains("reads 4 bytes at a[256]"), "{}", finished.stderr);
}

#[repr(C)]
struct Node {
    next: *mut Node,
    value: i32,
}

/// Runs a kernel on the head of a list whose nodes are shared allocations of their own, and gives
/// their values afterwards.
fn over_list(body: &str, work_items: usize) -> Vec<i32> {
    let context = context();
    let mut nodes: Vec<*mut Node> = vec![null_mut()];
    for value in (0..500).rev() {
        let node =
            cl!(clSVMAlloc(context.handle(), CL_MEM_SVM_FINE_GRAIN_BUFFER, 16, 0)).cast::<Node>();
        // SAFETY: the allocation has room for a node.
        unsafe { node.write(Node { next: nodes[nodes.len() - 1], value }) };
        nodes.push(node);
    }
    let source = format!(
        "typedef struct Node {{ global struct Node *next; int value; }} Node;
         kernel void k(global Node *head) {{ {body} }}"
    );
    let (queue, kernel) = (context.queue_handle(), kernel(&context, &source, &[]));
    ok!(clSetKernelArgSVMPointer(kernel.handle(), 0, nodes[500].cast()));
    let size = &raw const work_items;
    assert_eq!(
        enqueue!(clEnqueueNDRangeKernel(queue, kernel.handle(), 1, null(), size, null())),
        0
    );
    ok!(clFinish(queue));
    // SAFETY: the nodes are still allocated, and the kernel has ended.
    nodes[1..].iter().rev().map(|&node| unsafe { (*node).value }).collect()
}

#[test]
fn work_items_follow_pointers_into_shared_memory_that_is_no_argument() {
    let body = "for (int i = 0; i < get_global_id(0); i++) head = head->next;
                head->value *= 2;";
    assert_eq!(over_list(body, 500), Vec::from_iter((0..500).map(|value| 2 * value)));
}

#[test]
fn shared_memory_that_is_no_argument_is_checked_too() {
    let body = "head->next->next->value = get_global_id(0);
                head->next[1].value = 0;";
    let finished = in_own_process(&[("REFCL_CHECK", "1")], || _ = over_list(body, 2));
    for kind in ["[data-race]", "[out-of-bounds]"] {
        assert!(finished.stderr.contains(kind), "{}", finished.stderr);
    }
}
