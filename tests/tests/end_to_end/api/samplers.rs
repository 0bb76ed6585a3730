//! Making samplers, asking about them, and what they do in a kernel.

use refcl_tests::context;

use super::images::{format, shape};
use super::raw::*;

/// The three modes, in the order that `clCreateSampler` takes them.
const MODES: [cl_sampler_info; 3] =
    [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];

fn with_modes(context: Handle, modes: [cl_uint; 3]) -> Result<Handle, cl_int> {
    make!(clCreateSampler(context, modes[0], modes[1], modes[2]))
}

fn with_properties(context: Handle, properties: &[cl_uint]) -> Result<Handle, cl_int> {
    let wide = Vec::from_iter(properties.iter().copied().map(cl_sampler_properties::from));
    make!(clCreateSamplerWithProperties(
        context,
        if wide.is_empty() { null() } else { wide.as_ptr() }
    ))
}

#[test]
fn a_sampler_tells_its_modes_with_defaults_for_those_left_out() {
    let context = context();
    let (given, defaults) = (
        [CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR],
        [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST],
    );
    let list =
        [CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, CL_SAMPLER_NORMALIZED_COORDS, CL_FALSE, 0];
    for (sampler, properties, modes) in [
        (with_modes(context.handle(), given), &[][..], given),
        (with_properties(context.handle(), &[]), &[], defaults),
        (with_properties(context.handle(), &list), &list, [given[0], defaults[1], given[2]]),
    ] {
        let sampler = sampler.unwrap();
        assert_eq!(MODES.map(|name| info!(clGetSamplerInfo(sampler, name) -> cl_uint)), modes);
        assert_eq!(
            info!(clGetSamplerInfo(sampler, CL_SAMPLER_CONTEXT) -> Handle),
            context.handle()
        );
        let kept = info_list!(clGetSamplerInfo(sampler, CL_SAMPLER_PROPERTIES) -> u64);
        assert_eq!(kept, Vec::from_iter(properties.iter().copied().map(u64::from)));
        assert_eq!(ask!(clGetSamplerInfo(sampler, UNKNOWN)), CL_INVALID_VALUE);
        assert_eq!(cramped!(clGetSamplerInfo(sampler, CL_SAMPLER_CONTEXT)), CL_INVALID_VALUE);
    }
    assert_eq!(ask!(clGetSamplerInfo(context.handle(), CL_SAMPLER_CONTEXT)), CL_INVALID_SAMPLER);
}

#[test]
fn a_sampler_needs_a_context_and_known_modes_given_once() {
    let context = context();
    let (queue, context) = (context.queue_handle(), context.handle());
    let [_, addressing, filter] = MODES;
    for modes in [[CL_TRUE, UNKNOWN, CL_FILTER_NEAREST], [CL_TRUE, CL_ADDRESS_NONE, UNKNOWN]] {
        assert_eq!(with_modes(context, modes), Err(CL_INVALID_VALUE), "{modes:x?}");
    }
    let twice = [filter, CL_FILTER_LINEAR, filter, CL_FILTER_LINEAR, 0];
    for list in [&[UNKNOWN, 1, 0][..], &[addressing, UNKNOWN, 0], &[filter, UNKNOWN, 0], &twice] {
        assert_eq!(with_properties(context, list), Err(CL_INVALID_VALUE), "{list:x?}");
    }
    assert_eq!(with_properties(queue, &[]), Err(CL_INVALID_CONTEXT));
    let modes = [CL_TRUE, CL_ADDRESS_NONE, CL_FILTER_NEAREST];
    assert_eq!(with_modes(queue, modes), Err(CL_INVALID_CONTEXT));
}

#[test]
fn a_kernel_reads_an_image_as_its_sampler_says() {
    let (context, mut row) = (context(), [10f32, 20.0, 30.0, 40.0]);
    let (format, shape) = (format(CL_R, CL_FLOAT), shape(CL_MEM_OBJECT_IMAGE1D, [4, 0, 0]));
    let (flags, host) = (CL_MEM_COPY_HOST_PTR, erased(&mut row));
    let image = make!(clCreateImage(context.handle(), flags, &format, &shape, host)).unwrap();
    let (queue, out) = (context.queue_handle(), new_buffer(&context, 0, 4));
    let source = "kernel void k(global float *out, image1d_t image, sampler_t sampler) {
        *out = read_imagef(image, sampler, 1.375f).x;
    }";
    for (modes, expected) in [
        ([CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST], 20.0),
        ([CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_LINEAR], 18.75),
        ([CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST], 0.0),
        ([CL_TRUE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST], 40.0),
        ([CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST], 20.0),
        ([CL_TRUE, CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_NEAREST], 30.0),
    ] {
        let list = [MODES[0], modes[0], MODES[1], modes[1], MODES[2], modes[2], 0];
        for sampler in
            [with_modes(context.handle(), modes), with_properties(context.handle(), &list)]
        {
            task(queue, &kernel(&context, source, &[out, image, sampler.unwrap()]), &[]);
            assert_eq!(read::<f32>(queue, out), expected, "{modes:x?}");
        }
    }
}
