//! What a kernel takes, and what Python gives it.

use pyo3::prelude::*;
use refcl::internal::packed_layout;
use refcl::{Buffer, Image, ImageFormat, Sampler};
use refcl_ir::{KernelParameter, ParameterKind};
use refcl_launch::{Element, Named, check_array, type_string};

use crate::findings::value_error;
use crate::memory::Array;
use crate::raise;

#[derive(Clone)]
#[pyclass(frozen, module = "refcl._native")]
pub struct Parameter {
    declared: KernelParameter,
    /// Its value, or what it points to.
    element: Element,
}

impl Parameter {
    pub fn new(declared: &KernelParameter, element: Element) -> Self {
        Self { declared: declared.clone(), element }
    }
}

#[pymethods]
impl Parameter {
    #[getter]
    fn name(&self) -> &str {
        &self.declared.name
    }

    #[getter]
    fn type_name(&self) -> &str {
        &self.declared.type_name
    }

    #[getter]
    fn kind(&self) -> &'static str {
        match self.declared.kind {
            _ if self.declared.pipe.is_some() => "pipe",
            _ if self.declared.is_queue => "queue",
            ParameterKind::Numbers { .. } => "numbers",
            ParameterKind::Aggregate { .. } => "struct",
            ParameterKind::Pointer(space) if space.name() == "local" => "local",
            ParameterKind::Pointer(_) => "buffer",
            ParameterKind::Image { .. } => "image",
            ParameterKind::Sampler => "sampler",
        }
    }

    /// The bytes of one element.
    #[getter]
    fn size(&self) -> usize {
        self.element.size()
    }

    /// How many numbers an element has.
    #[getter]
    fn width(&self) -> usize {
        self.element.width()
    }

    /// NumPy's name for the type of all those numbers, if they have one type.
    #[getter]
    fn component(&self) -> Option<String> {
        self.element.component().map(type_string)
    }

    /// `header` describes an array as a `.npy` file would.
    fn check_array(&self, header: &str) -> PyResult<()> {
        check_array(header, &self.element).map_err(value_error)
    }
}

#[pyclass(frozen, module = "refcl._native")]
pub struct Argument(Given);

enum Given {
    Plain(refcl::Argument),
    Buffer(Array),
    /// The image has the layout, but no pixels until the launch.
    Image(Array, Image),
}

#[pymethods]
impl Argument {
    #[staticmethod]
    fn value(bytes: &[u8]) -> Self {
        Self(Given::Plain(refcl::Argument::bytes(bytes)))
    }

    #[staticmethod]
    fn local(bytes: usize) -> Self {
        Self(Given::Plain(refcl::Argument::local(bytes)))
    }

    #[staticmethod]
    fn null() -> Self {
        Self(Given::Plain(refcl::Argument::null()))
    }

    #[staticmethod]
    fn default_queue() -> Self {
        Self(Given::Plain(refcl::Argument::default_queue()))
    }

    #[staticmethod]
    fn sampler(normalized: bool, addressing: &str, filter: &str) -> PyResult<Self> {
        let sampler = Sampler::new(normalized, named(addressing)?, named(filter)?);
        Ok(Self(Given::Plain(sampler.into())))
    }

    #[staticmethod]
    fn buffer(bytes: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self(Given::Buffer(Array::borrow(bytes)?)))
    }

    /// `shape` has the image's coordinates from the last to the first, and then any channels.
    #[staticmethod]
    fn image(
        parameter: &Parameter,
        bytes: &Bound<PyAny>,
        shape: Vec<usize>,
        header: &str,
        channels: &str,
        channel_type: &str,
    ) -> PyResult<Self> {
        let ParameterKind::Image { kind, .. } = parameter.declared.kind else {
            return Err(value_error("it takes no image"));
        };
        let (array, axes) = (Array::borrow(bytes)?, kind.coordinates());
        let sizes = shape.get(..axes).ok_or(value_error(format!("it needs {axes} axes")))?;
        let extent = std::array::from_fn(|axis| sizes.iter().rev().nth(axis).copied().unwrap_or(1));
        let format = ImageFormat { order: named(channels)?, channel_type: named(channel_type)? };
        let layout = packed_layout(kind, format, extent).map_err(value_error)?;
        check_array(header, &Element::of_pixel(&layout)).map_err(value_error)?;
        let (needed, given) = (layout.bytes(), array.len());
        if needed != given {
            let image = format!("{sizes:?} pixels of '{channels}'");
            return Err(value_error(format!("{image} take {needed} bytes, but it has {given}")));
        }
        Ok(Self(Given::Image(array, Image { pixels: Buffer::zeroed(0).map_err(raise)?, layout })))
    }
}

fn named<T: Named>(word: &str) -> PyResult<T> {
    T::from_word(word).map_err(value_error)
}

impl Argument {
    pub fn array(&self) -> Option<&Array> {
        match &self.0 {
            Given::Plain(_) => None,
            Given::Buffer(array) | Given::Image(array, _) => Some(array),
        }
    }

    /// `memory` gives the buffer that stands for an array.
    pub fn for_kernel(&self, memory: impl FnOnce(&Array) -> Buffer) -> refcl::Argument {
        match &self.0 {
            Given::Plain(argument) => argument.clone(),
            Given::Buffer(array) => (&memory(array)).into(),
            Given::Image(array, image) => {
                (&Image { pixels: memory(array), layout: image.layout }).into()
            }
        }
    }
}
