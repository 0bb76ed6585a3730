//! `--capture`: what is recorded replays with the same results, away from the original files.

use refcl::{Buffer, Device, Program, Range, Settings};

use crate::{Folder, assert_has};

/// Captures `k.toml`. The capture must then replay on its own, both directly and through the
/// OpenCL API.
fn capture_and_replay(folder: &Folder, flags: &str) -> String {
    let original = folder.refcl(&format!("launch k.toml --capture runs {flags}")).expect_code(0);
    let elsewhere = Folder::with(&[]);
    std::fs::rename(folder.path("runs"), elsewhere.path("runs")).unwrap();
    let replayed = elsewhere.refcl("launch runs").expect_code(0);
    original.stdout.lines().for_each(|line| assert_has(&replayed.stdout, line));
    assert_has(&replayed.stdout, "is as expected");
    assert_has(&elsewhere.refcl("compare runs --with refcl").expect_code(0).stdout, "1 identical");
    elsewhere.read("runs/000001-k.toml")
}

#[test]
fn headers_and_every_kind_of_value_are_kept() {
    let source = "#include \"inc/item.h\"
        kernel void k(Item item, float3 v, ulong big, float nan, global Item *out, local int *spare, global int *none) {
            item.weight += v.z + (big >> 63) + (as_int(nan) & 15) + !none + EXTRA;
            out[get_global_id(0) - 4] = item;
        }";
    let rest = "options = '-DEXTRA=\"(1 + 1)\"'\nglobal = 2\noffset = 4\n[arguments]\nitem = [1, 0.1]\nv = [1, 2, 3]
        big = 0xffffffffffffffff\nnan = 0x7fc00005\nout.count = 2\nspare.count = 3\nnone = 'null'";
    let folder = Folder::with_launch(source, rest);
    folder.write(
        "inc/item.h",
        "#include \"real.h\"\ntypedef struct { char tag; REAL weight; } Item;",
    );
    folder.write("inc/real.h", "#define REAL float");
    assert_has(&capture_and_replay(&folder, ""), "item = [1, 0.1]\nv = [1.0, 2.0, 3.0]\n");
}

#[test]
fn aliased_parts_share_one_buffer() {
    let source =
        "kernel void k(global int *low, global int *high) { low[32] = 7; high[1] = high[0] + 1; }";
    let rest = "global = 1\nbuffers.pool = { type = 'int', count = 34 }\n[arguments]
        low = { within = 'pool', count = 33 }\nhigh = { within = 'pool', at = 128, expect = [7, 8] }";
    let captured = capture_and_replay(&Folder::with_launch(source, rest), "");
    assert_has(&captured, "high = { within = \"shared0\", at = 128, size = 8, ");
}

#[test]
fn images_keep_their_layout() {
    let source =
        "kernel void k(read_only image2d_t from, sampler_t sampler, write_only image3d_t to) {
        write_imagef(to, (int4)(0, 0, 1, 0), read_imagef(from, sampler, (int2)(5, 1)));
    }";
    let rest = "global = 1\n[arguments]\nsampler.addressing = 'clamp_to_edge'
        from = { extent = [2, 2], pitch = 4, channels = 'CL_R', channel_type = 'CL_UNORM_INT8', values = [1, 2, 0, 0, 3, 255, 0, 0] }
        to = { extent = [1, 1, 2], channels = 'rg', channel_type = 'half_float', expect = [0, 0, 1, 0] }";
    assert_has(
        &capture_and_replay(&Folder::with_launch(source, rest), ""),
        "channel_type = \"unorm_int8\"",
    );
}

#[test]
fn the_profile_and_the_seed_are_kept() {
    let source = "kernel void k(global int *out) { atomic_xchg(out + 1 + get_sub_group_id(), atomic_inc(out)); }";
    let folder = Folder::with_launch(source, "global = 128\nlocal = 128\narguments.out.count = 5");
    assert_has(&capture_and_replay(&folder, "--device wide64 --seed 9"), "seed = 9");
}

