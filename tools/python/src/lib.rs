//! `refcl._native`, which the Python package in `../refcl` wraps. `_native.pyi` there gives its types.
//!
//! What needs refcl's crates is here, and what needs NumPy or pytest is there. Findings and counts
//! cross as the JSON of refcl's own files, so a new field or kind needs no change here.

mod argument;
mod findings;
mod launch;
mod ledger;
mod memory;
mod program;
mod settings;

use pyo3::prelude::*;
use refcl::Status;

pyo3::import_exception!(refcl._errors, Error);
pyo3::import_exception!(refcl._errors, BuildError);

fn raise(refcl::Error { status, message, .. }: refcl::Error) -> PyErr {
    match status {
        Status::BuildProgramFailure | Status::InvalidBuildOptions => BuildError::new_err(message),
        _ => Error::new_err(message),
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::argument::{Argument, Parameter};
    #[pymodule_export]
    use crate::findings::{Baseline, kinds, merge};
    #[pymodule_export]
    use crate::ledger::{Ledger, tell_enclosing_run};
    #[pymodule_export]
    use crate::program::{Device, Kernel, Program};
    #[pymodule_export]
    use crate::settings::{
        check_variables, leave_variables, loader_variables, variable, variables,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
