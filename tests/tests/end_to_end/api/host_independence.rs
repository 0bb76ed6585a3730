//! What the driver neither takes from its host nor does to it.

use std::process::Command;
use std::sync::Barrier;
use std::thread;

use refcl_tests::{context, device};

use super::raw::*;

/// The names of the driver's dynamic symbols that this option of `nm` selects.
fn symbols(option: &str) -> Vec<String> {
    let mut nm = Command::new("nm");
    nm.args(["--dynamic", "--portability", option]).arg(refcl_tests::driver());
    let listed = refcl_tests::run(&mut nm).expect_code(0).stdout;
    listed.lines().filter_map(|line| Some(line.split([' ', '@']).next()?.into())).collect()
}

#[test]
fn the_driver_imports_nothing_that_exits_or_prints_for_c() {
    let imports = symbols("--undefined-only");
    let has = |name: &str| imports.iter().any(|it| it == name);
    assert!(has("malloc"), "{imports:?}");
    for name in ["exit", "_exit", "quick_exit", "__assert_fail", "printf", "fprintf", "puts"] {
        assert!(!has(name), "the driver imports {name}");
    }
}

#[test]
fn the_driver_exports_only_entry_points() {
    let exports = symbols("--defined-only");
    assert!(!exports.is_empty() && exports.iter().all(|it| it.starts_with("cl")), "{exports:?}");
}

fn compute_units(device: Handle) -> cl_uint {
    info!(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS) -> cl_uint)
}

#[test]
fn compute_units_do_not_follow_the_threads() {
    in_own_process(&[("REFCL_THREADS", "3")], || {
        let (whole, mut parts) = (device().handle(), [null_mut(); 4]);
        assert_eq!(compute_units(whole), 16);
        let equally = [CL_DEVICE_PARTITION_EQUALLY, 4, 0];
        ok!(clCreateSubDevices(whole, equally.as_ptr(), 4, parts.as_mut_ptr(), null_mut()));
        assert_eq!(parts.map(compute_units), [4; 4]);
    });
}

#[test]
fn compute_units_follow_the_profile() {
    in_own_process(&[("REFCL_DEVICE", "minimum")], || {
        assert_eq!(compute_units(device().handle()), 1);
    });
}

#[test]
fn many_threads_build_and_launch_at_once_in_little_address_space() {
    const THREADS: usize = 32;
    // The C library sets aside 64 MiB for each arena, and makes more on a host with more cores.
    in_own_process(&[("MALLOC_ARENA_MAX", "4"), ("REFCL_THREADS", "2")], || {
        let limit = libc::rlimit { rlim_cur: 3 << 30, rlim_max: 3 << 30 };
        // SAFETY: the pointer is to a live local.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &raw const limit) }, 0);
        // Long enough that the builds overlap.
        let source = format!("kernel void k(global int *p) {{ {} }}", "*p += 1;".repeat(5000));
        let start = Barrier::new(THREADS);
        let build_and_launch = || {
            let context = context();
            let buffer = new_buffer(&context, 0, 4);
            start.wait();
            task(context.queue_handle(), &kernel(&context, &source, &[buffer]), &[]);
            assert_eq!(read::<i32>(context.queue_handle(), buffer), 5000);
        };
        thread::scope(|scope| (0..THREADS).for_each(|_| drop(scope.spawn(build_and_launch))));
    });
}

#[test]
fn the_deepest_program_builds_and_runs_from_a_small_stack() {
    const DEPTH: usize = 16_000;
    device();
    let run = || {
        let (choices, sum) = ("if (x == 1) x = 2; else ".repeat(DEPTH), " + x".repeat(DEPTH));
        let source =
            format!("kernel void k(global int *p) {{ int x = *p; {choices} x = 3; *p = 0{sum}; }}");
        let context = context();
        let buffer = new_buffer(&context, 0, 4);
        task(context.queue_handle(), &kernel(&context, &source, &[buffer]), &[]);
        read::<u32>(context.queue_handle(), buffer) as usize
    };
    let small = thread::Builder::new().stack_size(64 << 10);
    assert_eq!(small.spawn(run).unwrap().join().unwrap(), 3 * DEPTH);
}
