//! The OpenCL entry points of refcl, as an installable client driver.
