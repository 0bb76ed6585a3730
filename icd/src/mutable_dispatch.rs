//! `cl_khr_command_buffer_mutable_dispatch`: changing the launches in a command buffer.

use opencl_sys::*;
use refcl::{Result, Status, ensure};
use refcl_driver::{CommandBuffer, Dispatch, RecordedLaunch, Updatable, Update};

use crate::entry::status;
use crate::exec_info::set_exec_info;
use crate::handle::{Handle, properties_of};
use crate::kernel::set_argument;
use crate::pointer::{HostPointer, In, Out};
use crate::query::{AnswerOut, Capacity, Query};
use crate::svm::set_svm_argument;

/// A `cl_mutable_dispatch_arg_khr` or a `cl_mutable_dispatch_exec_info_khr`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Setting<Pointer> {
    /// The index of an argument, or the name of some execution information.
    key: cl_uint,
    bytes: usize,
    value: Pointer,
}

/// A `cl_mutable_dispatch_config_khr`. Only C can make one, so its counts are those of its lists.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Config {
    launch: Handle<RecordedLaunch>,
    argument_count: cl_uint,
    svm_argument_count: cl_uint,
    exec_info_count: cl_uint,
    /// Zero stands for those that the launch has.
    dimensions: cl_uint,
    arguments: In<Setting<In<u8>>>,
    svm_arguments: In<Setting<HostPointer>>,
    exec_infos: In<Setting<In<u8>>>,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
}

impl Config {
    fn changed_fields(&self) -> Updatable {
        let changes = [
            (Updatable::GLOBAL_OFFSET, !self.offset.is_null()),
            (Updatable::GLOBAL_SIZE, !self.global.is_null()),
            (Updatable::LOCAL_SIZE, !self.local.is_null()),
            (Updatable::ARGUMENTS, self.argument_count != 0 || self.svm_argument_count != 0),
            (Updatable::EXEC_INFO, self.exec_info_count != 0),
        ];
        changes.into_iter().filter_map(|(field, is_changed)| is_changed.then_some(field)).collect()
    }

    fn apply(&self, update: &mut Update) -> Result<()> {
        let Dispatch { kernel, sizes } =
            update.draft(&self.launch.get()?, self.changed_fields())?;
        let dimensions = sizes.global.len();
        ensure!(
            [0, dimensions].contains(&(self.dimensions as usize)),
            InvalidOperation,
            "work_dim must stay {dimensions}"
        );
        // SAFETY: each has a size for each dimension.
        let read = |list: In<usize>| unsafe { list.optional_list(dimensions) };
        sizes.offset = read(self.offset).or(sizes.offset.take());
        sizes.local = read(self.local).or(sizes.local.take());
        if let Some(global) = read(self.global) {
            sizes.global = global;
        }
        // SAFETY: each count is that of its list, and each `bytes` is the size of its value.
        unsafe {
            for it in self.arguments.list_or_null(self.argument_count, "arg_list")? {
                set_argument(kernel, it.key as usize, it.bytes, it.value)?;
            }
            for it in self.svm_arguments.list_or_null(self.svm_argument_count, "arg_svm_list")? {
                set_svm_argument(kernel, it.key, it.value)?;
            }
            for it in self.exec_infos.list_or_null(self.exec_info_count, "exec_info_list")? {
                set_exec_info(kernel, it.key, it.bytes, it.value)?;
            }
        }
        Ok(())
    }
}

/// Reads the assertions of a buffer or a launch, of which there is only one kind.
pub fn asserts_no_growth(bits: Option<u64>) -> Result<bool> {
    let (bits, known) =
        (bits.unwrap_or(0), CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR);
    ensure!(bits & !known == 0, InvalidValue, "{bits:#x} has bits that are no assertions");
    Ok(bits != 0)
}

pub extern "C" fn clUpdateMutableCommandsKHR(
    buffer: Handle<CommandBuffer>,
    count: cl_uint,
    types: In<cl_command_buffer_update_type_khr>,
    configs: In<In<Config>>,
) -> cl_int {
    status(|| {
        let buffer = buffer.get()?;
        let mut update = buffer.update()?;
        // SAFETY: the count is that of both lists.
        let (types, configs) = unsafe {
            (types.list_or_null(count, "config_types")?, configs.list_or_null(count, "configs")?)
        };
        for (kind, config) in types.into_iter().zip(configs) {
            let is_known = kind == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR;
            ensure!(is_known, InvalidValue, "{kind:#x} is not a type of update");
            config.read("an element of configs")?.apply(&mut update)?;
        }
        update.commit()
    })
}

pub extern "C" fn clGetMutableCommandInfoKHR(
    launch: Handle<RecordedLaunch>,
    name: cl_mutable_command_info_khr,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (launch, query) = (launch.get()?, Query::new(capacity, value, size));
        let buffer = launch.buffer.upgrade().ok_or_else(|| {
            Status::InvalidMutableCommandKhr.because("the command's buffer has been released")
        })?;
        let sizes = launch.sizes();
        let zeros = vec![0; sizes.global.len()];
        match name {
            CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => query.answer(&buffer.queue),
            CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => query.answer(&buffer),
            CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => query.answer(CL_COMMAND_NDRANGE_KERNEL),
            CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => query.answer(properties_of(&launch)),
            CL_MUTABLE_DISPATCH_KERNEL_KHR => query.answer(&launch.kernel),
            CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => query.answer(sizes.global.len() as cl_uint),
            CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => {
                query.answer(sizes.offset.unwrap_or(zeros))
            }
            CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => query.answer(sizes.global),
            CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => query.answer(sizes.local.unwrap_or(zeros)),
            _ => query.unknown(name),
        }
    })
}
