//! Building programs and launching their kernels.

use std::ffi::CString;
use std::ptr::{null, null_mut};

use opencl_sys::{
    CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE,
    CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, CL_PROGRAM_BUILD_LOG,
};

use crate::api::{Owned, check, query_text};
use crate::{Buffer, Context, Error, Handle, Image, Result, Sampler};

#[derive(Debug)]
pub struct Program(Owned);

#[derive(Debug)]
pub struct Kernel(Owned);

impl Program {
    pub fn handle(&self) -> Handle {
        self.0.handle
    }
}

impl Kernel {
    pub fn handle(&self) -> Handle {
        self.0.handle
    }
}

/// What `#include "name"` finds.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
}

#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    Bytes(&'a [u8]),
    Buffer(&'a Buffer),
    Null,
    Local { bytes: usize },
    Image(&'a Image),
    Sampler(&'a Sampler),
}

/// `local` and `offset` are empty, or as long as `global`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Range<'a> {
    pub global: &'a [usize],
    pub local: &'a [usize],
    pub offset: &'a [usize],
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::Misuse("a name or an option holds a NUL"))
}

/// The API wants null for an empty list.
fn first_or_null<T>(list: &[T]) -> *const T {
    if list.is_empty() { null() } else { list.as_ptr() }
}

impl Context {
    /// An unbuilt program.
    pub fn source(&self, text: &[u8]) -> Result<Program> {
        // A length of zero means that the text ends with a NUL.
        let text = if text.is_empty() { b"\n" } else { text };
        let (api, start, length) = (self.device.api, text.as_ptr(), text.len());
        // SAFETY: each list has one entry, and the driver copies the text.
        Owned::create("clCreateProgramWithSource", api.clReleaseProgram, |code| unsafe {
            let create = api.clCreateProgramWithSource;
            create(self.handle(), 1, &raw const start, &raw const length, code)
        })
        .map(Program)
    }

    /// An unbuilt program, with the bytes of each specialisation constant that is to be set.
    pub fn spirv(&self, module: &[u8], constants: &[(u32, &[u8])]) -> Result<Program> {
        let api = self.device.api;
        // SAFETY: the driver copies the module, whose length this is.
        let program =
            Program(Owned::create("clCreateProgramWithIL", api.clReleaseProgram, |code| unsafe {
                (api.clCreateProgramWithIL)(self.handle(), module.as_ptr(), module.len(), code)
            })?);
        for &(number, value) in constants {
            let set = api.clSetProgramSpecializationConstant;
            // SAFETY: the program is alive, and the driver copies the value, whose size this is.
            let code = unsafe { set(program.handle(), number, value.len(), value.as_ptr()) };
            check("clSetProgramSpecializationConstant", code)?;
        }
        Ok(program)
    }

    /// An unbuilt program, from what this driver gave as a program's binary.
    pub fn binary(&self, binary: &[u8]) -> Result<Program> {
        let (api, start, length) = (self.device.api, binary.as_ptr(), binary.len());
        // SAFETY: each list has one entry, and the driver copies the binary.
        Owned::create("clCreateProgramWithBinary", api.clReleaseProgram, |code| unsafe {
            let (create, devices) = (api.clCreateProgramWithBinary, &raw const self.device.handle);
            create(self.handle(), 1, devices, &raw const length, &raw const start, null_mut(), code)
        })
        .map(Program)
    }

    pub fn build(&self, source: &[u8], options: &str) -> Result<Program> {
        self.build_program(self.source(source)?, options)
    }

    pub fn build_program(&self, program: Program, options: &str) -> Result<Program> {
        let options = c_string(options)?;
        let (build, none) = (self.device.api.clBuildProgram, null_mut());
        // SAFETY: without a callback, the build ends before the options are dropped.
        let code = unsafe { build(program.handle(), 0, none, options.as_ptr(), none, none) };
        self.built("clBuildProgram", code, program)
    }

    /// Makes an object for [`Self::link`].
    pub fn compile(&self, source: &[u8], options: &str, headers: &[Header]) -> Result<Program> {
        self.compile_program(self.source(source)?, options, headers)
    }

    pub fn compile_program(
        &self,
        program: Program,
        options: &str,
        headers: &[Header],
    ) -> Result<Program> {
        let options = c_string(options)?;
        let owned = headers.iter().map(|it| Ok((c_string(it.name)?, self.source(it.text)?)));
        let owned = owned.collect::<Result<Vec<_>>>()?;
        let (names, texts): (Vec<_>, Vec<_>) =
            owned.iter().map(|(name, text)| (name.as_ptr(), text.handle())).unzip();
        let (compile, none) = (self.device.api.clCompileProgram, null_mut());
        let (count, names, texts) =
            (owned.len() as u32, first_or_null(&names), first_or_null(&texts));
        // SAFETY: both lists have `count` entries, which outlive the blocking call.
        let code = unsafe {
            compile(program.handle(), 0, none, options.as_ptr(), count, texts, names, none, none)
        };
        self.built("clCompileProgram", code, program)
    }

