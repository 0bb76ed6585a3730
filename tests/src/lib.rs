//! End-to-end tests of refcl through the system's OpenCL loader.
