//! What a profile changes in the device's answers, and in the memory objects that it accepts.

use refcl_tests::{context, device};

use super::checked::findings;
use super::images::{BYTES, shape};
use super::raw::*;

pub fn on_device(keys: &str, body: impl FnOnce()) {
    let folder = tempfile::tempdir().unwrap();
    let profile = folder.path().join("device.toml");
    std::fs::write(&profile, format!("version = 2\n{keys}")).unwrap();
    in_own_process(&[("REFCL_DEVICE", profile.to_str().unwrap())], body);
}

#[test]
fn the_vendor_and_each_type_s_arithmetic_are_reported() {
    let keys = "vendor = 'Société'\nvendor_id = 0x10de
        half.rounding = 'toward_zero'\ndouble.flush_subnormals = true";
    on_device(keys, || {
        let device = device();
        assert_eq!(device.text(CL_DEVICE_VENDOR).unwrap(), "Société");
        assert_eq!(device.number(CL_DEVICE_VENDOR_ID), Ok(0x10de));
        let both = CL_FP_DENORM | CL_FP_ROUND_TO_NEAREST;
        let configs =
            [CL_DEVICE_HALF_FP_CONFIG, CL_DEVICE_SINGLE_FP_CONFIG, CL_DEVICE_DOUBLE_FP_CONFIG];
        let configs = configs.map(|query| device.number(query).unwrap() & both);
        assert_eq!(configs, [CL_FP_DENORM, both, CL_FP_ROUND_TO_NEAREST]);
    });
}

#[test]
fn a_sub_buffer_needs_the_profile_s_alignment() {
    on_device("base_alignment_bytes = 512", || {
        assert_eq!(device().number(CL_DEVICE_MEM_BASE_ADDR_ALIGN), Ok(4096));
        let context = context();
        let whole = context.buffer(&[0; 1024]).unwrap();
        assert!(context.sub_buffer(&whole, 512, 4).is_ok());
        let refusal = context.sub_buffer(&whole, 256, 4).unwrap_err().to_string();
        assert!(refusal.ends_with(&CL_MISALIGNED_SUB_BUFFER_OFFSET.to_string()), "{refusal}");
    });
}

#[test]
fn an_image_in_a_buffer_needs_the_profile_s_alignments() {
    #[repr(align(64))]
    struct Aligned([u8; 256]);

    on_device("images = { pitch_alignment = 32, base_alignment = 64 }", || {
        assert_eq!(device().number(CL_DEVICE_IMAGE_PITCH_ALIGNMENT), Ok(32));
        assert_eq!(device().number(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT), Ok(64));
        let (context, mut host) = (context(), Aligned([0; 256]));
        let refused = Some(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
        for (start, image_row_pitch, error) in
            [(64, 32, None), (64, 48, refused), (32, 32, refused)]
        {
            let (context, bytes) = (context.handle(), erased(&mut host.0[start..]));
            let buffer = make!(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 128, bytes)).unwrap();
            let shape = cl_image_desc {
                image_row_pitch,
                buffer,
                ..shape(CL_MEM_OBJECT_IMAGE2D, [8, 2, 0])
            };
            assert_eq!(make!(clCreateImage(context, 0, &BYTES, &shape, null_mut())).err(), error);
        }
    });
}

#[test]
fn an_embedded_device_lists_its_64_bit_integers() {
    let lists_them = || device().text(CL_DEVICE_EXTENSIONS).unwrap().contains("cles_khr_int64");
    on_device("embedded = true", || assert!(lists_them()));
    assert!(!lists_them());
}

#[test]
fn opencl_3_1_brings_its_language_and_local_arguments_of_no_size() {
    let source = "kernel void k(local int *none) {}";
    let tries = || {
        let context = context();
        let kernel = kernel(&context, source, &[]);
        let builds = context.build(source.as_bytes(), "-cl-std=CL3.1").is_ok();
        (builds, cl!(clSetKernelArg(kernel.handle(), 0, 0, null())))
    };
    on_device("opencl = '3.0'", || assert_eq!(tries(), (false, CL_INVALID_ARG_SIZE)));
    assert_eq!(tries(), (true, CL_SUCCESS));
}

finds! {
    a_use_of_a_local_argument_of_no_size: ["error out-of-bounds"], |context, queue| {
        let source = "kernel void k(local int *none) { none[0] = 1; }";
        let kernel = kernel(context, source, &[]);
        ok!(clSetKernelArg(kernel.handle(), 0, 0, null()));
        task(queue, &kernel, &[]);
    };
}
