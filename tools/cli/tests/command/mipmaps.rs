//! Mipmapped images in launch files, captures and SPIR-V.

use refcl_tests::spirv::{assemble, compile};

use crate::{Folder, assert_has};

const SOURCE: &str = "#pragma OPENCL EXTENSION cl_khr_mipmap_image : enable
#pragma OPENCL EXTENSION cl_khr_mipmap_image_writes : enable
kernel void k(image2d_t from, sampler_t sampler, write_only image1d_array_t to, global float *out) {
    out[0] = read_imagef(from, sampler, (float2)0.3f, 0.25f).x;
    out[1] = read_imagef(from, sampler, (float2)0.3f, (float2)(0.5f, 0), (float2)0).x;
    out[2] = read_imagef(from, sampler, (float2)0.3f, 2.0f).x;
    out[3] = get_image_num_mip_levels(from);
    write_imageui(to, (int2)(LAST, 1), 1, (uint4)7);
}";

/// The levels of `from` have 8, 2 and 1 pixels, and those of `to` two layers of 4 and of 2.
const LAUNCH: &str = "kernel = 'k'\nglobal = 1\n[arguments]
from = { extent = [4, 2], levels = 3, channels = 'r', channel_type = 'float', range = [0, 11] }
sampler = { normalized = true, addressing = 'clamp', mip_filter = 'linear', lod_max = 1.5 }
out.expect = [2.75, 8, 9, 3]
[arguments.to]
extent = [4, 2]\nlevels = 2\nchannels = 'r'\nchannel_type = 'unsigned_int8'\nfill = 0
expect = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 7]";

fn writing_at(last: u32) -> Folder {
    Folder::with_launch(&SOURCE.replace("LAST", &last.to_string()), LAUNCH)
}

#[test]
fn a_capture_has_every_level_and_the_samplers_choice() {
    let folder = writing_at(1);
    folder.refcl("launch k.toml --capture taken").expect_code(0);
    assert_has(&folder.read("taken/000001-k.toml"), "levels = 3");
    folder.refcl("launch taken/000001-k.toml").expect_code(0);
}

#[test]
fn spirv_gives_the_same() {
    let folder = writing_at(1);
    folder.write("k.toml", folder.read("k.toml").replace("k.cl", "k.spv"));
    for level in ["-O0", "-O2"] {
        let options = format!("-cl-std=CL2.0 -cl-kernel-arg-info {level}");
        folder.write("k.spv", compile(&folder.path("k.cl"), &options));
        folder.refcl("launch k.toml").expect_code(0);
    }
}

#[test]
fn a_write_outside_names_the_level_and_its_size() {
    let report = writing_at(2).refcl("launch k.toml").expect_code(1).stderr;
    assert_has(&report, "at (2, 1) in level 1, whose size is (2, 2)");
}

#[test]
fn spirv_can_also_measure_a_level_and_read_it_with_no_sampler() {
    let text = "OpCapability Addresses\nOpCapability Kernel\nOpCapability ImageMipmap
        OpMemoryModel Physical64 OpenCL\nOpEntryPoint Kernel %k \"k\"
        OpName %image \"image\"\nOpName %out \"out\"
        %void = OpTypeVoid\n%int = OpTypeInt 32 0\n%int2 = OpTypeVector %int 2
        %int4 = OpTypeVector %int 4\n%pointer = OpTypePointer CrossWorkgroup %int4
        %layers = OpTypeImage %void 1D 0 1 0 0 Unknown ReadOnly
        %signature = OpTypeFunction %void %layers %pointer
        %one = OpConstant %int 1\n%at = OpConstantComposite %int2 %one %one
        %k = OpFunction %void None %signature
        %image = OpFunctionParameter %layers\n%out = OpFunctionParameter %pointer\n%entry = OpLabel
        %pixel = OpImageRead %int4 %image %at Lod %one
        %size = OpImageQuerySizeLod %int2 %image %one
        %both = OpVectorShuffle %int4 %pixel %size 0 3 4 5
        OpStore %out %both\nOpReturn\nOpFunctionEnd";
    let launch = "version = 2\nsource = 'k.spv'\nglobal = 1\n[arguments]\nout.expect = [14, 1, 2, 3]
        image = { extent = [4, 3], levels = 2, channels = 'r', channel_type = 'signed_int8', range = [-1, 17] }";
    let folder = Folder::with(&[("k.toml", launch)]);
    folder.write("k.spv", assemble(text, "1.2"));
    folder.refcl("launch k.toml").expect_code(0);
}

#[test]
fn another_device_is_not_judged_on_them() {
    let report = writing_at(1).refcl("compare k.toml --with refcl").expect_code(2).stdout;
    assert_has(&report, "cannot judge what a device does with a mipmapped image");
}
