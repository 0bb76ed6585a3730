//! The one list of entry points, which makes the loader's dispatch table and the look-up by name,
//! and the functions by which a loader finds the rest.

use std::mem::offset_of;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{cl_int, cl_uint};
use refcl_driver::{Capability, Platform};

use crate::buffer::*;
use crate::buffer_commands::*;
use crate::command_buffer::*;
use crate::context::*;
use crate::device::*;
use crate::device_info::*;
use crate::entry::status;
use crate::event::*;
use crate::exec_info::*;
use crate::handle::{Handle, set_loader_data};
use crate::image::*;
use crate::image_commands::*;
use crate::image_requirements::*;
use crate::kernel::*;
use crate::kernel_commands::*;
use crate::kernel_info::*;
use crate::mutable_dispatch::*;
use crate::pipe::*;
use crate::platform::*;
use crate::pointer::{HostPointer, Out, Text};
use crate::program::*;
use crate::program_info::*;
use crate::program_variables::*;
use crate::queue::*;
use crate::recording::*;
use crate::sampler::*;
use crate::semaphore::*;
use crate::svm::*;
use crate::unsupported::*;
use crate::usm::*;

/// The address of an entry point, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct EntryPoint(*const ());

// SAFETY: it points to code, which no thread changes.
unsafe impl Sync for EntryPoint {}

/// `name = function` fills a slot with a function of another name.
macro_rules! dispatch_table {
    (@function $name:ident) => { $name };
    (@function $name:ident $function:ident) => { $function };
    ($($name:ident $(= $function:ident)?,)*) => {
        const NAMES: &[&str] = &[$(stringify!($name)),*];
        const FUNCTIONS: &[&str] = &[$(stringify!($($function)?)),*];
        const ENTRY_POINTS: DispatchTable =
            [$(EntryPoint(dispatch_table!(@function $name $($function)?) as *const ())),*];
    };
}

pub type DispatchTable = [EntryPoint; NAMES.len()];

/// What every handle points to. A loader never calls the two functions that take no handle through
/// it, so version 2 of `cl_khr_icd` has a tag in their slots. That tells a newer loader to make a
/// table of its own, while an older one goes on using this.
pub static DISPATCH_TABLE: DispatchTable = {
    let tag = EntryPoint(std::ptr::without_provenance(usize::from_be_bytes(*b"OPENCL31")));
    let mut table = ENTRY_POINTS;
    table[offset_of!(cl_icd_dispatch, clGetPlatformIDs) / size_of::<EntryPoint>()] = tag;
    table[offset_of!(cl_icd_dispatch, clUnloadCompiler) / size_of::<EntryPoint>()] = tag;
    table
};

