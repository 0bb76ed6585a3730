//! What a launch file says, in either of its syntaxes, before the kernel gives it types.

use std::fmt;
use std::path::{Path, PathBuf};

use refcl_builtins::image::{ImageFormat, Sampler};
use refcl_builtins::types::{Arithmetic, Permission};
use refcl_ir::TranslationUnit;

use crate::data::Data;
use crate::{Binding, Files, Launch, Print, Sizes, Tolerance, Value, read_sim, read_toml};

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
    fn following(&self, binding: &Binding) -> Self {
        let Value::Memory(memory) = &binding.value else { return self.clone() };
        Self {
            length: Some(Length::Bytes(memory.range.len())),
            expected: memory.expected.as_deref().map(|bytes| Data::Bytes(bytes.into())),
            tolerance: memory.tolerance,
            permission: Some(memory.permission),
            ..self.clone()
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

    /// Describes `launch`, which was bound from this description, with whatever it has since come to
    /// expect, tolerate and permit. The arguments go by position, so that it fits any kernel of that
    /// name whose parameters have those types.
    pub fn following(&self, launch: &Launch) -> Self {
        let argument = |(position, binding): (usize, &Binding)| {
            let named = self.arguments.iter().find(|it| it.name.as_ref() == Some(&binding.name));
            Entry { name: None, ..named.unwrap_or(&self.arguments[position]).following(binding) }
        };
        let variables = self.variables.iter().zip(&launch.variables);
        Self {
            kernel: Some(launch.kernel.clone()),
            arguments: launch.arguments.iter().enumerate().map(argument).collect(),
            variables: variables.map(|(entry, binding)| entry.following(binding)).collect(),
            ..self.clone()
        }
    }

    /// Makes messages call the file by another name.
    pub fn rename(&mut self, path: &Path) {
        self.path = path.into();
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
