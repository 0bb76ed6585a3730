//! A launch that uses shared memory is captured as incomplete if, and only if, a replay would lack
//! something that it used.

use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use refcl_tests::context;

use super::raw::*;

enum Argument {
    Shared(Handle),
    Number(usize),
}
use Argument::{Number, Shared};

fn capturing(body: impl FnOnce(&Context)) {
    let folder = tempfile::tempdir().unwrap();
    in_own_process(&[("REFCL_CAPTURE", folder.path().to_str().unwrap())], || body(&context()));
}

/// 64 bytes, which start with `first`.
fn allocate(context: &Context, first: usize) -> Handle {
    let flags = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
    let memory = cl!(clSVMAlloc(context.handle(), flags, 64, 0));
    // SAFETY: the allocation is large enough and aligned.
    unsafe { memory.cast::<[usize; 8]>().write([first, 0, 0, 0, 0, 0, 0, 0]) };
    memory
}

fn start(context: &Context, source: &str, arguments: &[Argument]) -> Handle {
    let kernel = kernel(context, source, &[]);
    for (index, argument) in (0..).zip(arguments) {
        match *argument {
            Shared(pointer) => ok!(clSetKernelArgSVMPointer(kernel.handle(), index, pointer)),
            Number(mut number) => {
                ok!(clSetKernelArg(kernel.handle(), index, 8, erased(&mut number)))
            }
        }
    }
    let event = task(context.queue_handle(), &kernel, &[]);
    ok!(clFlush(context.queue_handle()));
    event
}

/// Waits for the launch, and gives the reason why its capture is incomplete.
fn lack_of(launch: Handle) -> Option<String> {
    assert_eq!(wait(launch), CL_SUCCESS);
    let entries = std::fs::read_dir(std::env::var_os("REFCL_CAPTURE").unwrap()).unwrap();
    let latest = entries.map(|it| it.unwrap().path()).filter(|it| it.is_file()).max().unwrap();
    let text = std::fs::read_to_string(latest).unwrap();
    text.lines().find_map(|line| line.strip_prefix("incomplete = ")).map(Into::into)
}

#[track_caller]
fn assert_lacks(launch: Handle, reason: &str) {
    let lack = lack_of(launch);
    assert!(lack.as_ref().is_some_and(|it| it.contains(reason)), "{lack:?}");
}

#[test]
fn a_pointer_to_memory_that_is_no_argument_counts_once_it_is_followed() {
    capturing(|context| {
        let target = allocate(context, 0).addr();
        let holder = allocate(context, target);
        for follow in [
            "*(global int *)n.bits = 1",
            "p[1] = *(global int *)p[0]",
            "atomic_inc(*(global int *global *)p)",
        ] {
            let source = format!(
                "struct number {{ ulong bits; }};
                kernel void k(global ulong *p, struct number n, ulong go) {{ if (go) {follow}; }}"
            );
            let run = |go| start(context, &source, &[Shared(holder), Number(target), Number(go)]);
            assert_lacks(run(1), "shared memory that is no argument");
            assert_eq!(lack_of(run(0)), None);
        }
    });
}

#[test]
fn an_address_of_an_argument_counts_only_in_its_data() {
    capturing(|context| {
        let (memory, other) = (allocate(context, 0), allocate(context, 0));
        let run = |body: &str, p, n| {
            let source =
                format!("kernel void k(global ulong *p, global int *q, ulong n) {{ {body}; }}");
            start(context, &source, &[Shared(p), Shared(other), Number(n)])
        };
        assert_eq!(lack_of(run("*(global int *)((ulong)q + n) = 1", memory, 8)), None);
        assert_lacks(run("*(global int *)n = 1", memory, other.addr() + 8), "'n' holds an address");
        assert_lacks(run("*p = (ulong)q", memory, 0), "it leaves an address in 'p'");
        assert_lacks(run("*(global int *)*p = 1", memory, 0), "'p' holds an address");
    });
}

#[test]
fn a_pointer_into_the_middle_counts_if_the_kernel_looks_back() {
    capturing(|context| {
        let middle = allocate(context, 0).wrapping_byte_add(8);
        let source = "kernel void k(global int *p, ulong back) { p[1] = *(p - back) + 1; }";
        let run = |back| start(context, source, &[Shared(middle), Number(back)]);
        assert_eq!(lack_of(run(0)), None);
        assert_lacks(run(1), "before the place that 'p' points to");
    });
}

#[test]
fn a_write_of_the_hosts_during_the_launch_counts() {
    capturing(|context| {
        let memory = allocate(context, 0);
        let source = "kernel void k(global atomic_int *p) {
            atomic_store(p, 1);
            while (!atomic_load(p + 1)) {}
        }";
        let launch = start(context, source, &[Shared(memory)]);
        // SAFETY: the allocation is never freed, and both sides use only atomics on it.
        let [is_running, may_end] = unsafe { &*memory.cast::<[AtomicI32; 2]>() };
        while is_running.load(SeqCst) == 0 {
            std::thread::yield_now();
        }
        may_end.store(1, SeqCst);
        assert_lacks(launch, "something else wrote to 'p'");
    });
}