#[test]
fn each_launch_starts_from_the_variables_that_it_saw() {
    let folder = Folder::with(&[]);
    let device =
        Device::new(Settings { capture: Some(folder.path("runs")), ..Settings::default() });
    let source =
        "global int total = 5, unused = 1; kernel void k(global int *out) { *out = total *= 2; }";
    let kernel =
        Program::build(&device, "k.cl", source, "-cl-std=CL3.0").unwrap().kernel("k").unwrap();
    for _ in 0..2 {
        kernel.launch(Range::new(&[1]), &[(&Buffer::zeroed(4).unwrap()).into()]).unwrap();
    }
    let replayed = folder.refcl("launch runs/000002-k.toml").expect_code(0);
    assert_eq!(
        replayed.stdout,
        "out = [20]\nout is as expected\ntotal = [20]\ntotal is as expected\n"
    );
    assert_has(&folder.refcl("compare runs --with refcl").expect_code(0).stdout, "2 identical");
}

#[test]
fn processes_share_a_folder_and_equal_data() {
    let source = "kernel void k(global int *in, global int *out) { *out = *in + 1; }";
    let folder = Folder::with_launch(source, "global = 1\narguments = { in = [0], out = [0] }");
    folder.write("runs/000001-k.toml", "# earlier");
    let script =
        "for i in 1 2 3 4; do \"$UNDER_TEST\" launch k.toml k.toml & done; wait; kill -KILL $$";
    folder.refcl(&format!("run --capture runs -- sh -c '{script}'")).expect_code(137);
    assert_eq!(folder.read("runs/000001-k.toml"), "# earlier");
    std::fs::remove_file(folder.path("runs/000001-k.toml")).unwrap();
    assert_eq!(folder.list("runs", ".toml").len(), 8);
    assert_eq!(folder.list("runs/data", ".npy").len(), 2);
    folder.refcl("launch --quiet runs").expect_code(0);
}

#[test]
fn each_include_finds_the_header_that_it_found_before() {
    let source = "#include \"a/part.h\"
        #include \"b/\\
part.h\"
        #include \"a/../once.h\"
        #include \"once.h\"
        #define NAME \"a/size.h\"
        #include \"computed.h\"
        #define NAME \"b/size.h\"
        #include \"computed.h\"
        kernel void k(global int *out) {
            out[0] = A, out[1] = B, out[2] = once, out[3] = __LINE__;
        #if __has_include(\"unread.h\") && !__has_include(\"size.h\")
            out[4] = 5;
        #endif
        }";
    for computed in ["#include NAME\n#undef NAME", "#undef NAME"] {
        let folder =
            Folder::with_launch(source, "global = 1\narguments.out.expect = [1, 2, 3, 11, 5]");
        for (name, text) in [
            ("a/part.h", "#include \"size.h\"\nenum { A = SIZE };"),
            ("b/part.h", "#include \"size.h\"\nenum { B = SIZE };"),
            ("a/size.h", "#undef SIZE\n#define SIZE 1"),
            ("b/size.h", "#undef SIZE\n#define SIZE 2"),
            ("once.h", "#pragma once\nconstant int once = 3;"),
            ("computed.h", computed),
            ("unread.h", ""),
        ] {
            folder.write(name, text);
        }
        capture_and_replay(&folder, "");
    }
}

#[test]
fn a_computed_include_may_find_another_header_each_time() {
    let source = "kernel void k(global int *out) {
        #define NAME \"a/add.h\"
        #include \"computed.h\"
        #define NAME \"b/add.h\"
        #include \"computed.h\"
    }";
    let folder = Folder::with_launch(source, "global = 1\narguments.out.expect = [21]");
    folder.write("computed.h", "#include NAME\n#undef NAME");
    folder.write("a/add.h", "*out += 1;");
    folder.write("b/add.h", "*out += 20;");
    capture_and_replay(&folder, "");
}

