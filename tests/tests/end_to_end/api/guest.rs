//! Living in someone else's process.

use std::thread;

use refcl_tests::client::Api;
use refcl_tests::context;

use super::raw::*;

/// Builds and runs a kernel from nothing, and gives the bits of one third.
fn one_third() -> u32 {
    let context = context();
    let buffer = new_buffer(&context, 0, 4);
    let source = "kernel void k(global float *p) { *p = (*p + 1) / 3; }";
    task(context.queue_handle(), &kernel(&context, source, &[buffer]), &[]);
    read(context.queue_handle(), buffer)
}

const ONE_THIRD: u32 = 0x3EAA_AAAB;

#[test]
fn a_small_stack_is_enough() {
    refcl_tests::device();
    let small = thread::Builder::new().stack_size(64 << 10);
    assert_eq!(small.spawn(one_third).unwrap().join().unwrap(), ONE_THIRD);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_hosts_rounding_mode_is_neither_used_nor_changed() {
    const TOWARD_ZERO: i32 = 0xC00;
    unsafe extern "C" {
        safe fn fegetround() -> i32;
        safe fn fesetround(mode: i32) -> i32;
    }
    in_own_process(&[], || {
        fesetround(TOWARD_ZERO);
        assert_eq!((one_third(), fegetround()), (ONE_THIRD, TOWARD_ZERO));
    });
}

#[test]
fn many_threads_share_a_queue() {
    let context = context();
    let buffer = new_buffer(&context, 0, 4);
    let kernel = kernel(&context, "kernel void k(global int *p) { ++*p; }", &[buffer]);
    let addresses = [context.queue_handle(), kernel.handle()].map(|it| it.expose_provenance());
    let launch = || {
        let [queue, kernel] = addresses.map(std::ptr::with_exposed_provenance_mut);
        for _ in 0..200 {
            assert_eq!(enqueue!(clEnqueueTask(queue, kernel)), CL_SUCCESS);
            assert_eq!(wait(marker(queue, &[])), CL_SUCCESS);
        }
    };
    thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(launch))));
    assert_eq!(read::<i32>(context.queue_handle(), buffer), 1600);
}

#[test]
fn launches_on_two_queues_lose_none_of_each_others_atomics() {
    let (context, items) = (context(), 1 << 20);
    let buffer = new_buffer(&context, 0, 8);
    // Only the first uses its result, so only its batches take turns.
    let launches = ["if (atomic_inc(p) == -1) *p = 0", "atomic_inc(p)"].map(|count| {
        let source =
            format!("kernel void k(global int *p) {{ p += get_global_id(0) & 1; {count}; }}");
        (new_queue(&context, 0), kernel(&context, &source, &[buffer]))
    });
    for (queue, kernel) in launches.iter().cycle().take(8) {
        let (kernel, global) = (kernel.handle(), &raw const items);
        assert_eq!(enqueue!(clEnqueueNDRangeKernel(*queue, kernel, 1, null(), global, null())), 0);
    }
    assert_eq!(wait(marker(launches[1].0, &[])), CL_SUCCESS);
    assert_eq!(read::<[u32; 2]>(launches[0].0, buffer).map(|count| count as usize), [4 * items; 2]);
}

#[test]
fn a_forked_child_can_use_its_parents_queue() {
    in_own_process(&[("REFCL_THREADS", "2")], || {
        let (context, items) = (context(), 1 << 16);
        let (queue, buffer) = (context.queue_handle(), new_buffer(&context, 0, 4));
        let kernel = kernel(&context, "kernel void k(global int *p) { atomic_inc(p); }", &[buffer]);
        let count = || {
            let (kernel, global) = (kernel.handle(), &raw const items);
            assert_eq!(
                enqueue!(clEnqueueNDRangeKernel(queue, kernel, 1, null(), global, null())),
                0
            );
            read::<u32>(queue, buffer) as usize
        };
        assert_eq!(count(), items);
        let mut status = -1;
        // SAFETY: the child only calls OpenCL and exits, and `status` is a place to write.
        unsafe {
            match libc::fork() {
                0 => libc::_exit((count() != 2 * items || one_third() != ONE_THIRD).into()),
                child => libc::waitpid(child, &raw mut status, 0),
            };
        }
        assert_eq!((status, count()), (0, 2 * items));
    });
}

#[test]
fn a_program_may_exit_while_a_kernel_runs() {
    let finished = in_own_process(&[], || {
        let context = context();
        let source =
            "kernel void k(global uint *p) { for (ulong i = 0; i < 1L << 60; i++) p[i & 1] += i; }";
        let kernel = kernel(&context, source, &[new_buffer(&context, 0, 8)]);
        let event = task(context.queue_handle(), &kernel, &[]);
        while progress(event) > CL_RUNNING {
            thread::yield_now();
        }
        println!("left at status {}", progress(event));
    });
    assert!(finished.stdout.contains("left at status 1\n"), "{}", finished.stdout);
}

/// The size of the process's address space, and the part of it that is resident.
fn pages() -> [usize; 2] {
    let sizes = std::fs::read_to_string("/proc/self/statm").unwrap();
    [0, 1].map(|field| sizes.split(' ').nth(field).unwrap().parse().unwrap())
}

