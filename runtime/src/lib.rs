//! An OpenCL device made purely of software.