// In the order of `cl_icd_dispatch`.
dispatch_table! {
    clGetPlatformIDs,
    clGetPlatformInfo,
    clGetDeviceIDs,
    clGetDeviceInfo,
    clCreateContext,
    clCreateContextFromType,
    clRetainContext,
    clReleaseContext,
    clGetContextInfo,
    clCreateCommandQueue,
    clRetainCommandQueue,
    clReleaseCommandQueue,
    clGetCommandQueueInfo,
    clSetCommandQueueProperty,
    clCreateBuffer,
    clCreateImage2D,
    clCreateImage3D,
    clRetainMemObject,
    clReleaseMemObject,
    clGetSupportedImageFormats,
    clGetMemObjectInfo,
    clGetImageInfo,
    clCreateSampler,
    clRetainSampler,
    clReleaseSampler,
    clGetSamplerInfo,
    clCreateProgramWithSource,
    clCreateProgramWithBinary,
    clRetainProgram,
    clReleaseProgram,
    clBuildProgram,
    clUnloadCompiler,
    clGetProgramInfo,
    clGetProgramBuildInfo,
    clCreateKernel,
    clCreateKernelsInProgram,
    clRetainKernel,
    clReleaseKernel,
    clSetKernelArg,
    clGetKernelInfo,
    clGetKernelWorkGroupInfo,
    clWaitForEvents,
    clGetEventInfo,
    clRetainEvent,
    clReleaseEvent,
    clGetEventProfilingInfo,
    clFlush,
    clFinish,
    clEnqueueReadBuffer,
    clEnqueueWriteBuffer,
    clEnqueueCopyBuffer,
    clEnqueueReadImage,
    clEnqueueWriteImage,
    clEnqueueCopyImage,
    clEnqueueCopyImageToBuffer,
    clEnqueueCopyBufferToImage,
    clEnqueueMapBuffer,
    clEnqueueMapImage,
    clEnqueueUnmapMemObject,
    clEnqueueNDRangeKernel,
    clEnqueueTask,
    clEnqueueNativeKernel,
    clEnqueueMarker,
    clEnqueueWaitForEvents,
    clEnqueueBarrier,
    clGetExtensionFunctionAddress,
    clCreateFromGLBuffer = refuse_after_three,
    clCreateFromGLTexture2D = refuse_after_five,
    clCreateFromGLTexture3D = refuse_after_five,
    clCreateFromGLRenderbuffer = refuse_after_three,
    clGetGLObjectInfo = refuse,
    clGetGLTextureInfo = refuse,
    clEnqueueAcquireGLObjects = refuse,
    clEnqueueReleaseGLObjects = refuse,
    clGetGLContextInfoKHR = refuse,
    clGetDeviceIDsFromD3D10KHR = refuse,
    clCreateFromD3D10BufferKHR = refuse_after_three,
    clCreateFromD3D10Texture2DKHR = refuse_after_four,
    clCreateFromD3D10Texture3DKHR = refuse_after_four,
    clEnqueueAcquireD3D10ObjectsKHR = refuse,
    clEnqueueReleaseD3D10ObjectsKHR = refuse,
    clSetEventCallback,
    clCreateSubBuffer,
    clSetMemObjectDestructorCallback,
    clCreateUserEvent,
    clSetUserEventStatus,
    clEnqueueReadBufferRect,
    clEnqueueWriteBufferRect,
    clEnqueueCopyBufferRect,
    clCreateSubDevicesEXT = refuse,
    clRetainDeviceEXT = refuse,
    clReleaseDeviceEXT = refuse,
    clCreateEventFromGLsyncKHR = refuse_after_two,
    clCreateSubDevices,
    clRetainDevice,
    clReleaseDevice,
    clCreateImage,
    clCreateProgramWithBuiltInKernels,
    clCompileProgram,
    clLinkProgram,
    clUnloadPlatformCompiler,
    clGetKernelArgInfo,
    clEnqueueFillBuffer,
    clEnqueueFillImage,
    clEnqueueMigrateMemObjects,
    clEnqueueMarkerWithWaitList,
    clEnqueueBarrierWithWaitList,
    clGetExtensionFunctionAddressForPlatform,
    clCreateFromGLTexture = refuse_after_five,
    clGetDeviceIDsFromD3D11KHR = refuse,
    clCreateFromD3D11BufferKHR = refuse_after_three,
    clCreateFromD3D11Texture2DKHR = refuse_after_four,
    clCreateFromD3D11Texture3DKHR = refuse_after_four,
    clCreateFromDX9MediaSurfaceKHR = refuse_after_five,
    clEnqueueAcquireD3D11ObjectsKHR = refuse,
    clEnqueueReleaseD3D11ObjectsKHR = refuse,
    clGetDeviceIDsFromDX9MediaAdapterKHR = refuse,
    clEnqueueAcquireDX9MediaSurfacesKHR = refuse,
    clEnqueueReleaseDX9MediaSurfacesKHR = refuse,
    clCreateFromEGLImageKHR = refuse_after_five,
    clEnqueueAcquireEGLObjectsKHR = refuse,
    clEnqueueReleaseEGLObjectsKHR = refuse,
    clCreateEventFromEGLSyncKHR = refuse_after_three,
    clCreateCommandQueueWithProperties,
    clCreatePipe,
    clGetPipeInfo,
    clSVMAlloc,
    clSVMFree,
    clEnqueueSVMFree,
    clEnqueueSVMMemcpy,
    clEnqueueSVMMemFill,
    clEnqueueSVMMap,
    clEnqueueSVMUnmap,
    clCreateSamplerWithProperties,
    clSetKernelArgSVMPointer,
    clSetKernelExecInfo,
    clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo,
    clCloneKernel,
    clCreateProgramWithIL,
    clEnqueueSVMMigrateMem,
    clGetDeviceAndHostTimer,
    clGetHostTimer,
    clGetKernelSubGroupInfo,
    clSetDefaultDeviceCommandQueue,
    clSetProgramReleaseCallback,
    clSetProgramSpecializationConstant,
    clCreateBufferWithProperties,
    clCreateImageWithProperties,
    clSetContextDestructorCallback,
    clGetKernelSuggestedLocalWorkSize,
}

/// The functions of extensions that are core functions by another name.
const ALIASES: &[(&str, &str)] = &[
    ("clIcdGetPlatformIDsKHR", "clGetPlatformIDs"),
    ("clGetKernelSuggestedLocalWorkSizeKHR", "clGetKernelSuggestedLocalWorkSize"),
];

/// Those of version 2 of `cl_khr_icd`, which the tag in the table promises whatever the profile.
const LOADER_FUNCTIONS: &[(&str, EntryPoint)] = &[
    (
        "clIcdGetFunctionAddressForPlatformKHR",
        EntryPoint(clIcdGetFunctionAddressForPlatformKHR as _),
    ),
    ("clIcdSetPlatformDispatchDataKHR", EntryPoint(clIcdSetPlatformDispatchDataKHR as _)),
];

macro_rules! extension_functions {
    ($($extension:ident: $($name:ident),*;)*) => {
        /// The functions of extensions that have no slot in the dispatch table.
        const EXTENSION_FUNCTIONS: &[(&str, Capability, EntryPoint)] =
            &[$($((stringify!($name), Capability::$extension, EntryPoint($name as *const ())),)*)*];
    };
}

