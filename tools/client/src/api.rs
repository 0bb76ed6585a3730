//! The entry points of an OpenCL library, and the conventions that they share.

use std::ffi::{c_char, c_void};
use std::path::Path;
use std::ptr::null_mut;

use libloading::Library;
use opencl_sys::{CL_SUCCESS, cl_image_desc, cl_image_format};
use refcl_system::NAMES;

/// Any OpenCL object.
pub type Handle = *mut c_void;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the system's OpenCL loader is missing ({0}); {advice}", advice = NAMES.loader_advice)]
    NoLoader(String),
    #[error("{0}")]
    Library(String),
    #[error("{function} failed with error {code}")]
    Call { function: &'static str, code: i32 },
    #[error("the program did not build:\n{log}")]
    Build { log: String },
    #[error("{0}")]
    Misuse(&'static str),
}

macro_rules! entry_points {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        /// An open OpenCL library. It is never closed, as drivers leave threads running.
        #[allow(non_snake_case)]
        pub struct Api {
            library: Library,
            $(pub(crate) $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
        }

        impl Api {
            fn bind(library: Library) -> Result<Self, libloading::Error> {
                // SAFETY: these are the specification's signatures, and `library` stays open.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name))?,)* library }) }
            }
        }
    };
}

/// An optional callback or event list, which this crate always leaves null.
type Unused = *mut c_void;
type Sizes = *const usize;
type Text = *const c_char;

entry_points! {
    clGetPlatformIDs(u32, *mut Handle, *mut u32) -> i32;
    clGetPlatformInfo(Handle, u32, usize, *mut c_void, *mut usize) -> i32;
    clGetDeviceIDs(Handle, u64, u32, *mut Handle, *mut u32) -> i32;
    clGetDeviceInfo(Handle, u32, usize, *mut c_void, *mut usize) -> i32;
    clCreateContext(Unused, u32, *const Handle, Unused, Unused, *mut i32) -> Handle;
    clReleaseContext(Handle) -> i32;
    clCreateCommandQueue(Handle, Handle, u64, *mut i32) -> Handle;
    clReleaseCommandQueue(Handle) -> i32;
    clFinish(Handle) -> i32;
    clCreateBuffer(Handle, u64, usize, *const u8, *mut i32) -> Handle;
    clCreateSubBuffer(Handle, u64, u32, Sizes, *mut i32) -> Handle;
    clCreateImage(
        Handle, u64, *const cl_image_format, *const cl_image_desc, *const u8, *mut i32
    ) -> Handle;
    clReleaseMemObject(Handle) -> i32;
    clCreateSampler(Handle, u32, u32, u32, *mut i32) -> Handle;
    clReleaseSampler(Handle) -> i32;
    clEnqueueReadBuffer(Handle, Handle, u32, usize, usize, *mut u8, u32, Unused, Unused) -> i32;
    clEnqueueReadImage(
        Handle, Handle, u32, Sizes, Sizes, usize, usize, *mut u8, u32, Unused, Unused
    ) -> i32;
    clCreateProgramWithSource(Handle, u32, *const *const u8, Sizes, *mut i32) -> Handle;
    clCreateProgramWithIL(Handle, *const u8, usize, *mut i32) -> Handle;
    clCreateProgramWithBinary(Handle, u32, *const Handle, Sizes, *const *const u8, Unused, *mut i32) -> Handle;
    clSetProgramSpecializationConstant(Handle, u32, usize, *const u8) -> i32;
    clBuildProgram(Handle, u32, Unused, Text, Unused, Unused) -> i32;
    clCompileProgram(
        Handle, u32, Unused, Text, u32, *const Handle, *const Text, Unused, Unused
    ) -> i32;
    clLinkProgram(Handle, u32, Unused, Text, u32, *const Handle, Unused, Unused, *mut i32) -> Handle;
    clGetProgramBuildInfo(Handle, Handle, u32, usize, *mut c_void, *mut usize) -> i32;
    clReleaseProgram(Handle) -> i32;
    clCreateKernel(Handle, Text, *mut i32) -> Handle;
    clSetKernelArg(Handle, u32, usize, *const c_void) -> i32;
    clGetKernelWorkGroupInfo(Handle, Handle, u32, usize, *mut c_void, *mut usize) -> i32;
    clReleaseKernel(Handle) -> i32;
    clEnqueueNDRangeKernel(Handle, Handle, u32, Sizes, Sizes, Sizes, u32, Unused, *mut Handle) -> i32;
    clWaitForEvents(u32, *const Handle) -> i32;
    clReleaseEvent(Handle) -> i32;
}

impl Api {
    /// Opens the system's loader.
    pub fn loader() -> Result<&'static Self> {
        Self::open(Path::new(NAMES.loader)).map_err(|error| Error::NoLoader(error.to_string()))
    }

    /// Opens a library that exports the whole API, as a loader does.
    pub fn open(path: &Path) -> Result<&'static Self> {
        // SAFETY: running the initialisers of an OpenCL library is what every host program does.
        let api = unsafe { Library::new(path) }.and_then(Self::bind).map_err(|error| {
            let cause = std::error::Error::source(&error);
            Error::Library(cause.map_or_else(|| error.to_string(), ToString::to_string))
        })?;
        Ok(Box::leak(Box::new(api)))
    }

    /// For looking up the entry points that this crate does not wrap.
    pub fn library(&self) -> &Library {
        &self.library
    }
}

pub(crate) fn check(function: &'static str, code: i32) -> Result<()> {
    if code == CL_SUCCESS { Ok(()) } else { Err(Error::Call { function, code }) }
}

/// Runs a query twice, for the size and then for the answer.
pub(crate) fn query_bytes(
    function: &'static str,
    query: impl Fn(usize, *mut c_void, *mut usize) -> i32,
) -> Result<Vec<u8>> {
    let mut size = 0;
    check(function, query(0, null_mut(), &raw mut size))?;
    let mut bytes = vec![0u8; size];
    check(function, query(size, bytes.as_mut_ptr().cast(), null_mut()))?;
    Ok(bytes)
}

pub(crate) fn query_text(
    function: &'static str,
    query: impl Fn(usize, *mut c_void, *mut usize) -> i32,
) -> Result<String> {
    let bytes = query_bytes(function, query)?;
    Ok(String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned())
}

/// One reference to an object, released on drop.
#[derive(Debug)]
pub(crate) struct Owned {
    pub handle: Handle,
    release: unsafe extern "C" fn(Handle) -> i32,
}

impl Owned {
    /// `create` gets the place for its error code.
    pub fn create(
        function: &'static str,
        release: unsafe extern "C" fn(Handle) -> i32,
        create: impl FnOnce(*mut i32) -> Handle,
    ) -> Result<Self> {
        let mut code = CL_SUCCESS;
        let object = Self { handle: create(&raw mut code), release };
        check(function, code).map(|()| object)
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: this is the one reference that creating the object gave.
            unsafe { (self.release)(self.handle) };
        }
    }
}
