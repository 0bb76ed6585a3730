//! Images, and arguments that share memory.

use refcl::{
    Argument, Buffer, ChannelOrder, ChannelType, Image, ImageFormat, ImageKind, Kind, Range,
    Severity,
};

use crate::{checking, findings, kinds};

fn image(channel_type: ChannelType) -> Argument {
    let format = ImageFormat { order: ChannelOrder::R, channel_type };
    (&Image::new(ImageKind::D1, format, [4, 1, 1], &Buffer::zeroed(16).unwrap()).unwrap()).into()
}

fn with_image(access: &str, channel_type: ChannelType, body: &str) -> Vec<Kind> {
    let source =
        format!("kernel void k({access} image1d_t it) {{ int me = get_global_id(0); {body} }}");
    kinds(&findings(checking(), &source, Range::new(&[4]), &[image(channel_type)]))
}

#[test]
fn a_function_must_fit_the_channel_type() {
    use ChannelType::{Float, SignedInt8, UnormInt8, UnsignedInt32};
    for (channels, fitting) in
        [(Float, "f"), (UnormInt8, "f"), (SignedInt8, "i"), (UnsignedInt32, "ui")]
    {
        for (suffix, ty) in [("f", "float4"), ("i", "int4"), ("ui", "uint4")] {
            let expected = Vec::from_iter((suffix != fitting).then_some(Kind::ImageMisuse));
            assert_eq!(
                with_image("read_only", channels, &format!("read_image{suffix}(it, me);")),
                expected
            );
            let write = format!("write_image{suffix}(it, me, ({ty})0);");
            assert_eq!(with_image("write_only", channels, &write), expected);
        }
    }
}

#[test]
fn only_the_channels_that_are_stored_must_be_defined() {
    for (channel, expected) in [("x", &[][..]), ("y", &[Kind::Uninitialized])] {
        let body = format!("float4 colour; colour.{channel} = 1; write_imagef(it, me, colour);");
        assert_eq!(with_image("write_only", ChannelType::Float, &body), expected);
    }
}

#[test]
fn a_sampler_must_fit_the_function_and_its_coordinates() {
    let (normalised, linear, repeat) =
        ("CLK_NORMALIZED_COORDS_TRUE", "CLK_FILTER_LINEAR", "CLK_ADDRESS_REPEAT");
    for (is_legal, suffix, sampler, at) in [
        (true, "f", linear, "0.5f"),
        (false, "f", linear, "1"),
        (false, "i", linear, "0.5f"),
        (true, "i", normalised, "0.5f"),
        (false, "i", normalised, "0"),
        (false, "f", repeat, "0.5f"),
        (true, "f", &format!("{repeat} | {normalised}"), "1.5f"),
        (false, "f", "CLK_ADDRESS_CLAMP", "me / 0.0f"),
    ] {
        let channels = if suffix == "f" { ChannelType::Float } else { ChannelType::SignedInt32 };
        let body = format!("const sampler_t how = {sampler}; read_image{suffix}(it, how, {at});");
        let expected = Vec::from_iter((!is_legal).then_some(Kind::ImageMisuse));
        assert_eq!(with_image("read_only", channels, &body), expected, "{body}");
    }
}

#[test]
fn a_written_pixel_is_read_only_after_an_image_fence() {
    let fence = "atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);";
    for (between, other, expected) in [
        ("", "me", Some(Kind::ImageMisuse)),
        (fence, "me", None),
        ("", "3 - me", Some(Kind::DataRace)),
        ("barrier(CLK_GLOBAL_MEM_FENCE);", "3 - me", Some(Kind::ImageMisuse)),
        ("barrier(CLK_IMAGE_MEM_FENCE);", "3 - me", None),
    ] {
        let body = format!("write_imagef(it, me, (float4)me); {between} read_imagef(it, {other});");
        assert_eq!(
            with_image("read_write", ChannelType::Float, &body),
            Vec::from_iter(expected),
            "{body}"
        );
    }
}

#[test]
fn one_image_may_be_two_arguments_only_with_one_access() {
    for (access, expected) in [("read_only", None), ("write_only", Some(Kind::Aliasing))] {
        let source =
            format!("kernel void k(read_only image1d_t one, {access} image1d_t other) {{}}");
        let both = image(ChannelType::Float);
        let found = findings(checking(), &source, Range::new(&[1]), &[both.clone(), both]);
        assert_eq!(kinds(&found), Vec::from_iter(expected));
    }
}

#[test]
fn restrict_pointers_may_share_a_buffer_but_no_byte_that_is_written() {
    for (qualifier, body, expected) in [
        ("restrict", "out[0] = 1; out[1] = in[0];", Some(Severity::Error)),
        ("restrict", "out[0] = in[0] + 1;", Some(Severity::Warning)),
        ("restrict", "out[0] = in[1] + out[1];", None),
        ("", "out[0] = 1; out[1] = in[0];", None),
    ] {
        let source =
            format!("kernel void k(global int *{qualifier} in, global int *out) {{ {body} }}");
        let both = crate::words(2);
        let found = findings(checking(), &source, Range::new(&[1]), &[both.clone(), both]);
        let found = Vec::from_iter(found.iter().map(|it| (it.kind, it.severity)));
        assert_eq!(found, Vec::from_iter(expected.map(|it| (Kind::Aliasing, it))), "{body}");
    }
}
