//! The `REFCL_*` variables, which Python's keywords stand for, and those of the loader.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use refcl::Settings;
use refcl::internal::{Environment, Form, VARIABLES};

/// Values that win over those of the environment.
pub type Variables = HashMap<String, String>;

pub fn settings(given: &Variables) -> PyResult<Settings> {
    let environment = Environment::read();
    let inherited = |name: &str| Some(environment.get(name)?.to_string_lossy().into_owned());
    let settings = Settings::from_variables(|name| given.get(name).cloned().or(inherited(name)));
    settings.map_err(|cause| PyValueError::new_err(cause.to_string()))
}

#[pyfunction]
pub fn check_variables(given: Variables) -> PyResult<()> {
    settings(&given).map(drop)
}

/// Each name, and whether its value is a path: "always", "with a dot" or "never".
#[pyfunction]
pub fn variables() -> HashMap<&'static str, &'static str> {
    let is_path = |form: &Form| match form {
        Form::Input(_) | Form::Output(..) => "always",
        Form::NameOrInput(..) => "with a dot",
        _ => "never",
    };
    VARIABLES.into_iter().flat_map(|it| it.1).map(|it| (it.name, is_path(&it.form))).collect()
}

/// Its value in the environment, or in the run that this process is part of.
#[pyfunction]
pub fn variable(name: &str) -> Option<OsString> {
    Environment::read().get(name)
}

/// For the processes whose loader is sent to `folder`, and that lack a variable.
#[pyfunction]
pub fn leave_variables(folder: PathBuf, variables: BTreeMap<String, String>) -> PyResult<()> {
    Ok(Environment::leave(&folder, variables)?)
}

/// What makes a loader see the drivers of `folder` alone. A variable with no value must be removed.
#[pyfunction]
pub fn loader_variables(folder: PathBuf) -> HashMap<OsString, Option<OsString>> {
    let mut program = Command::new("");
    refcl_client::point_loader_at(&folder, &mut program);
    program.get_envs().map(|(name, value)| (name.into(), value.map(Into::into))).collect()
}
