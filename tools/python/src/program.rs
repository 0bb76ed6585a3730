//! Devices, programs and kernels.

use std::path::PathBuf;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use refcl::Range;
use refcl_launch::Element;

use crate::argument::{Argument, Parameter};
use crate::findings::{Records, to_records, value_error};
use crate::settings::{Variables, settings};
use crate::{launch, raise};

#[pyclass(frozen, module = "refcl._native")]
pub struct Device(refcl::Device);

#[pymethods]
impl Device {
    #[new]
    fn new(variables: Variables, returns_counts: bool, returns_page: bool) -> PyResult<Self> {
        let mut settings = settings(&variables)?;
        settings.explain.returns_counts = returns_counts;
        settings.explain.returns_page = returns_page;
        Ok(Self(refcl::Device::new(settings)))
    }

    /// As TOML.
    fn profile(&self) -> PyResult<String> {
        self.0.profile().to_toml().map_err(value_error)
    }

    fn build(
        &self,
        py: Python,
        source: &[u8],
        name: Option<String>,
        options: &str,
    ) -> PyResult<Program> {
        let name = name.unwrap_or_else(|| self.0.name_source(source));
        let program = py.detach(|| refcl::Program::build(&self.0, &name, source, options));
        program.map(Program).map_err(raise)
    }

    fn build_file(
        &self,
        py: Python,
        path: PathBuf,
        name: String,
        options: &str,
    ) -> PyResult<Program> {
        let source =
            py.detach(|| refcl_launch::Files::Disk.program(&path)).map_err(PyOSError::new_err)?;
        self.build(py, &source, Some(name), options)
    }
}

#[pyclass(frozen, module = "refcl._native")]
pub struct Program(refcl::Program);

#[pymethods]
impl Program {
    fn log(&self) -> &str {
        self.0.log()
    }

    fn kernel_names(&self) -> Vec<&str> {
        self.0.kernel_names()
    }

    fn kernel(&self, name: &str) -> PyResult<Kernel> {
        let kernel = self.0.kernel(name).map_err(raise)?;
        let source = &self.0.module().source;
        let parameters = kernel.info().parameters.iter();
        let parameters = parameters.map(|it| Parameter::new(it, Element::of(source, it.ty)));
        Ok(Kernel { parameters: parameters.collect(), kernel })
    }
}

#[pyclass(frozen, module = "refcl._native")]
pub struct Kernel {
    kernel: refcl::Kernel,
    #[pyo3(get)]
    parameters: Vec<Parameter>,
}

/// What was printed, the findings that the baseline lacks, whether it was checked, the counts and the page.
type Outcome = (String, Records, bool, Option<String>, Option<String>);

#[pymethods]
impl Kernel {
    fn name(&self) -> &str {
        self.kernel.name()
    }

    fn launch(
        &self,
        py: Python,
        arguments: Vec<Bound<Argument>>,
        global_size: Vec<usize>,
        local_size: Option<Vec<usize>>,
        global_offset: Option<Vec<usize>>,
    ) -> PyResult<Outcome> {
        let range = Range::of(&global_size, local_size.as_deref(), global_offset.as_deref());
        let arguments = Vec::from_iter(arguments.iter().map(Bound::get));
        let refcl::Outcome { printed, findings, is_checked, explanation, .. } =
            launch::run(py, &self.kernel, range, &arguments)?;
        let (_, new) = self.kernel.device().settings().baseline.sort_out(findings);
        let printed = String::from_utf8_lossy(&printed).into();
        Ok((printed, to_records(&new), is_checked, explanation.counts, explanation.page))
    }
}