    pub fn link(&self, objects: &[Program]) -> Result<Program> {
        let (api, none) = (self.device.api, null_mut());
        let objects: Vec<_> = objects.iter().map(Program::handle).collect();
        let (count, objects) = (objects.len() as u32, first_or_null(&objects));
        // SAFETY: the list has `count` live programs.
        Owned::create("clLinkProgram", api.clReleaseProgram, |code| unsafe {
            let link = api.clLinkProgram;
            link(self.handle(), 0, none, c"".as_ptr(), count, objects, none, none, code)
        })
        .map(Program)
    }

    fn built(&self, function: &'static str, code: i32, program: Program) -> Result<Program> {
        if matches!(code, CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE) {
            return Err(Error::Build { log: self.build_log(&program)? });
        }
        check(function, code).map(|()| program)
    }

    pub fn build_log(&self, program: &Program) -> Result<String> {
        let query = self.device.api.clGetProgramBuildInfo;
        // SAFETY: `query_text` passes room for `room` bytes.
        query_text("clGetProgramBuildInfo", |room, to, size| unsafe {
            query(program.handle(), self.device.handle, CL_PROGRAM_BUILD_LOG, room, to, size)
        })
    }

    pub fn kernel(&self, program: &Program, name: &str) -> Result<Kernel> {
        let (api, name) = (self.device.api, c_string(name)?);
        // SAFETY: the program is alive, and the name ends with a NUL.
        Owned::create("clCreateKernel", api.clReleaseKernel, |code| unsafe {
            (api.clCreateKernel)(program.handle(), name.as_ptr(), code)
        })
        .map(Kernel)
    }

    /// What the size of the kernel's work-groups should be a multiple of.
    pub fn preferred_multiple(&self, kernel: &Kernel) -> Result<usize> {
        let (query, name) = (
            self.device.api.clGetKernelWorkGroupInfo,
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
        );
        let mut multiple = 0_usize;
        let (room, to) = (size_of_val(&multiple), (&raw mut multiple).cast());
        // SAFETY: the kernel is alive, and there is room for as many bytes as the call is told.
        let code =
            unsafe { query(kernel.handle(), self.device.handle, name, room, to, null_mut()) };
        check("clGetKernelWorkGroupInfo", code).map(|()| multiple)
    }

    /// Runs the kernel to its end.
    pub fn launch(&self, kernel: &Kernel, range: Range, arguments: &[Argument]) -> Result<()> {
        let dimensions = range.global.len();
        if [range.local, range.offset].iter().any(|it| !it.is_empty() && it.len() != dimensions) {
            return Err(Error::Misuse("the sizes of a launch differ in their dimensions"));
        }
        for (index, argument) in (0..).zip(arguments) {
            self.set_argument(kernel, index, argument)?;
        }
        let (api, queue) = (self.device.api, self.queue.handle);
        let [offset, global, local] = [range.offset, range.global, range.local].map(first_or_null);
        let enqueue = api.clEnqueueNDRangeKernel;
        let event = Owned::create("clEnqueueNDRangeKernel", api.clReleaseEvent, |code| {
            let (kernel, count, mut event) = (kernel.handle(), dimensions as u32, null_mut());
            let (none, to) = (null_mut(), &raw mut event);
            // SAFETY: each list is null or has `count` sizes, and `code` is a place to write.
            unsafe { *code = enqueue(queue, kernel, count, offset, global, local, 0, none, to) };
            event
        })?;
        // SAFETY: the list holds one live event.
        check("clWaitForEvents", unsafe { (api.clWaitForEvents)(1, &raw const event.handle) })?;
        // SAFETY: the queue is alive.
        check("clFinish", unsafe { (api.clFinish)(queue) })
    }

    fn set_argument(&self, kernel: &Kernel, index: u32, argument: &Argument) -> Result<()> {
        let object = |object: &Owned| (size_of::<Handle>(), (&raw const object.handle).cast());
        let (size, value) = match *argument {
            Argument::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            Argument::Buffer(buffer) => object(&buffer.object),
            Argument::Image(image) => object(&image.object),
            Argument::Sampler(sampler) => object(&sampler.0),
            Argument::Null => (size_of::<Handle>(), null()),
            Argument::Local { bytes } => (bytes, null()),
        };
        // SAFETY: `value` is null or points to `size` bytes, which the driver copies.
        let code = unsafe { (self.device.api.clSetKernelArg)(kernel.handle(), index, size, value) };
        check("clSetKernelArg", code)
    }
}