#[test]
fn a_variable_that_cannot_be_restored_makes_a_capture_incomplete() {
    let changed_pointer = "global int a = 1, b = 2; global int *global p = &a;
        kernel void k(global int *out) { *out = *p; p = &b; }";
    let namesakes = "int next(void) { static global int n; return ++n; } global int n;
        kernel void k(global int *out) { *out = next() + n; }";
    for (source, reason) in [
        (changed_pointer, "'p' holds an address"),
        (namesakes, "several variables have the name 'n'"),
    ] {
        let folder = Folder::with(&[]);
        let device =
            Device::new(Settings { capture: Some(folder.path("runs")), ..Settings::default() });
        let program = Program::build(&device, "k.cl", source, "-cl-std=CL3.0").unwrap();
        let (kernel, out) = (program.kernel("k").unwrap(), Buffer::zeroed(4).unwrap());
        for _ in 0..2 {
            kernel.launch(Range::new(&[1]), &[(&out).into()]).unwrap();
        }
        assert_has(&folder.refcl("launch runs/000002-k.toml").expect_code(2).stderr, reason);
    }
}

fn captured_increment() -> Folder {
    let source = "kernel void k(global int *p, int step) {\n*p += step;\n}";
    let folder = Folder::with_launch(source, "global = 1\narguments = { p = [7], step = 1 }");
    folder.refcl("launch k.toml --capture runs --device wide64").expect_code(0);
    folder
}

#[test]
fn an_edited_data_file_is_neither_replayed_nor_reused_nor_replaced() {
    for index in 0..4 {
        let folder = captured_increment();
        let name = format!("runs/data/{}", folder.list("runs/data", "")[index]);
        let mut edited = std::fs::read(folder.path(&name)).unwrap();
        *edited.last_mut().unwrap() ^= 1;
        folder.write(&name, &edited);
        let complaint = format!("{name} has changed since it was captured");
        assert_has(&folder.refcl("launch runs").expect_code(2).stderr, &complaint);
        assert_has(&folder.refcl("compare runs --with refcl").expect_code(2).stdout, &complaint);

        folder.refcl("launch k.toml --capture runs --device wide64").expect_code(0);
        let replayed = folder.refcl("launch runs/000002-k.toml").expect_code(0);
        assert_eq!(replayed.stdout, "p = [8]\np is as expected\n");
        assert_eq!(std::fs::read(folder.path(&name)).unwrap(), edited);
    }
}

#[test]
fn other_line_endings_are_no_edit() {
    let folder = captured_increment();
    let name = format!("runs/data/{}", folder.list("runs/data", ".cl")[0]);
    folder.write(&name, format!("\u{feff}{}", folder.read(&name).replace('\n', "\r\n")));
    folder.refcl("launch runs").expect_code(0);
}

#[test]
fn results_that_refcl_no_longer_gives_convict_no_device() {
    let (folder, name) = (captured_increment(), "runs/000001-k.toml");
    folder.write(name, folder.read(name).replace("step = 1", "step = 2"));
    let compared = folder.refcl("compare runs --with refcl").expect_code(2);
    assert_has(&compared.stdout, "not compared\n  refcl itself no longer gives what was captured");
}

#[test]
fn a_capture_that_cannot_be_written_fails_the_run_and_replaces_nothing() {
    for (obstacle, message) in [("runs", "cannot create"), ("runs/data", "cannot capture 'k' in")] {
        let folder =
            Folder::with_launch("kernel void k(global int *p) {}", "global = 1\narguments.p = [0]");
        folder.write(obstacle, "mine");
        let ran = folder.refcl("launch k.toml --capture runs").expect_code(2);
        assert_has(&ran.stderr, message);
        assert_eq!(folder.read(obstacle), "mine");
    }
}

#[test]
fn a_source_keeps_its_own_name() {
    let source = "kernel void k(global int *out) { *out = sizeof(__FILE__); }";
    capture_and_replay(&Folder::with_launch(source, "global = 1\narguments.out.count = 1"), "");
}
