//! Samplers.

use opencl_sys::*;
use refcl::{Addressing, Filter, Result, Sampler, Status};
use refcl_driver::{Context, SamplerObject};

use crate::constants::{decode, encode};
use crate::entry::{create, status};
use crate::handle::{Handle, properties_of, with_properties};
use crate::platform::check_is_after_1_2;
use crate::pointer::Out;
use crate::properties::{Properties, PropertyList};
use crate::query::{AnswerOut, Capacity, Query};

const BOOLEANS: [(cl_bool, bool); 2] = [(CL_FALSE, false), (CL_TRUE, true)];
const FILTERS: [(cl_filter_mode, Filter); 2] =
    [(CL_FILTER_NEAREST, Filter::Nearest), (CL_FILTER_LINEAR, Filter::Linear)];
const ADDRESSING_MODES: [(cl_addressing_mode, Addressing); 5] = [
    (CL_ADDRESS_NONE, Addressing::None),
    (CL_ADDRESS_CLAMP_TO_EDGE, Addressing::ClampToEdge),
    (CL_ADDRESS_CLAMP, Addressing::Clamp),
    (CL_ADDRESS_REPEAT, Addressing::Repeat),
    (CL_ADDRESS_MIRRORED_REPEAT, Addressing::MirroredRepeat),
];

fn sampler([normalized, addressing, filter]: [u64; 3]) -> Result<Sampler> {
    let invalid = |noun| Status::InvalidValue.because(format!("the sampler's {noun} is not valid"));
    Ok(Sampler {
        normalized: decode(&BOOLEANS, normalized).ok_or_else(|| invalid("normalized_coords"))?,
        addressing: decode(&ADDRESSING_MODES, addressing)
            .ok_or_else(|| invalid("addressing mode"))?,
        filter: decode(&FILTERS, filter).ok_or_else(|| invalid("filter mode"))?,
    })
}

pub extern "C" fn clCreateSampler(
    context: Handle<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    error_code: Out<cl_int>,
) -> Handle<SamplerObject> {
    let codes = [normalized, addressing, filter].map(u64::from);
    create(error_code, || SamplerObject::new(context.get()?, sampler(codes)?))
}

pub extern "C" fn clCreateSamplerWithProperties(
    context: Handle<Context>,
    properties: PropertyList,
    error_code: Out<cl_int>,
) -> Handle<SamplerObject> {
    const DEFAULTS: [(cl_sampler_info, cl_uint); 3] = [
        (CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE),
        (CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP),
        (CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST),
    ];
    create(error_code, || {
        check_is_after_1_2()?;
        let context = context.get()?;
        let list = Properties::read(properties, &DEFAULTS.map(|it| it.0), Status::InvalidValue)?;
        let codes = DEFAULTS.map(|(name, default)| list.get(name).unwrap_or(default.into()));
        Ok(with_properties(SamplerObject::new(context, sampler(codes)?)?, list.into_list()))
    })
}

pub extern "C" fn clRetainSampler(sampler: Handle<SamplerObject>) -> cl_int {
    status(|| sampler.retain())
}

pub extern "C" fn clReleaseSampler(sampler: Handle<SamplerObject>) -> cl_int {
    status(|| sampler.release())
}

pub extern "C" fn clGetSamplerInfo(
    handle: Handle<SamplerObject>,
    name: cl_sampler_info,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (object, query) = (handle.get()?, Query::new(capacity, value, size));
        let Sampler { normalized, addressing, filter } = object.sampler;
        match name {
            CL_SAMPLER_REFERENCE_COUNT => query.answer(handle.references()),
            CL_SAMPLER_CONTEXT => query.answer(&object.context),
            CL_SAMPLER_NORMALIZED_COORDS => query.answer(normalized),
            CL_SAMPLER_ADDRESSING_MODE => query.answer(encode(&ADDRESSING_MODES, addressing)),
            CL_SAMPLER_FILTER_MODE => query.answer(encode(&FILTERS, filter)),
            CL_SAMPLER_PROPERTIES => query.answer(properties_of(&object)),
            _ => query.unknown(name),
        }
    })
}
