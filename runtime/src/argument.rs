//! The values that a kernel is launched with, and which parameters they fit.

use bytemuck::Pod;
use refcl_builtins::types::AddressSpace;
use refcl_interp::Argument as Value;
use refcl_ir::{KernelParameter, ParameterKind};

use crate::{
    Buffer, ChannelOrder, Image, ImageKind, Permission, Profile, Result, Sampler, Version, bail,
    ensure,
};

/// Buffers, images and samplers become arguments through [`From`].
#[derive(Clone, Debug)]
pub struct Argument {
    #[doc(hidden)]
    pub value: Value,
    /// What kernels may do with the memory, if there is any.
    permission: Permission,
}

impl Argument {
    /// A scalar, a vector or a struct. A vector of three is as large as one of four.
    pub fn value<T: Pod>(value: T) -> Self {
        Self::bytes(bytemuck::bytes_of(&value))
    }

    /// As [`Self::value`], from the value's bytes.
    pub fn bytes(bytes: &[u8]) -> Self {
        Self::new(Value::Bytes(bytes.to_vec()))
    }

    /// Memory for a `local` pointer.
    pub fn local(bytes: usize) -> Self {
        Self::new(Value::Local { bytes })
    }

    /// A null `global` or `constant` pointer.
    pub fn null() -> Self {
        Self::new(Value::Address(0))
    }

    /// For a `queue_t`: the device queue that `get_default_queue` gives.
    pub fn default_queue() -> Self {
        Self::value(crate::enqueue::DeviceQueues::STANDARD)
    }

    #[doc(hidden)]
    pub fn new(value: Value) -> Self {
        Self { value, permission: Permission::ReadWrite }
    }

    #[doc(hidden)]
    pub fn check_fits(&self, parameter: &KernelParameter, device: &Profile) -> Result<()> {
        use AddressSpace::{Constant, Global, Local};
        let KernelParameter { name, type_name, .. } = parameter;
        match (&self.value, parameter.kind) {
            (
                Value::Bytes(bytes),
                ParameterKind::Numbers { .. } | ParameterKind::Aggregate { .. },
            ) => {
                check_size(parameter, bytes.len())?;
            }
            (Value::Local { bytes }, ParameterKind::Pointer(Local)) => {
                ensure!(
                    *bytes != 0 || device.version >= Version::V3_1,
                    InvalidArgSize,
                    "'{name}' needs some local memory, as the device is older than OpenCL 3.1"
                );
            }
            (Value::Image { layout, .. }, ParameterKind::Image { kind, depth, permission }) => {
                let fits =
                    layout.kind == kind && (!depth || layout.format.order == ChannelOrder::Depth);
                ensure!(fits, InvalidMemObject, "'{name}' needs an {type_name}");
                ensure!(
                    self.permission == permission || self.permission == Permission::ReadWrite,
                    InvalidArgValue,
                    "the image's flags forbid the access that '{name}' is declared with"
                );
                let may_be_raw = permission == Permission::ReadOnly && kind == ImageKind::D2;
                ensure!(
                    may_be_raw || !layout.format.is_raw(),
                    InvalidArgValue,
                    "'{name}' must be a read_only image2d_t to take a raw format"
                );
            }
            (Value::Address(_), _) if parameter.pipe.is_some() => {
                bail!(InvalidMemObject, "'{name}' needs a pipe")
            }
            (
                Value::Buffer { .. } | Value::Address(_),
                ParameterKind::Pointer(Global | Constant),
            )
            | (Value::Sampler(_), ParameterKind::Sampler) => {}
            (Value::Buffer { .. } | Value::Image { .. }, _) => {
                bail!(InvalidMemObject, "the memory object does not fit '{type_name} {name}'")
            }
            _ => bail!(InvalidArgValue, "the argument does not fit '{type_name} {name}'"),
        }
        Ok(())
    }
}

/// Checks the size of what the host passes for a parameter that is not a `local` pointer.
pub fn check_size(parameter: &KernelParameter, given: usize) -> Result<()> {
    let KernelParameter { name, type_name, kind, .. } = parameter;
    let size = match *kind {
        ParameterKind::Numbers { element, count } => {
            element.bytes() * usize::from(count).next_power_of_two()
        }
        ParameterKind::Aggregate { size, .. } => size as usize,
        _ => size_of::<usize>(),
    };
    ensure!(given == size, InvalidArgSize, "'{type_name} {name}' has {size} bytes, not {given}");
    Ok(())
}

impl From<&Buffer> for Argument {
    fn from(&Buffer { ref view, permission }: &Buffer) -> Self {
        Self { value: Value::Buffer { view: view.clone(), offset: 0, permission }, permission }
    }
}

impl From<&Image> for Argument {
    fn from(image: &Image) -> Self {
        let value = Value::Image { view: image.pixels.view.clone(), layout: image.layout };
        Self { value, permission: image.pixels.permission }
    }
}

impl From<Sampler> for Argument {
    fn from(sampler: Sampler) -> Self {
        Self::new(Value::Sampler(sampler))
    }
}
