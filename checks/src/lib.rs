//! Finds faults in running kernels and reports them.
