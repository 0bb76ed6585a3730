//! The way out of every entry point: a result becomes an error code, and a panic stops here.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use opencl_sys::{CL_SUCCESS, cl_int};
use refcl::{Error, Result};
use refcl_driver::Object;

use crate::handle::Handle;
use crate::mistakes;
use crate::pointer::Out;

/// Runs the body of an entry point that returns an error code.
pub fn status(body: impl FnOnce() -> Result<()>) -> cl_int {
    code_of(&guarded(body))
}

/// Runs the body of an entry point that returns a value, or else null and an error code.
pub fn value<T: Default>(error_code: Out<cl_int>, body: impl FnOnce() -> Result<T>) -> T {
    let result = guarded(body);
    error_code.write(code_of(&result));
    result.unwrap_or_default()
}

/// Runs the body of an entry point that returns a new object.
pub fn create<T: Object>(
    error_code: Out<cl_int>,
    body: impl FnOnce() -> Result<Arc<T>>,
) -> Handle<T> {
    value(error_code, || body().map(|object| Handle::retained(&object)))
}

pub fn code_of<T>(result: &Result<T>) -> cl_int {
    result.as_ref().map_or_else(|error| error.status.code(), |_| CL_SUCCESS)
}

fn guarded<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    let path = std::any::type_name_of_val(&body);
    let reported = || body().inspect_err(|error| mistakes::call_failed(path, error));
    catch_unwind(AssertUnwindSafe(reported)).unwrap_or_else(|_| Err(Error::internal()))
}
