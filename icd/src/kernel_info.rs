//! Queries about kernels, their parameters, their work-groups and their sub-groups.

use opencl_sys::*;
use refcl::{Kernel, Permission, Profile, Result, ensure};
use refcl_driver::{
    AddressSpace, Capability, DeviceObject, KernelObject, KernelParameter, ParameterKind,
};

use crate::entry::status;
use crate::handle::Handle;
use crate::pointer::{In, Out};
use crate::query::{AnswerOut, Capacity, Query};

#[unsafe(no_mangle)]
pub extern "C" fn clGetKernelInfo(
    handle: Handle<KernelObject>,
    name: cl_kernel_info,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (object, query) = (handle.get()?, Query::new(capacity, value, size));
        let info = object.kernel.info();
        match name {
            CL_KERNEL_FUNCTION_NAME => query.answer(object.kernel.entry_name()),
            CL_KERNEL_NUM_ARGS => query.answer(info.parameters.len() as cl_uint),
            CL_KERNEL_REFERENCE_COUNT => query.answer(handle.references()),
            CL_KERNEL_CONTEXT => query.answer(&object.program.context),
            CL_KERNEL_PROGRAM => query.answer(&object.program),
            CL_KERNEL_ATTRIBUTES => query.answer(&info.attributes),
            _ => query.unknown(name),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetKernelArgInfo(
    kernel: Handle<KernelObject>,
    index: cl_uint,
    name: cl_kernel_arg_info,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (kernel, query) = (kernel.get()?, Query::new(capacity, value, size));
        let parameter = kernel.argument_info(index as usize)?;
        match name {
            CL_KERNEL_ARG_ADDRESS_QUALIFIER => query.answer(address_qualifier(parameter.kind)),
            CL_KERNEL_ARG_ACCESS_QUALIFIER => query.answer(access_qualifier(parameter)),
            CL_KERNEL_ARG_TYPE_QUALIFIER => query.answer(type_qualifiers(parameter)),
            CL_KERNEL_ARG_TYPE_NAME => query.answer(&parameter.type_name),
            CL_KERNEL_ARG_NAME => query.answer(&parameter.name),
            _ => query.unknown(name),
        }
    })
}

fn address_qualifier(kind: ParameterKind) -> cl_kernel_arg_address_qualifier {
    match kind {
        ParameterKind::Pointer(AddressSpace::Local) => CL_KERNEL_ARG_ADDRESS_LOCAL,
        ParameterKind::Pointer(AddressSpace::Constant) => CL_KERNEL_ARG_ADDRESS_CONSTANT,
        ParameterKind::Pointer(_) | ParameterKind::Image { .. } => CL_KERNEL_ARG_ADDRESS_GLOBAL,
        _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
    }
}

fn access_qualifier(parameter: &KernelParameter) -> cl_kernel_arg_access_qualifier {
    let ((ParameterKind::Image { permission, .. }, _) | (_, Some(permission))) =
        (parameter.kind, parameter.pipe)
    else {
        return CL_KERNEL_ARG_ACCESS_NONE;
    };
    match permission {
        Permission::ReadOnly => CL_KERNEL_ARG_ACCESS_READ_ONLY,
        Permission::WriteOnly => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
        Permission::ReadWrite => CL_KERNEL_ARG_ACCESS_READ_WRITE,
    }
}

