//! One run of a kernel, with every value turned into bytes.

use std::ops::Range;

use refcl_builtins::image::{ImageLayout, Sampler};
use refcl_builtins::types::Permission;
use refcl_ir::TranslationUnit;
use serde::{Deserialize, Serialize};

use crate::{Difference, Element, Tolerance};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub units: Vec<TranslationUnit>,
    pub kernel: String,
    pub sizes: Sizes,
    /// What memory holds as the kernel starts.
    pub storages: Vec<Storage>,
    /// One for each of the kernel's parameters.
    pub arguments: Vec<Binding>,
    /// Program-scope variables, whose values are all [`Value::Memory`].
    pub variables: Vec<Binding>,
}

/// The bytes of one allocation, into which several arguments may point.
pub type Storage = serde_bytes::ByteBuf;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sizes {
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub offset: Option<Vec<usize>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binding {
    pub name: String,
    /// How to read the value, or the memory that it points to.
    pub element: Element,
    pub value: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Value {
    /// A scalar, a vector or a struct.
    Bytes(Vec<u8>),
    Null,
    Local {
        bytes: usize,
    },
    Sampler(Sampler),
    Memory(Memory),
}

/// A buffer, an image or a variable.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Memory {
    /// Indexes [`Launch::storages`].
    pub storage: usize,
    pub range: Range<usize>,
    pub permission: Permission,
    pub image: Option<ImageLayout>,
    #[serde(skip)]
    pub expected: Option<Vec<u8>>,
    #[serde(skip)]
    pub tolerance: Option<Tolerance>,
    #[serde(skip)]
    pub print: Print,
    /// Whether its bytes only stand in for contents that nothing has written.
    #[serde(skip)]
    pub is_unwritten: bool,
}

/// When to show what memory holds after the launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Print {
    /// Its ends, if the kernel can write to it.
    #[default]
    Summary,
    Never,
    All,
    /// One number to a line, as Oclgrind does.
    Dump {
        hexadecimal: bool,
    },
}

impl Launch {
    pub fn memories(&self) -> impl Iterator<Item = (&Binding, &Memory)> {
        self.arguments.iter().chain(&self.variables).filter_map(|binding| match &binding.value {
            Value::Memory(memory) => Some((binding, memory)),
            _ => None,
        })
    }

    pub fn memories_mut(&mut self) -> impl Iterator<Item = &mut Memory> {
        let bindings = self.arguments.iter_mut().chain(&mut self.variables);
        bindings.filter_map(|binding| match &mut binding.value {
            Value::Memory(memory) => Some(memory),
            _ => None,
        })
    }

    /// Whether this memory is the whole of a storage that nothing else points into.
    pub fn is_alone(&self, memory: &Memory) -> bool {
        memory.range.len() == self.storages[memory.storage].len()
            && self.memories().filter(|(_, other)| other.storage == memory.storage).count() == 1
    }
}

impl Memory {
    pub fn new(storage: usize, range: Range<usize>, permission: Permission) -> Self {
        let (image, expected, tolerance, print, is_unwritten) = Default::default();
        Self { storage, range, permission, image, expected, tolerance, print, is_unwritten }
    }

    pub fn bytes<'a>(&self, storages: &'a [Storage]) -> &'a [u8] {
        &storages[self.storage][self.range.clone()]
    }

    /// How its part of `results` differs from what is expected, if anything is.
    pub fn difference(
        &self,
        element: &Element,
        results: &[Storage],
        tolerance: Tolerance,
    ) -> Option<Difference> {
        Some(Difference::between(element, self.expected.as_ref()?, self.bytes(results), tolerance))
    }
}
