//! `--capture`: what is recorded replays with the same results, away from the original files.

use refcl::{Buffer, Device, Program, Range, Settings};

use crate::{Folder, assert_has};

/// Captures `k.toml`. The capture must then replay on its own, both directly and, if there are
/// no flags, through the OpenCL API.
fn capture_and_replay(folder: &Folder, flags: &str) -> String {
    let original = folder.refcl(&format!("launch k.toml --capture runs {flags}")).expect_code(0);
    let elsewhere = Folder::with(&[]);
    std::fs::rename(folder.path("runs"), elsewhere.path("runs")).unwrap();
    let replayed = elsewhere.refcl("launch runs").expect_code(0);
    original.stdout.lines().for_each(|line| assert_has(&replayed.stdout, line));
    assert_has(&replayed.stdout, "is as expected");
    if flags.is_empty() {
        assert_has(
            &elsewhere.refcl("compare runs --with refcl").expect_code(0).stdout,
            "1 identical",
        );
    }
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
    let source =
        "kernel void k(global int *out) { out[1 + get_sub_group_id()] = atomic_inc(out); }";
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
