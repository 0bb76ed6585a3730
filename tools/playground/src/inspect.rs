//! Builds the source that a launch file names, and lists its kernels' parameters for the form.

use refcl::internal::Diagnostic;
use refcl::{Device, Kernel, Profile, Program, Settings};
use refcl_builtins::types::AddressSpace;
use refcl_ir::{KernelParameter, ParameterKind, SourceInfo};
use refcl_launch::{Description, Element};
use serde::{Deserialize, Serialize};

use crate::files::Contents;
use crate::settings;

#[derive(Deserialize)]
pub struct Request {
    files: Contents,
    launch: String,
}

#[derive(Default, Serialize)]
pub struct Inspection {
    diagnostics: Vec<Diagnostic>,
    /// None if the source does not build, or if the launch file that names it cannot be read.
    kernels: Option<Vec<Signature>>,
}

#[derive(Serialize)]
struct Signature {
    name: String,
    parameters: Vec<Parameter>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Parameter {
    name: String,
    type_name: String,
    kind: Kind,
    /// How many numbers make up the value, or one element of the memory.
    width: usize,
    is_float: bool,
    is_read_only: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Kind {
    Value,
    Buffer,
    Local,
    Image,
    Sampler,
}

impl Request {
    pub fn answer(self) -> Inspection {
        let Ok(description) = Description::read_from(&self.files.to_files(), self.launch.as_ref())
        else {
            return Inspection::default();
        };
        let profile = description.device.as_ref().and_then(|name| Profile::named(name).ok());
        let device = Device::new(Settings { profile: profile.unwrap_or_default(), ..settings() });
        match Program::from_units(&device, &description.units, description.folder()) {
            Ok(program) => {
                let signature = |kernel| Signature::of(&kernel, &program.module().source);
                let kernels = Some(program.kernels().map(signature).collect());
                Inspection { diagnostics: Diagnostic::all_in(program.log()), kernels }
            }
            Err(log) => Inspection { diagnostics: Diagnostic::all_in(&log.message), kernels: None },
        }
    }
}

impl Signature {
    fn of(kernel: &Kernel, source: &SourceInfo) -> Self {
        let parameters = kernel.info().parameters.iter().map(|it| Parameter::of(it, source));
        Self { name: kernel.name().into(), parameters: parameters.collect() }
    }
}

impl Parameter {
    fn of(parameter: &KernelParameter, source: &SourceInfo) -> Self {
        let element = Element::of(source, parameter.ty);
        Self {
            name: parameter.name.clone(),
            type_name: parameter.type_name.clone(),
            kind: match parameter.kind {
                ParameterKind::Numbers { .. } | ParameterKind::Aggregate { .. } => Kind::Value,
                ParameterKind::Pointer(AddressSpace::Local) => Kind::Local,
                ParameterKind::Pointer(_) => Kind::Buffer,
                ParameterKind::Image { .. } => Kind::Image,
                ParameterKind::Sampler => Kind::Sampler,
            },
            width: element.width(),
            is_float: element.component().is_some_and(|it| it.is_float()),
            is_read_only: parameter.is_const || parameter.kind.space() == AddressSpace::Constant,
        }
    }
}
