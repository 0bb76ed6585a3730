//! The whole text that a user sees, and faults that need arguments besides one buffer.

use insta::assert_snapshot;
use refcl::{
    Argument, Buffer, ChannelOrder, ChannelType, Image, ImageFormat, ImageKind, Kind, Permission,
    Range, Settings,
};

use crate::{checking, findings, kinds, words};

fn text(source: &str, range: Range, arguments: &[Argument]) -> String {
    let settings = Settings { check_nan: true, ..checking() };
    findings(settings, source, range, arguments).iter().map(ToString::to_string).collect()
}

#[test]
fn an_access_is_traced_through_calls_and_macros() {
    let source = "\
#define NEXT(array, i) array[i + 1]
int peek(global int *items, int i) { return NEXT(items, i); }
kernel void k(global int *in, global int *out) {
    out[get_global_id(0)] = peek(in, get_global_id(0));
}";
    assert_snapshot!(text(source, Range::new(&[8]).with_local(&[4]), &[words(6), words(8)]));
}

#[test]
fn an_element_is_named_as_c_would() {
    let source = "\
typedef struct { int id; float2 corners[3]; } Triangle;
kernel void k(global Triangle *mesh) {
    local int tile[2][4];
    tile[get_local_id(1) + 1][get_local_id(0)] = 0;
    mesh[1].corners[2].y = get_local_id(0);
}";
    assert_snapshot!(text(source, Range::new(&[4, 2]).with_local(&[4, 2]), &[words(16)]));
}

#[test]
fn a_race_shows_both_sides() {
    let source = "\
kernel void k(global int *out, local int *shared) {
    int i = get_local_id(0);
    shared[i] = i;
    out[i] = shared[3 - i];
}";
    assert_snapshot!(text(
        source,
        Range::new(&[4]).with_local(&[4]),
        &[words(4), Argument::local(16)]
    ));
}

#[test]
fn values_are_traced_to_where_they_were_made() {
    let source = "\
kernel void k(global float *out) {
    float sum;
    for (int i = 0; i < 2; i++) sum += out[i];
    out[2] = sum;
    out[3] = log(out[0]) * out[1];
}";
    assert_snapshot!(text(source, Range::new(&[1]), &[words(4)]));
}

#[test]
fn other_faults_say_what_happened() {
    let source = "\
kernel void k(global int *out, global int *none) {
    int i = get_local_id(0);
    out[i] = 1 / i + none[i] + (*(global int2 *)(out + 5)).x;
    if (i > 0) barrier(CLK_LOCAL_MEM_FENCE);
}";
    assert_snapshot!(text(
        source,
        Range::new(&[4]).with_local(&[4]),
        &[words(8), Argument::null()]
    ));
}

#[test]
fn buffers_are_held_to_their_flags() {
    let source = "kernel void k(global int *in, global int *out) { *out = *in; }";
    let with = |permission| Argument::from(&Buffer::zeroed(4).unwrap().with_permission(permission));
    let run = |from, to| text(source, Range::new(&[1]), &[with(from), with(to)]);
    assert_eq!(run(Permission::ReadOnly, Permission::WriteOnly), "");
    assert_snapshot!(run(Permission::WriteOnly, Permission::ReadOnly));
}

#[test]
fn an_image_has_bounds() {
    let source = "\
kernel void k(write_only image2d_t image) {
    write_imagef(image, (int2)(get_global_id(0), 1), 0);
}";
    let format = ImageFormat { order: ChannelOrder::Rgba, channel_type: ChannelType::Float };
    let image =
        Image::new(ImageKind::D2, format, [4, 2, 1], &Buffer::zeroed(128).unwrap()).unwrap();
    assert_eq!(text(source, Range::new(&[4]), &[(&image).into()]), "");
    assert_snapshot!(text(source, Range::new(&[5]).with_local(&[5]), &[(&image).into()]));
}

#[test]
fn arguments_that_overlap_share_their_shadow() {
    let source = "\
kernel void k(global const int *in, global int *out) {
    out[get_global_id(0)] = in[get_global_id(0)];
}";
    let whole = Buffer::zeroed(512).unwrap();
    let run = |out_start| {
        let parts = [0, out_start].map(|start| Argument::from(&whole.part(start, 256).unwrap()));
        text(source, Range::new(&[64]).with_local(&[64]), &parts)
    };
    assert_eq!(run(0), "");
    assert_eq!(run(256), "");
    assert_snapshot!(run(128));
}

#[test]
fn only_writes_of_equal_values_are_marked() {
    let marks = |body: &str| {
        let source =
            format!("kernel void k(global int *out) {{ int i = get_global_id(0); {body} }}");
        let found =
            findings(checking(), &source, Range::new(&[2048]).with_local(&[64]), &[words(64)]);
        assert!(kinds(&found).iter().all(|&kind| kind == Kind::DataRace));
        found.iter().map(|finding| finding.same_value).collect::<Vec<_>>()
    };
    assert_eq!(marks("*out = 7;"), [true]);
    assert_eq!(marks("out[i % 64] = i % 64;"), [true]);
    assert_eq!(marks("*out = i == 2000;"), [false]);
    assert_eq!(marks("if (i == 0) *out = 0; if (i == 1) out[1] = *out;"), [false]);
    assert_eq!(marks("if (i < 2) *out = 1; if (i == 1) *out = 2;"), [true, false]);
}

#[test]
fn findings_do_not_depend_on_the_threads() {
    let source = "\
kernel void k(global int *out) {
    int i = get_global_id(0), unset;
    out[i * 7 % 5000] = i;
    if (i % 1000 == 999) out[6000] = i + unset;
    if (i % 3000 == 0) atomic_inc(out + 17);
}";
    let run = |threads| {
        let range = Range::new(&[20_000]).with_local(&[50]);
        findings(Settings { threads, ..checking() }, source, range, &[words(6001)])
    };
    let alone = run(1);
    assert!(
        kinds(&alone).contains(&Kind::DataRace) && kinds(&alone).contains(&Kind::Uninitialized)
    );
    (2..6).for_each(|threads| assert_eq!(run(threads), alone));
}
