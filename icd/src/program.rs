//! Making, building, compiling and linking programs. Each step is done when its function returns.

use std::sync::Arc;

use opencl_sys::*;
use refcl::{Result, Status, ensure};
use refcl_driver::{Context, DeviceObject, Header, ProgramObject};

use crate::entry::{code_of, create, status};
use crate::handle::Handle;
use crate::pointer::{HostPointer, In, Out, Text, check_callback, objects};

type Devices = In<Handle<DeviceObject>>;
type Programs = In<Handle<ProgramObject>>;
type Notify = Option<extern "C" fn(Handle<ProgramObject>, HostPointer)>;

#[unsafe(no_mangle)]
pub extern "C" fn clCreateProgramWithSource(
    context: Handle<Context>,
    count: cl_uint,
    strings: In<In<u8>>,
    lengths: In<usize>,
    error_code: Out<cl_int>,
) -> Handle<ProgramObject> {
    create(error_code, || {
        let (context, mut source) = (context.get()?, Vec::new());
        // SAFETY: the count is this list's.
        for (index, string) in unsafe { strings.list(count, "strings") }?.iter().enumerate() {
            // SAFETY: each string has a length, or else ends with a NUL.
            let part = unsafe {
                match lengths.at(index) {
                    None | Some(0) => string.c_string("a string")?,
                    Some(length) => string.bytes(length, "a string")?,
                }
            };
            source
                .try_reserve(part.len())
                .map_err(|cause| Status::OutOfHostMemory.because(cause))?;
            source.extend_from_slice(part);
            // Programs often count a string's terminator in its length.
            while source.pop_if(|byte| *byte == 0).is_some() {}
        }
        Ok(ProgramObject::with_source(context, source))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateProgramWithIL(
    context: Handle<Context>,
    module: In<u8>,
    length: usize,
    error_code: Out<cl_int>,
) -> Handle<ProgramObject> {
    create(error_code, || {
        // SAFETY: that is the module's length.
        ProgramObject::with_spirv(context.get()?, unsafe { module.bytes(length, "il") }?)
    })
}

pub use clCreateProgramWithIL as clCreateProgramWithILKHR;

#[unsafe(no_mangle)]
pub extern "C" fn clSetProgramSpecializationConstant(
    program: Handle<ProgramObject>,
    number: cl_uint,
    size: usize,
    value: In<u8>,
) -> cl_int {
    // SAFETY: that is the value's size.
    let read = || Ok(unsafe { value.bytes(size, "spec_value") }?.to_vec());
    status(|| program.get()?.specialise(number, size, read))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateProgramWithBinary(
    context: Handle<Context>,
    device_count: cl_uint,
    devices: Devices,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    statuses: Out<cl_int>,
    error_code: Out<cl_int>,
) -> Handle<ProgramObject> {
    create(error_code, || {
        let context = context.get()?;
        // SAFETY: the count is this list's.
        let devices = objects(unsafe { devices.list(device_count, "device_list") }?)?;
        let program = ProgramObject::for_binaries(context, devices)?;
        // SAFETY: there is a length for each device.
        let lengths = unsafe { lengths.list(device_count, "lengths") }?;
        let load = |(index, binary): (usize, In<u8>)| {
            ensure!(lengths[index] != 0, InvalidValue, "a binary is empty");
            // SAFETY: that is the length of this binary.
            program.load_binary(index, unsafe { binary.bytes(lengths[index], "a binary") }?)
        };
        // SAFETY: there is a binary for each device.
        let binaries = unsafe { binaries.list(device_count, "binaries") }?;
        let results: Vec<_> = binaries.into_iter().enumerate().map(load).collect();
        // SAFETY: there is room for a status for each device.
        unsafe { statuses.write_at(0, &results.iter().map(code_of).collect::<Vec<_>>()) };
        results.into_iter().collect::<Result<()>>()?;
        Ok(program)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainProgram(program: Handle<ProgramObject>) -> cl_int {
    status(|| program.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseProgram(program: Handle<ProgramObject>) -> cl_int {
    status(|| program.release())
}

/// The arguments that all three steps have.
struct Request {
    devices: Vec<Arc<DeviceObject>>,
    options: String,
    notify: Notify,
    user_data: HostPointer,
}

impl Request {
    /// # Safety
    /// `device_count` must be the length of `devices`.
    unsafe fn read(
        device_count: cl_uint,
        devices: Devices,
        options: Text,
        notify: Notify,
        user_data: HostPointer,
    ) -> Result<Self> {
        // SAFETY: as the caller promises.
        let devices = objects(unsafe { devices.list_or_null(device_count, "device_list") }?)?;
        check_callback(&notify, user_data)?;
        let options = options.read("options").unwrap_or_default();
        Ok(Self { devices, options, notify, user_data })
    }

    /// Calls back if the step got under way, however it ended.
    fn conclude(&self, program: Handle<ProgramObject>, result: Result<()>) -> Result<()> {
        use Status::{BuildProgramFailure, CompileProgramFailure, LinkProgramFailure};
        let failures = [BuildProgramFailure, CompileProgramFailure, LinkProgramFailure];
        let began = result.as_ref().err().is_none_or(|error| failures.contains(&error.status));
        if began && let Some(notify) = self.notify {
            notify(program, self.user_data);
        }
        result
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn clBuildProgram(
    handle: Handle<ProgramObject>,
    device_count: cl_uint,
    devices: Devices,
    options: Text,
    notify: Notify,
    user_data: HostPointer,
) -> cl_int {
    status(|| {
        let program = handle.get()?;
        // SAFETY: the count is that of the devices.
        let request = unsafe { Request::read(device_count, devices, options, notify, user_data) }?;
        request.conclude(handle, program.build(&request.devices, &request.options))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCompileProgram(
    handle: Handle<ProgramObject>,
    device_count: cl_uint,
    devices: Devices,
    options: Text,
    header_count: cl_uint,
    headers: Programs,
    header_names: In<Text>,
    notify: Notify,
    user_data: HostPointer,
) -> cl_int {
    status(|| {
        let program = handle.get()?;
        // SAFETY: the count is that of the devices.
        let request = unsafe { Request::read(device_count, devices, options, notify, user_data) }?;
        // SAFETY: there is a name for each header.
        let names = unsafe { header_names.list_or_null(header_count, "header_include_names") }?;
        // SAFETY: the count is this list's.
        let headers = (unsafe { headers.list_or_null(header_count, "input_headers") }?
            .into_iter()
            .zip(names))
        .map(|(header, name)| {
            Ok(Header { name: name.read("a header's name")?, program: header.get()? })
        })
        .collect::<Result<Vec<_>>>()?;
        request.conclude(handle, program.compile(&request.devices, &request.options, &headers))
    })
}

/// A link that fails still gives a program, for its log.
#[unsafe(no_mangle)]
pub extern "C" fn clLinkProgram(
    context: Handle<Context>,
    device_count: cl_uint,
    devices: Devices,
    options: Text,
    input_count: cl_uint,
    inputs: Programs,
    notify: Notify,
    user_data: HostPointer,
    error_code: Out<cl_int>,
) -> Handle<ProgramObject> {
    let mut handle = Handle::default();
    error_code.write(status(|| {
        let context = context.get()?;
        // SAFETY: the count is that of the devices.
        let request = unsafe { Request::read(device_count, devices, options, notify, user_data) }?;
        // SAFETY: the count is this list's.
        let inputs = objects(unsafe { inputs.list(input_count, "input_programs") }?)?;
        let (program, result) =
            ProgramObject::link(context, request.devices.clone(), &request.options, &inputs)?;
        handle = Handle::retained(&program);
        request.conclude(handle, result)
    }));
    handle
}