extension_functions! {
    CreateCommandQueue: clCreateCommandQueueWithPropertiesKHR;
    IlProgram: clCreateProgramWithILKHR, clEnqueueReadGlobalVariableINTEL,
        clEnqueueWriteGlobalVariableINTEL;
    BufferDeviceAddress: clSetKernelArgDevicePointerEXT;
    UnifiedSharedMemory: clHostMemAllocINTEL, clDeviceMemAllocINTEL, clSharedMemAllocINTEL,
        clMemFreeINTEL, clMemBlockingFreeINTEL, clGetMemAllocInfoINTEL,
        clSetKernelArgMemPointerINTEL, clEnqueueMemFillINTEL, clEnqueueMemsetINTEL,
        clEnqueueMemcpyINTEL, clEnqueueMigrateMemINTEL, clEnqueueMemAdviseINTEL;
    CommandBuffer: clCreateCommandBufferKHR, clRetainCommandBufferKHR, clReleaseCommandBufferKHR,
        clFinalizeCommandBufferKHR, clEnqueueCommandBufferKHR, clGetCommandBufferInfoKHR,
        clCommandBarrierWithWaitListKHR, clCommandCopyBufferKHR, clCommandCopyBufferRectKHR,
        clCommandCopyBufferToImageKHR, clCommandCopyImageKHR, clCommandCopyImageToBufferKHR,
        clCommandFillBufferKHR, clCommandFillImageKHR, clCommandSVMMemcpyKHR,
        clCommandSVMMemFillKHR, clCommandNDRangeKernelKHR;
    MutableDispatch: clUpdateMutableCommandsKHR, clGetMutableCommandInfoKHR;
    Semaphore: clCreateSemaphoreWithPropertiesKHR, clRetainSemaphoreKHR, clReleaseSemaphoreKHR,
        clGetSemaphoreInfoKHR, clEnqueueWaitSemaphoresKHR, clEnqueueSignalSemaphoresKHR,
        clGetSemaphoreHandleForTypeKHR;
    ImageRequirements: clGetImageRequirementsInfoEXT;
}

/// Programs take a function's address as a sign that it works, so refusals are not found.
fn find(name: &str) -> Option<EntryPoint> {
    if let Some(&(_, extension, function)) = EXTENSION_FUNCTIONS.iter().find(|it| it.0 == name) {
        return check_has_extension(extension).is_ok().then_some(function);
    }
    if let Some(&(_, function)) = LOADER_FUNCTIONS.iter().find(|it| it.0 == name) {
        return Some(function);
    }
    let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, core)| core);
    let slot = NAMES.iter().position(|&known| known == name)?;
    (!FUNCTIONS[slot].starts_with("refuse")).then_some(ENTRY_POINTS[slot])
}

#[unsafe(no_mangle)]
extern "C" fn clGetExtensionFunctionAddress(name: Text) -> EntryPoint {
    let found = name.read("func_name").ok().and_then(|name| find(&name));
    found.unwrap_or(EntryPoint(std::ptr::null()))
}

#[unsafe(no_mangle)]
extern "C" fn clGetExtensionFunctionAddressForPlatform(
    platform: Handle<Platform>,
    name: Text,
) -> EntryPoint {
    clGetExtensionFunctionAddress(if platform.get().is_ok() { name } else { Text::NULL })
}

#[unsafe(no_mangle)]
extern "C" fn clIcdGetPlatformIDsKHR(
    capacity: cl_uint,
    platforms: Out<Handle<Platform>>,
    count: Out<cl_uint>,
) -> cl_int {
    clGetPlatformIDs(capacity, platforms, count)
}

#[unsafe(no_mangle)]
extern "C" fn clIcdGetFunctionAddressForPlatformKHR(
    platform: Handle<Platform>,
    name: Text,
) -> EntryPoint {
    clGetExtensionFunctionAddressForPlatform(platform, name)
}

#[unsafe(no_mangle)]
extern "C" fn clIcdSetPlatformDispatchDataKHR(
    platform: Handle<Platform>,
    data: HostPointer,
) -> cl_int {
    status(|| platform.get().map(|_| set_loader_data(data.address())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_are_where_the_loader_looks() {
        let offset =
            |name| NAMES.iter().position(|&it| it == name).unwrap() * size_of::<EntryPoint>();
        assert_eq!(offset("clCreateSubDevices"), offset_of!(cl_icd_dispatch, clCreateSubDevices));
        assert_eq!(offset("clCloneKernel"), offset_of!(cl_icd_dispatch, clCloneKernel));
        assert_eq!(size_of::<DispatchTable>(), size_of::<cl_icd_dispatch>());
    }

    #[test]
    fn only_working_functions_are_found_by_name() {
        assert!(ALIASES.iter().all(|(alias, _)| find(alias).is_some()));
        assert!(find("clGetKernelSubGroupInfoKHR").is_some());
        assert!(find("clCreateFromGLBuffer").is_none());
    }
}
