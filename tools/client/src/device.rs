//! Finding devices, and a context with one in-order queue.

use std::ptr::null_mut;

use opencl_sys::{
    CL_DEVICE_NAME, CL_DEVICE_TYPE_ALL, CL_DRIVER_VERSION, CL_PLATFORM_NAME, cl_device_info,
    cl_platform_info,
};

use crate::api::{Owned, check, query_bytes, query_text};
use crate::{Api, Handle, Result};

#[derive(Clone, Copy)]
pub struct Device {
    pub(crate) api: &'static Api,
    platform: Handle,
    pub(crate) handle: Handle,
}

// SAFETY: platforms and root devices never change, and their queries are thread-safe.
unsafe impl Send for Device {}
// SAFETY: as for `Send`.
unsafe impl Sync for Device {}

/// The handles that a query lists. The API reports an empty list as an error.
fn list(query: impl Fn(u32, *mut Handle, *mut u32) -> i32) -> Vec<Handle> {
    let mut count = 0;
    query(0, null_mut(), &raw mut count);
    let mut handles = vec![null_mut(); count as usize];
    if count > 0 && check("", query(count, handles.as_mut_ptr(), null_mut())).is_err() {
        handles.clear();
    }
    handles
}

impl Api {
    /// Every device of every platform.
    pub fn devices(&'static self) -> Vec<Device> {
        // SAFETY: `list` passes room for `room` handles.
        let platforms = list(|room, to, count| unsafe { (self.clGetPlatformIDs)(room, to, count) });
        let devices_of = |platform| {
            // SAFETY: as above, and the loader gave the platform.
            let handles = list(|room, to, count| unsafe {
                (self.clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, room, to, count)
            });
            handles.into_iter().map(move |handle| Device { api: self, platform, handle })
        };
        platforms.into_iter().flat_map(devices_of).collect()
    }
}

impl Device {
    pub fn api(&self) -> &'static Api {
        self.api
    }

    pub fn handle(&self) -> Handle {
        self.handle
    }

    pub fn platform_name(&self) -> Result<String> {
        self.platform_text(CL_PLATFORM_NAME)
    }

    pub fn platform_text(&self, query: cl_platform_info) -> Result<String> {
        // SAFETY: `query_text` passes room for `room` bytes.
        query_text("clGetPlatformInfo", |room, to, size| unsafe {
            (self.api.clGetPlatformInfo)(self.platform, query, room, to, size)
        })
    }

    pub fn name(&self) -> Result<String> {
        self.text(CL_DEVICE_NAME)
    }

    pub fn driver_version(&self) -> Result<String> {
        self.text(CL_DRIVER_VERSION)
    }

    /// The answer to a query that gives a string.
    pub fn text(&self, query: cl_device_info) -> Result<String> {
        // SAFETY: `query_text` passes room for `room` bytes.
        query_text("clGetDeviceInfo", |room, to, size| unsafe {
            (self.api.clGetDeviceInfo)(self.handle, query, room, to, size)
        })
    }

    /// The answer to any query.
    pub fn bytes(&self, query: cl_device_info) -> Result<Vec<u8>> {
        // SAFETY: `query_bytes` passes room for `room` bytes.
        query_bytes("clGetDeviceInfo", |room, to, size| unsafe {
            (self.api.clGetDeviceInfo)(self.handle, query, room, to, size)
        })
    }

    /// The answer to a query that gives one unsigned number.
    pub fn number(&self, query: cl_device_info) -> Result<u64> {
        let mut bytes = [0; 8];
        let to = bytes.as_mut_ptr().cast();
        // SAFETY: there is room for as many bytes as the call is told.
        let code = unsafe { (self.api.clGetDeviceInfo)(self.handle, query, 8, to, null_mut()) };
        check("clGetDeviceInfo", code).map(|()| u64::from_le_bytes(bytes))
    }

    pub fn context(self) -> Result<Context> {
        let (api, none) = (self.api, null_mut());
        // SAFETY: the list holds one valid device.
        let context = Owned::create("clCreateContext", api.clReleaseContext, |code| unsafe {
            (api.clCreateContext)(none, 1, &raw const self.handle, none, none, code)
        })?;
        let release = api.clReleaseCommandQueue;
        // SAFETY: the context is alive and holds the device.
        let queue = Owned::create("clCreateCommandQueue", release, |code| unsafe {
            (api.clCreateCommandQueue)(context.handle, self.handle, 0, code)
        })?;
        Ok(Context { device: self, queue, context })
    }
}

pub struct Context {
    pub(crate) device: Device,
    pub(crate) queue: Owned,
    pub(crate) context: Owned,
}

impl Context {
    pub fn device(&self) -> Device {
        self.device
    }

    pub fn handle(&self) -> Handle {
        self.context.handle
    }

    pub fn queue_handle(&self) -> Handle {
        self.queue.handle
    }
}
