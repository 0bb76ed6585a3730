//! Benchmarks of refcl.
