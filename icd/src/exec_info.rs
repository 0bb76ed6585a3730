//! `clSetKernelExecInfo`, which says what memory a kernel may reach besides its arguments.

use opencl_sys::*;
use refcl::{Result, bail, ensure};
use refcl_driver::{AddressList, Capability, Home, KernelObject};

use crate::entry::status;
use crate::handle::Handle;
use crate::platform::check_has_extension;
use crate::pointer::In;
use crate::svm::check_has_svm;

#[unsafe(no_mangle)]
pub extern "C" fn clSetKernelExecInfo(
    kernel: Handle<KernelObject>,
    name: cl_kernel_exec_info,
    bytes: usize,
    value: In<u8>,
) -> cl_int {
    // SAFETY: `bytes` is the size of the value.
    status(|| unsafe { set_exec_info(&*kernel.get()?, name, bytes, value) })
}

/// # Safety
/// Unless `value` is null, it must have `bytes` bytes.
pub unsafe fn set_exec_info(
    kernel: &KernelObject,
    name: cl_kernel_exec_info,
    bytes: usize,
    value: In<u8>,
) -> Result<()> {
    check_has_svm(&kernel.program.context)?;
    let flag = || {
        ensure!(bytes == size_of::<cl_bool>(), InvalidValue, "param_value must be a cl_bool");
        // SAFETY: it has the size of one.
        Ok(unsafe { value.cast::<cl_bool>() }.read("param_value")? != CL_FALSE)
    };
    let declare_list = |list| -> Result<()> {
        let is_list = bytes.is_multiple_of(size_of::<u64>()) && (bytes == 0 || !value.is_null());
        ensure!(is_list, InvalidValue, "param_value must be a list of pointers");
        // SAFETY: `bytes` is the size of the list.
        let addresses = unsafe { value.cast().optional_list(bytes / size_of::<u64>()) };
        kernel.declare_list(list, addresses.unwrap_or_default());
        Ok(())
    };
    let declare_all = |home| {
        check_has_extension(Capability::UnifiedSharedMemory)?;
        flag().map(|is_reached| kernel.declare_all(home, is_reached))
    };
    match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => declare_list(AddressList::Virtual),
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            ensure!(!flag()?, InvalidOperation, "the device has no system SVM");
            Ok(())
        }
        CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
            check_has_extension(Capability::UnifiedSharedMemory)?;
            declare_list(AddressList::Unified)
        }
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL => declare_all(Home::Host),
        CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL => declare_all(Home::Device),
        CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => declare_all(Home::Both),
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
            check_has_extension(Capability::BufferDeviceAddress)?;
            declare_list(AddressList::Buffers)
        }
        _ => bail!(InvalidValue, "{name:#x} is no kind of execution information"),
    }
}
