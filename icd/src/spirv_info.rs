//! The device queries about SPIR-V.

use std::ffi::CStr;

use opencl_sys::*;
use refcl::{Capability, Profile, Result};
use refcl_spirv::{Environment, MINOR_VERSIONS};

use crate::query::{NameVersion, Query};

const CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS: cl_device_info = 0x12B9;
const CL_DEVICE_SPIRV_EXTENSIONS: cl_device_info = 0x12BA;
const CL_DEVICE_SPIRV_CAPABILITIES: cl_device_info = 0x12BB;

/// None if the query is not one of these, or the device lacks its extension.
pub fn answer(query: Query, name: cl_device_info, profile: &Profile) -> Option<Result<()>> {
    let has = |capability| profile.capabilities.has(capability);
    let versions = MINOR_VERSIONS.filter(|_| has(Capability::IlProgram));
    let environment = || Environment::of(profile.capabilities);
    // The host gets pointers to strings that live as long as the library.
    let addresses = |names: Vec<&'static CStr>| {
        Vec::from_iter(names.into_iter().map(|name| name.as_ptr().expose_provenance()))
    };
    Some(match name {
        CL_DEVICE_IL_VERSION => query
            .answer(Vec::from_iter(versions.map(|minor| format!("SPIR-V_1.{minor}"))).join(" ")),
        CL_DEVICE_ILS_WITH_VERSION => {
            let named = |minor: u8| NameVersion("SPIR-V", make_version(1, minor.into(), 0));
            query.answer(Vec::from_iter(versions.map(named)))
        }
        _ if !has(Capability::SpirvQueries) => return None,
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => {
            query.answer(addresses(environment().instruction_sets))
        }
        CL_DEVICE_SPIRV_EXTENSIONS => query.answer(addresses(environment().extensions)),
        CL_DEVICE_SPIRV_CAPABILITIES => query.answer(environment().capabilities),
        _ => return None,
    })
}
