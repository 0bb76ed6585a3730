//! What a launch file says, in either of its syntaxes, before the kernel gives it types.

use std::fmt;
use std::path::{Path, PathBuf};

use refcl_builtins::image::{ImageFormat, Sampler};
use refcl_builtins::types::{Arithmetic, Permission};
use refcl_ir::TranslationUnit;

use crate::data::Data;
use crate::{Binding, Files, Launch, Print, Sizes, Storage, Tolerance, Value, read_sim, read_toml};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Mistake {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub cause: String,
}

impl fmt::Display for Mistake {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(formatter, "{}{line}: error: {}", self.path.display(), self.cause)
    }
}

/// A line, and what is wrong on it.
pub(crate) type Problem = (usize, String);

#[derive(Clone, Debug, Default)]
pub struct Description {
    pub units: Vec<TranslationUnit>,
    /// The values that the file asks for in place of `REFCL_DEVICE` and `REFCL_SEED`.
    pub device: Option<String>,
    pub seed: Option<u64>,
    /// Whether a capture wrote it, so that what it expects is what refcl once gave.
    pub is_capture: bool,
    pub(crate) path: PathBuf,
    pub(crate) kernel: Option<String>,
    pub(crate) kernel_line: usize,
    pub(crate) sizes: Sizes,
    pub(crate) sizes_line: usize,
    pub(crate) arguments: Vec<Entry>,
    /// Where to report an argument that is missing.
    pub(crate) arguments_line: usize,
    pub(crate) buffers: Vec<Entry>,
    pub(crate) variables: Vec<Entry>,
}

/// An argument, a shared buffer or a variable.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entry {
    pub line: usize,
    /// Without one, an argument goes by its position.
    pub name: Option<String>,
    pub ty: ElementType,
    pub length: Option<Length>,
    pub data: Option<Data>,
    /// The shared buffer that it is a part of, and its offset there in bytes.
    pub within: Option<(String, usize)>,
    pub permission: Option<Permission>,
    pub is_null: bool,
    /// Oclgrind's `noinit`.
    pub is_unwritten: bool,
    pub sampler: Option<Sampler>,
    pub image: Option<ImageEntry>,
    pub expected: Option<Data>,
    pub tolerance: Option<Tolerance>,
    pub print: Print,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ElementType {
    #[default]
    Declared,
    /// The scalar type that the declared one is made of.
    Component,
    Given(Arithmetic),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Length {
    Elements(usize),
    Bytes(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct ImageEntry {
    pub format: ImageFormat,
    pub extent: Vec<usize>,
    /// The bytes between rows, then between slices, where there are gaps.
    pub pitch: Vec<usize>,
    pub levels: u32,
}

impl Entry {
    /// The same entry, with the very bytes of `binding` in place of numbers that need a type.
    fn following(&self, binding: &Binding, storages: &[Storage]) -> Self {
        let data = |bytes: &[u8]| Data::Bytes(bytes.into());
        match &binding.value {
            Value::Bytes(bytes) => Self { data: Some(data(bytes)), ..self.clone() },
            Value::Local { bytes } => Self { length: Some(Length::Bytes(*bytes)), ..self.clone() },
            Value::Null | Value::Sampler(_) => self.clone(),
            Value::Memory(memory) => Self {
                length: Some(Length::Bytes(memory.range.len())),
                data: self.within.is_none().then(|| data(memory.bytes(storages))),
                is_unwritten: memory.is_unwritten,
                expected: memory.expected.as_deref().map(data),
                ..self.clone()
            },
        }
    }
}

impl Description {
    /// Reads a TOML launch file, or one of Oclgrind's if the name ends in `.sim`.
    pub fn read(path: &Path) -> Result<Self, Mistake> {
        Self::read_from(&Files::Disk, path)
    }

    /// As [`Self::read`]. The sources and arrays that it names come from `files` too.
    pub fn read_from(files: &Files, path: &Path) -> Result<Self, Mistake> {
        let mistake = |line, cause| Mistake { path: path.into(), line, cause };
        let text = files.text(path).map_err(|cause| mistake(None, cause.to_string()))?;
        let folder = path.parent().unwrap_or(path);
        let is_sim = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("sim"));
        let read = if is_sim { read_sim::read } else { read_toml::read };
        let description =
            read(&text, files, folder).map_err(|(line, cause)| mistake(Some(line), cause))?;
        Ok(Self { path: path.into(), ..description })
    }

    /// The kernel that the file names, if it names one.
    pub fn kernel(&self) -> Option<&str> {
        self.kernel.as_deref()
    }

    pub fn sizes(&self) -> &Sizes {
        &self.sizes
    }

    /// Makes the arguments that the file gives no data count as unwritten, and not as zeros.
    pub fn leave_blanks_unwritten(&mut self) {
        for entry in &mut self.arguments {
            entry.is_unwritten |= entry.data.is_none() && entry.within.is_none();
        }
    }

    /// Describes `launch`, which was bound from this description, with whatever its arguments have
    /// since come to hold and to expect. They go by position, so that it fits any kernel of that name
    /// whose parameters have those types.
    pub fn following(&self, launch: &Launch) -> Self {
        let storages = &launch.storages;
        let argument = |(position, binding): (usize, &Binding)| {
            let named = self.arguments.iter().find(|it| it.name.as_ref() == Some(&binding.name));
            let entry = named.unwrap_or(&self.arguments[position]);
            Entry { name: None, ..entry.following(binding, storages) }
        };
        let variables = self.variables.iter().zip(&launch.variables);
        Self {
            kernel: Some(launch.kernel.clone()),
            arguments: launch.arguments.iter().enumerate().map(argument).collect(),
            variables: variables.map(|(entry, it)| entry.following(it, storages)).collect(),
            ..self.clone()
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where the paths of its `-I` options start.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub(crate) fn mistake(&self, (line, cause): Problem) -> Mistake {
        Mistake { path: self.path.clone(), line: Some(line), cause }
    }

    /// Blames the file's sizes for a launch that the device refused.
    pub fn refused(&self, cause: impl ToString) -> Mistake {
        self.mistake((self.sizes_line, cause.to_string()))
    }
}
