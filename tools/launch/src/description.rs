//! What a launch file says, in either of its syntaxes, before the kernel gives it types.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use refcl_builtins::image::{ImageFormat, Sampler};
use refcl_builtins::types::{Arithmetic, Permission};
use refcl_ir::TranslationUnit;

use crate::data::Data;
use crate::{Print, Sizes, Tolerance, read_sim, read_toml};

/// The most bytes in a launch file or a source.
const MAX_TEXT_BYTES: u64 = 64 << 20;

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

impl Description {
    /// Reads a TOML launch file, or one of Oclgrind's if the name ends in `.sim`.
    pub fn read(path: &Path) -> Result<Self, Mistake> {
        let mistake = |line, cause| Mistake { path: path.into(), line, cause };
        let text = read_text(path).map_err(|cause| mistake(None, cause.to_string()))?;
        let (text, folder) = (text.trim_start_matches('\u{feff}'), path.parent().unwrap_or(path));
        let is_sim = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("sim"));
        let read =
            if is_sim { read_sim::read(text, folder) } else { read_toml::read(text, folder) };
        let description = read.map_err(|(line, cause)| mistake(Some(line), cause))?;
        Ok(Self { path: path.into(), ..description })
    }

    /// Makes messages call the file by another name.
    pub fn rename(&mut self, path: &Path) {
        self.path = path.into();
    }

    pub(crate) fn mistake(&self, (line, cause): Problem) -> Mistake {
        Mistake { path: self.path.clone(), line: Some(line), cause }
    }

    /// Blames the file's sizes for a launch that the device refused.
    pub fn refused(&self, cause: impl ToString) -> Mistake {
        self.mistake((self.sizes_line, cause.to_string()))
    }
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_TEXT_BYTES {
        let limit = MAX_TEXT_BYTES >> 20;
        return Err(io::Error::other(format!("the file exceeds the limit of {limit} MiB")));
    }
    Ok(bytes)
}

fn read_text(path: &Path) -> io::Result<Arc<str>> {
    Ok(String::from_utf8_lossy(&read_bytes(path)?).into())
}

/// Reads a program in any form, or says why it cannot be read.
pub fn read_program(path: &Path) -> Result<Vec<u8>, String> {
    read_bytes(path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))
}

pub fn read_source(path: &Path) -> Result<Arc<str>, String> {
    Ok(String::from_utf8_lossy(&read_program(path)?).into())
}

/// Reads OpenCL C or SPIR-V.
pub fn read_unit(path: &Path) -> Result<TranslationUnit, String> {
    let (name, bytes) = (path.display().to_string(), read_program(path)?);
    let unit = TranslationUnit { name, ..TranslationUnit::default() };
    Ok(match refcl_spirv::is_spirv(&bytes) || path.extension().is_some_and(|it| it == "spv") {
        true => TranslationUnit { intermediate: Some(bytes[..].into()), ..unit },
        false => TranslationUnit { text: String::from_utf8_lossy(&bytes).into(), ..unit },
    })
}
