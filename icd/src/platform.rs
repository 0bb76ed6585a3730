//! The one platform, which is made from the `REFCL_*` variables when it is first asked for.

use std::io::Write;
use std::sync::{Arc, LazyLock};

use opencl_sys::*;
use refcl::internal::oclgrind_variable_advice;
use refcl::{Profile, Result, Settings, Status, ensure};
use refcl_driver::{Capability, Platform, Version};

use crate::device_info::extensions;
use crate::entry::status;
use crate::handle::Handle;
use crate::mistakes;
use crate::pointer::Out;
use crate::query::{AnswerOut, Capacity, Query, joined};

pub const NAME: &str = "refcl";
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// With a bad setting there is no platform, which is harder to overlook than a default.
pub fn platform() -> Result<&'static Arc<Platform>> {
    static PLATFORM: LazyLock<Result<Arc<Platform>>> = LazyLock::new(|| {
        let settings = Settings::from_environment().inspect_err(|error| {
            complain(error);
            error.tell_command();
        });
        // Under the command, that has said so already.
        if settings.as_ref().is_ok_and(|it| it.journal.is_none()) {
            let _ = std::io::stderr().write_all(oclgrind_variable_advice().as_bytes());
        }
        settings
            .map(|settings| Platform::new(refcl_terminal::device(settings)))
            .inspect(mistakes::watch)
            .map_err(|error| Status::PlatformNotFound.because(error))
    });
    PLATFORM.as_ref().map_err(Clone::clone)
}

/// A null handle stands for our platform.
pub fn platform_or_default(handle: Handle<Platform>) -> Result<Arc<Platform>> {
    handle.optional()?.map_or_else(|| platform().cloned(), Ok)
}

/// For the entry points that came after OpenCL 1.2.
pub fn check_is_after_1_2() -> Result<()> {
    let is_later = platform()?.device.profile().version > Version::V1_2;
    ensure!(is_later, InvalidOperation, "the device has OpenCL 1.2, which lacks this function");
    Ok(())
}

pub fn has_extension(extension: Capability) -> bool {
    platform().is_ok_and(|platform| platform.device.profile().capabilities.has(extension))
}

/// The names of properties that an extension adds, or none if the device lacks it.
pub fn names_of(extension: Capability, names: &[cl_uint]) -> &[cl_uint] {
    if has_extension(extension) { names } else { &[] }
}

/// For the entry points and the options of an extension.
pub fn check_has_extension(extension: Capability) -> Result<()> {
    ensure!(has_extension(extension), InvalidOperation, "the device lacks {}", extension.name());
    Ok(())
}

pub fn complain(message: &dyn std::fmt::Display) {
    // There is nobody to tell if the host program has closed its standard error.
    let _ = writeln!(std::io::stderr(), "{NAME}: error: {message}");
}

pub fn numeric_version(version: Version) -> cl_version {
    make_version(version as cl_version / 100, version as cl_version / 10 % 10, 0)
}

/// Such as `OpenCL 3.1 refcl 0.1.0`.
pub fn version_text(subject: &str, version: Version) -> String {
    let version = numeric_version(version);
    format!("{subject} {}.{} {NAME} {RELEASE}", version_major(version), version_minor(version))
}

pub fn profile_name(profile: &Profile) -> &'static str {
    if profile.embedded { "EMBEDDED_PROFILE" } else { "FULL_PROFILE" }
}

/// Answers `clGetPlatformIDs` or `clGetDeviceIDs`, each of which has one thing to list.
pub fn list_one<T>(
    capacity: cl_uint,
    list: Out<Handle<T>>,
    count: Out<cl_uint>,
    find: impl FnOnce() -> Result<Handle<T>>,
) -> Result<()> {
    ensure!(list.is_null() || capacity != 0, InvalidValue, "num_entries is zero");
    ensure!(!list.is_null() || !count.is_null(), InvalidValue, "there is no place for a result");
    let found = find();
    count.write(found.is_ok().into());
    found.map(|handle| list.write(handle))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetPlatformIDs(
    capacity: cl_uint,
    platforms: Out<Handle<Platform>>,
    count: Out<cl_uint>,
) -> cl_int {
    status(|| list_one(capacity, platforms, count, || platform().map(Handle::of)))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetPlatformInfo(
    platform: Handle<Platform>,
    name: cl_platform_info,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (platform, query) = (platform_or_default(platform)?, Query::new(capacity, value, size));
        let profile = platform.device.profile();
        match name {
            CL_PLATFORM_PROFILE => query.answer(profile_name(profile)),
            CL_PLATFORM_VERSION => query.answer(version_text("OpenCL", profile.version)),
            CL_PLATFORM_NUMERIC_VERSION => query.answer(numeric_version(profile.version)),
            CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => query.answer(NAME),
            CL_PLATFORM_EXTENSIONS => query.answer(joined(&extensions(profile))),
            CL_PLATFORM_EXTENSIONS_WITH_VERSION => query.answer(extensions(profile)),
            CL_PLATFORM_HOST_TIMER_RESOLUTION => query.answer::<cl_ulong>(1),
            CL_PLATFORM_ICD_SUFFIX_KHR => query.answer("REFCL"),
            CL_PLATFORM_SEMAPHORE_TYPES_KHR if has_extension(Capability::Semaphore) => {
                query.answer([CL_SEMAPHORE_TYPE_BINARY_KHR])
            }
            _ => query.unknown(name),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clUnloadCompiler() -> cl_int {
    CL_SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn clUnloadPlatformCompiler(platform: Handle<Platform>) -> cl_int {
    status(|| platform.get().map(drop))
}
