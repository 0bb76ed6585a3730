//! A device's limits, sizes and alignments.

use refcl::internal::{MAX_ALIGNMENT, MAX_COMPUTE_UNITS, MAX_SUB_GROUP_SIZE, MAX_WORK_GROUP_SIZE};
use refcl_client::sys::*;

use super::draft::{Allowed, Draft};
use crate::foreign::{Driver, Failure, little_endian};

const ALIGNMENT: Allowed = Allowed::PowerOfTwoUpTo(MAX_ALIGNMENT);
const GROUP_SIZE: Allowed = Allowed::UpTo(MAX_WORK_GROUP_SIZE);
const SIZE: Allowed = Allowed::ANY_SIZE;
const COUNT: Allowed = Allowed::ANY_COUNT;

/// A key, the queries of whose answers it is the least, and what it takes.
type Row = (&'static str, &'static [cl_device_info], Allowed);

const GENERAL: [Row; 13] = [
    ("compute_units", &[CL_DEVICE_MAX_COMPUTE_UNITS], Allowed::UpTo(MAX_COMPUTE_UNITS)),
    ("max_work_group_size", &[CL_DEVICE_MAX_WORK_GROUP_SIZE], GROUP_SIZE),
    ("global_memory_bytes", &[CL_DEVICE_GLOBAL_MEM_SIZE], SIZE),
    ("max_allocation_bytes", &[CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_GLOBAL_MEM_SIZE], SIZE),
    ("global_variable_bytes", &[CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE], SIZE),
    ("local_memory_bytes", &[CL_DEVICE_LOCAL_MEM_SIZE], SIZE),
    ("constant_buffer_bytes", &[CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE], SIZE),
    ("max_constant_arguments", &[CL_DEVICE_MAX_CONSTANT_ARGS], COUNT),
    ("parameter_bytes", &[CL_DEVICE_MAX_PARAMETER_SIZE], SIZE),
    ("printf_buffer_bytes", &[CL_DEVICE_PRINTF_BUFFER_SIZE], SIZE),
    ("max_pipe_arguments", &[CL_DEVICE_MAX_PIPE_ARGS], COUNT),
    ("pipe_packet_bytes", &[CL_DEVICE_PIPE_MAX_PACKET_SIZE], COUNT),
    ("cache_line_bytes", &[CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE], ALIGNMENT),
];

const SIDES_3D: [cl_device_info; 3] =
    [CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH];

const IMAGES: [Row; 9] = [
    ("side_2d", &[CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT], SIZE),
    ("side_3d", &SIDES_3D, SIZE),
    ("buffer_width", &[CL_DEVICE_IMAGE_MAX_BUFFER_SIZE], SIZE),
    ("layers", &[CL_DEVICE_IMAGE_MAX_ARRAY_SIZE], SIZE),
    ("read_arguments", &[CL_DEVICE_MAX_READ_IMAGE_ARGS], COUNT),
    ("write_arguments", &[CL_DEVICE_MAX_WRITE_IMAGE_ARGS], COUNT),
    ("samplers", &[CL_DEVICE_MAX_SAMPLERS], COUNT),
    ("pitch_alignment", &[CL_DEVICE_IMAGE_PITCH_ALIGNMENT], ALIGNMENT),
    ("base_alignment", &[CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT], ALIGNMENT),
];

pub fn write(driver: &mut Driver, draft: &mut Draft) -> Result<(), Failure> {
    match sub_group_size(driver, draft) {
        Ok(size) => {
            draft.limit("sub_group_size", size, Allowed::PowerOfTwoUpTo(MAX_SUB_GROUP_SIZE))
        }
        Err(failure) => draft.gap("the size of sub-groups", &failure),
    }
    work_item_sizes(driver, draft)?;
    write_rows(&GENERAL, driver, draft)?;
    let alignment_bits = driver.number(CL_DEVICE_MEM_BASE_ADDR_ALIGN)?.unwrap_or(0);
    draft.limit("base_alignment_bytes", alignment_bits.div_ceil(u8::BITS.into()), ALIGNMENT);
    Ok(())
}

pub fn write_for_images(driver: &mut Driver, draft: &mut Draft) -> Result<(), Failure> {
    draft.table("images");
    write_rows(&IMAGES, driver, draft)
}

fn write_rows(rows: &[Row], driver: &mut Driver, draft: &mut Draft) -> Result<(), Failure> {
    for &(key, queries, allowed) in rows {
        let answers = queries.iter().map(|&it| driver.number(it)).collect::<Result<Vec<_>, _>>()?;
        draft.limit(key, answers.into_iter().flatten().min().unwrap_or(0), allowed);
    }
    Ok(())
}

fn sub_group_size(driver: &mut Driver, draft: &mut Draft) -> Result<u64, Failure> {
    if let Some(size) = driver.identity.sub_group_size {
        return Ok(size.into());
    }
    if let Some([first, second]) = driver.probe_sub_groups()? {
        draft.comment(format_args!(
            "The size depends on the launch: two work-groups had sub-groups of {first} and {second}."
        ));
        return Ok(first);
    }
    let multiple = driver.preferred_multiple()?;
    draft.comment("The device has no sub-groups. It prefers work-groups in multiples of this.");
    Ok(multiple)
}

fn work_item_sizes(driver: &mut Driver, draft: &mut Draft) -> Result<(), Failure> {
    let Some(bytes) = driver.query(CL_DEVICE_MAX_WORK_ITEM_SIZES)? else { return Ok(()) };
    let mut answers = bytes.chunks(size_of::<usize>()).map(little_endian);
    let sizes: [u64; 3] = std::array::from_fn(|_| answers.next().unwrap_or(1));
    let nearest = sizes.map(|size| GROUP_SIZE.nearest(size));
    if nearest.map(|size| size as u64) != sizes {
        draft.comment_on_stand_in(format_args!("{sizes:?}"));
    }
    draft.key("max_work_item_sizes", nearest.to_vec());
    Ok(())
}
