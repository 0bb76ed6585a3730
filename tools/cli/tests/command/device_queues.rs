//! Kernels that enqueue others, from a launch file.

use refcl::{Argument, Buffer, Device, Program, Range, Settings};

use crate::{Folder, assert_has};

const SOURCE: &str = "kernel void k(global int *out, int count) {
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(count), ^{
        out[get_global_id(0)] = get_global_id(0) + 5;
    });
}";

fn folder(count: u32) -> Folder {
    let arguments = format!("out = {{ count = 3, expect = [5, 6, 7] }}\ncount = {count}");
    Folder::with_launch(
        SOURCE,
        &format!("options = '-cl-std=CL2.0'\nglobal = 1\n[arguments]\n{arguments}"),
    )
}

#[test]
fn a_capture_holds_what_the_children_did_and_compare_declines() {
    let folder = folder(3);
    folder.refcl("launch k.toml --check --capture runs").expect_code(0);
    assert_has(&folder.refcl("launch runs").expect_code(0).stdout, "is as expected");
    let compared = folder.refcl("compare runs --with refcl").stdout;
    assert_has(&compared, "not compared");
    assert_has(&compared, "it uses device queues");
}

#[test]
fn a_finding_names_the_child_and_who_enqueued_it() {
    let report = folder(4).refcl("launch k.toml").expect_code(1).stderr;
    assert_has(&report, "writes 4 bytes at out[3]");
    assert_has(&report, "in kernel 'k_block1'");
    assert_has(
        &report,
        "k.cl:2:5: note: 'k_block1' was enqueued here, by work-item 0 (group 0, local 0) of 'k'",
    );
}

#[test]
fn the_rust_api_has_a_default_queue() {
    let source = "kernel void k(global int *out, queue_t q) {
        enqueue_kernel(q, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2), ^{ out[get_global_id(0)] = 9; });
    }";
    let program =
        Program::build(&Device::new(Settings::default()), "k.cl", source, "-cl-std=CL2.0");
    let out = Buffer::from_slice(&[0, 0]).unwrap();
    let arguments = [(&out).into(), Argument::default_queue()];
    program.unwrap().kernel("k").unwrap().launch(Range::new(&[1]), &arguments).unwrap();
    assert_eq!(out.to_vec::<i32>(), [9, 9]);
}

#[test]
fn a_child_gets_the_images_and_samplers_that_it_captures() {
    let source = "kernel void k(global int *out, image1d_t image, sampler_t sampler) {
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{
            out[0] = read_imagei(image, sampler, 5).x;
        });
    }";
    let rest =
        "options = '-cl-std=CL2.0'\nglobal = 1\n[arguments]\nout = { count = 1, expect = [8] }
        image = { extent = [2], channels = 'r', channel_type = 'signed_int32', values = [7, 8] }
        sampler = { addressing = 'clamp_to_edge' }";
    Folder::with_launch(source, rest).refcl("launch k.toml --check").expect_code(0);
}

#[test]
fn a_child_is_explained_as_a_launch_of_its_own() {
    let folder = folder(3);
    folder.refcl("launch k.toml --explain page.html").expect_code(0);
    assert_has(&folder.read("page.html"), "k_block1");
}
