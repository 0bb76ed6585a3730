//! Samplers.

use opencl_sys::*;
use refcl::{Addressing, Error, Filter, LevelChoice, Result, Sampler, Status, ensure};
use refcl_driver::{Capability, Context, SamplerObject};

use crate::constants::{decode, encode};
use crate::entry::{create, status};
use crate::handle::{Handle, properties_of, with_properties};
use crate::platform::{check_is_after_1_2, names_of};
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

fn invalid(noun: &str) -> Error {
    Status::InvalidValue.because(format!("the sampler's {noun} is not valid"))
}

fn sampler([normalized, addressing, filter]: [u64; 3]) -> Result<Sampler> {
    Ok(Sampler::new(
        decode(&BOOLEANS, normalized).ok_or_else(|| invalid("normalized_coords"))?,
        decode(&ADDRESSING_MODES, addressing).ok_or_else(|| invalid("addressing mode"))?,
        decode(&FILTERS, filter).ok_or_else(|| invalid("filter mode"))?,
    ))
}

/// A limit is the bits of a `float`, in the low half of its property's value.
fn level_choice(list: &Properties) -> Result<LevelChoice> {
    let filter = list.get(CL_SAMPLER_MIP_FILTER_MODE).unwrap_or(CL_FILTER_NEAREST.into());
    let filter = decode(&FILTERS, filter).ok_or_else(|| invalid("mip filter mode"))?;
    let [lower, upper] = [(CL_SAMPLER_LOD_MIN, 0.0), (CL_SAMPLER_LOD_MAX, f32::MAX)]
        .map(|(name, default)| list.get(name).map_or(default, |it| f32::from_bits(it as u32)));
    let is_range = lower <= upper;
    ensure!(is_range, InvalidValue, "{lower} to {upper} is no range for the level of detail");
    Ok(LevelChoice::new(filter, [lower, upper]))
}

#[unsafe(no_mangle)]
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

#[unsafe(no_mangle)]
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
        let of_levels = [CL_SAMPLER_MIP_FILTER_MODE, CL_SAMPLER_LOD_MIN, CL_SAMPLER_LOD_MAX];
        let known = [&DEFAULTS.map(|it| it.0), names_of(Capability::MipmapImage, &of_levels)];
        let list = Properties::read(properties, &known.concat(), Status::InvalidValue)?;
        let codes = DEFAULTS.map(|(name, default)| list.get(name).unwrap_or(default.into()));
        let sampler = Sampler { levels: level_choice(&list)?, ..sampler(codes)? };
        Ok(with_properties(SamplerObject::new(context, sampler)?, list.into_list()))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainSampler(sampler: Handle<SamplerObject>) -> cl_int {
    status(|| sampler.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseSampler(sampler: Handle<SamplerObject>) -> cl_int {
    status(|| sampler.release())
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetSamplerInfo(
    handle: Handle<SamplerObject>,
    name: cl_sampler_info,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (object, query) = (handle.get()?, Query::new(capacity, value, size));
        let Sampler { normalized, addressing, filter, .. } = object.sampler;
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