/// Runs `source` under `--check` with 200 MiB of address space to spare, on a buffer of a word for
/// each work-item. The last word must become 7, and the host must be left room.
fn check_with_little_memory(source: &str, items: usize) -> String {
    let finished = in_own_process(&[("REFCL_CHECK", "1"), ("REFCL_THREADS", "1")], || {
        let context = context();
        let (queue, buffer) = (context.queue_handle(), new_buffer(&context, 0, 4 * items));
        let kernel = kernel(&context, source, &[buffer]);
        let launch = |items: usize| {
            let (kernel, global) = (kernel.handle(), &raw const items);
            assert_eq!(enqueue!(clEnqueueNDRangeKernel(queue, kernel, 1, null(), global, &128)), 0);
        };
        // An empty launch prepares the kernel and starts the queue's thread.
        launch(0);
        ok!(clFinish(queue));
        let most = (pages()[0] * 4096 + (200 << 20)) as u64;
        // SAFETY: the limit is a valid value of its type.
        let limited = unsafe {
            libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: most, rlim_max: most })
        };
        assert_eq!(limited, 0);

        launch(items);
        let mut last = 0;
        let (offset, to) = (4 * (items - 1), erased(&mut last));
        assert_eq!(enqueue!(clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, 4, to)), 0);
        assert_eq!(last, 7);
        std::hint::black_box(vec![0u8; 48 << 20]);
    });
    finished.stderr
}

#[test]
fn the_race_check_stops_when_memory_runs_short_and_keeps_its_findings() {
    let source =
        "kernel void k(global int *p) { size_t i = get_global_id(0); p[i == 1 ? 0 : i] += 7; }";
    let stderr = check_with_little_memory(source, 24 << 20);
    assert!(stderr.contains("[data-race]"), "{stderr}");
    assert!(stderr.contains("check for data races in kernel 'k' stopped [unchecked]"), "{stderr}");
}

#[test]
fn the_check_of_uninitialized_values_stops_when_memory_runs_short() {
    let source = "kernel void k(global int *p) {
        int i = get_global_id(0), unset, table[200000];
        if (unset) table[0] = 0;
        table[i] = 7;
        table[i + 1] = unset;
        p[i] = table[i + p[i]];
    }";
    let stderr = check_with_little_memory(source, 128);
    assert!(stderr.contains("branches on an uninitialized value"), "{stderr}");
    assert!(stderr.contains("uninitialized values in kernel 'k' stopped [unchecked]"), "{stderr}");
}

#[test]
fn memory_stays_flat_over_many_independent_commands_under_the_checks() {
    let finished = in_own_process(&[("REFCL_CHECK", "1")], || {
        let context = context();
        let queue = new_queue(&context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        let (buffer, mut host) = (new_buffer(&context, 0, 1 << 20), vec![0u8; 1 << 20]);
        host.fill(1);
        let mut churn = |rounds: std::ops::Range<usize>| {
            for round in rounds {
                for (offset, byte) in (round * 50..).zip(&mut host[round * 50..][..50]) {
                    let to = erased(byte);
                    assert_eq!(enqueue!(clEnqueueReadBuffer(queue, buffer, 0, offset, 1, to)), 0);
                }
                ok!(clFinish(queue));
            }
            pages()[1]
        };
        let (before, after) = (churn(0..200), churn(200..2000));
        assert!(after < before + 256, "grew from {before} pages to {after}");
    });
    assert!(!finished.stderr.contains("error:"), "{}", finished.stderr);
}

/// Each round has a build, and a hundred buffers and launches. As many rounds again warm up.
fn assert_flat_memory(rounds: usize) {
    in_own_process(&[], || {
        let context = context();
        let (queue, out) = (context.queue_handle(), new_buffer(&context, 0, 4));
        let churn = |first: usize| {
            for round in first..first + rounds {
                let source = format!("kernel void k(global int *p) {{ *p = {round}; }}");
                let kernel = kernel(&context, &source, &[out]);
                for _ in 0..100 {
                    ok!(clReleaseMemObject(new_buffer(&context, 0, 64)));
                    ok!(clReleaseEvent(task(queue, &kernel, &[])));
                }
                assert_eq!(read::<u32>(queue, out) as usize, round);
            }
            pages()[1]
        };
        let (before, after) = (churn(0), churn(rounds));
        assert!(after < before + 256, "grew from {before} pages to {after}");
    });
}

#[test]
fn memory_stays_flat_over_many_builds_and_launches() {
    assert_flat_memory(400);
}

#[test]
#[ignore = "takes a minute"]
fn memory_stays_flat_over_ten_thousand_builds_and_a_million_launches() {
    assert_flat_memory(10_000);
}

#[test]
fn printf_keeps_its_place_in_the_programs_output() {
    let finished = in_own_process(&[], || {
        // SAFETY: the text ends with a NUL.
        let print = |text: &std::ffi::CStr| unsafe { libc::puts(text.as_ptr()) };
        let context = context();
        let kernel = kernel(&context, r#"kernel void k() { printf("%d\n", 2); }"#, &[]);
        print(c"1");
        wait(task(context.queue_handle(), &kernel, &[]));
        print(c"3");
    });
    assert!(finished.stdout.ends_with("1\n2\n3\n"), "{}", finished.stdout);
}

#[test]
fn a_bad_setting_gives_one_message_and_no_platform() {
    let finished = in_own_process(&[("REFCL_SIMD", "fast")], || {
        assert!(Api::loader().unwrap().devices().is_empty());
    });
    assert_eq!(
        finished.stderr,
        "refcl: error: REFCL_SIMD=fast: expected auto or avx2 or portable\n"
    );
}

#[test]
fn chains_of_sub_devices_have_an_end() {
    let split = |parent| {
        let (properties, mut child) = ([CL_DEVICE_PARTITION_BY_COUNTS, 2, 0, 0], null_mut());
        match cl!(clCreateSubDevices(parent, properties.as_ptr(), 1, &raw mut child, null_mut())) {
            CL_SUCCESS => Ok(child),
            code => Err(code),
        }
    };
    let deepest = (0..64).try_fold(refcl_tests::device().handle(), |parent, _| split(parent));
    assert_eq!(split(deepest.unwrap()), Err(CL_OUT_OF_RESOURCES));
}