/// Only those of a pointer and of what it points to count. The result is a `cl_bitfield`, although
/// `opencl_sys` declares a narrower type.
fn type_qualifiers(parameter: &KernelParameter) -> cl_bitfield {
    let ParameterKind::Pointer(space) = parameter.kind else {
        return CL_KERNEL_ARG_TYPE_NONE.into();
    };
    let qualifiers = [
        (parameter.is_const || space == AddressSpace::Constant, CL_KERNEL_ARG_TYPE_CONST),
        (parameter.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
        (parameter.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
        (parameter.pipe.is_some(), CL_KERNEL_ARG_TYPE_PIPE),
    ];
    qualifiers.into_iter().filter_map(|(has, bit)| has.then_some(cl_bitfield::from(bit))).sum()
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetKernelWorkGroupInfo(
    kernel: Handle<KernelObject>,
    device: Handle<DeviceObject>,
    name: cl_kernel_work_group_info,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (object, device) = (kernel.get()?, device.optional()?);
        let (kernel, query) = (object.on(device.as_deref())?, Query::new(capacity, value, size));
        let profile = object.program.context.profile();
        let required = kernel.info().required_group_size.map(|sizes| sizes.map(|it| it as usize));
        match name {
            CL_KERNEL_WORK_GROUP_SIZE => {
                let most = required.map_or(usize::MAX, |sizes| work_items(&sizes));
                query.answer(most.min(profile.max_work_group_size))
            }
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => query.answer(required.unwrap_or_default()),
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
                query.answer(kernel.sub_group_size() as usize)
            }
            CL_KERNEL_LOCAL_MEM_SIZE => query.answer(object.local_bytes(device.as_deref())?),
            CL_KERNEL_PRIVATE_MEM_SIZE => query.answer(kernel.prepared()?.private_bytes()),
            CL_KERNEL_SPILL_MEM_SIZE_INTEL if may_require_size(profile) => {
                query.answer::<cl_ulong>(0)
            }
            _ => query.unknown(name),
        }
    })
}

fn may_require_size(profile: &Profile) -> bool {
    profile.capabilities.has(Capability::RequiredSubgroupSize)
}

fn work_items(sizes: &[usize]) -> usize {
    sizes.iter().copied().fold(1, usize::saturating_mul)
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetKernelSubGroupInfo(
    kernel: Handle<KernelObject>,
    device: Handle<DeviceObject>,
    name: cl_kernel_sub_group_info,
    input_bytes: usize,
    input: In<usize>,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (object, query) = (kernel.get()?, Query::new(capacity, value, size));
        let kernel = object.on(device.optional()?.as_deref())?;
        let required_width = kernel.info().required_sub_group_size.map(|it| it as usize);
        let profile = object.program.context.profile();
        let has_sub_groups = profile.capabilities.has(Capability::FeatureSubgroups);
        ensure!(has_sub_groups, InvalidOperation, "the device has no sub-groups");
        let width = kernel.sub_group_size() as usize;
        // SAFETY: `input_bytes` is the size of the input.
        let input =
            |most| unsafe { input.list(size_count(input_bytes, most)? as cl_uint, "input_value") };
        match name {
            CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => {
                let fitting = work_items(&input(3)?).min(width);
                query.answer(required_width.unwrap_or(fitting))
            }
            CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => {
                query.answer(work_items(&input(3)?).div_ceil(width))
            }
            CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
                let dimensions = query.room().map_or(Ok(3), |room| size_count(room, 3))?;
                let local = group_with_sub_groups(input(1)?[0], kernel);
                let local = local.filter(|local| local[dimensions..].iter().all(|&it| it == 1));
                query.answer(&local.unwrap_or_default()[..dimensions])
            }
            CL_KERNEL_MAX_NUM_SUB_GROUPS => {
                query.answer(profile.max_work_group_size.div_ceil(width))
            }
            CL_KERNEL_COMPILE_NUM_SUB_GROUPS => query.answer::<usize>(0),
            CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL if may_require_size(profile) => {
                query.answer(required_width.unwrap_or(0))
            }
            _ => query.unknown(name),
        }
    })
}

/// How many `size_t` values make up `bytes`.
fn size_count(bytes: usize, most: usize) -> Result<usize> {
    let count = bytes / size_of::<usize>();
    let is_valid = bytes.is_multiple_of(size_of::<usize>()) && (1..=most).contains(&count);
    ensure!(is_valid, InvalidValue, "{bytes} bytes are not from 1 to {most} size_t values");
    Ok(count)
}

/// A work-group size that gives `count` whole sub-groups.
fn group_with_sub_groups(count: usize, kernel: &Kernel) -> Option<[usize; 3]> {
    let (required, profile) = (kernel.info().required_group_size, kernel.device().profile());
    let items = count.checked_mul(kernel.sub_group_size() as usize)?;
    let local = required.map_or([items, 1, 1], |sizes| sizes.map(|it| it as usize));
    let most = profile.max_work_group_size.min(profile.max_work_item_sizes[0]);
    (work_items(&local) == items && (1..=most).contains(&items)).then_some(local)
}
