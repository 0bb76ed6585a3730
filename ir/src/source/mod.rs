//! What ties instructions and memory back to the source, for reports and the debugger.

mod number;
mod parts;

use std::collections::BTreeMap;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use refcl_builtins::types::{AddressSpace, Arithmetic};
use serde::{Deserialize, Serialize};

pub use self::number::Number;
pub use self::parts::{Part, Step, components_named};
use crate::{FuncId, Function};

crate::entities! {
    FileId = "file";
    SpanId = "span";
    SourceTypeId = "type";
    /// A call that was inlined into a function.
    CallSiteId = "call";
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceInfo {
    pub files: PrimaryMap<FileId, SourceFile>,
    pub spans: PrimaryMap<SpanId, Span>,
    pub types: PrimaryMap<SourceTypeId, SourceType>,
    pub units: Vec<TranslationUnit>,
}

/// All that it takes to compile one source file again, with any compiler and on any machine.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TranslationUnit {
    pub name: String,
    pub text: Arc<str>,
    pub options: String,
    /// The text of each header, by the name that `#include` gave it.
    pub headers: BTreeMap<String, Arc<str>>,
    /// If it has this, it has no text and no headers.
    #[serde(default)]
    pub intermediate: Option<Intermediate>,
}

/// A SPIR-V module.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Intermediate {
    pub bytes: Arc<[u8]>,
    /// The bits of each specialisation constant that was set, by its number.
    pub constants: BTreeMap<u32, u64>,
}

impl From<&[u8]> for Intermediate {
    fn from(bytes: &[u8]) -> Self {
        Self { bytes: bytes.into(), constants: BTreeMap::new() }
    }
}

impl SourceInfo {
    pub fn is_in_library(&self, span: SpanId) -> bool {
        self.files[self.spans[span].file].is_library
    }

    pub fn file_name(&self, span: SpanId) -> &str {
        &self.files[self.spans[span].file].name
    }

    /// The line's number as users see it, after any `#line`.
    pub fn line(&self, span: SpanId) -> u32 {
        let span = &self.spans[span];
        self.files[span.file].shifted(span.line)
    }

    /// The span's whole line without its ending, or nothing if the file has no such line.
    pub fn line_text(&self, span: SpanId) -> &str {
        let span = &self.spans[span];
        let index = span.line.saturating_sub(1) as usize;
        self.files[span.file].text.lines().nth(index).unwrap_or_default()
    }

    /// `FILE:LINE:COLUMN`
    pub fn location(&self, span: SpanId) -> String {
        format!("{}:{}:{}", self.file_name(span), self.line(span), self.spans[span].column)
    }
}

/// The name of the file that holds a device's prelude.
pub const PRELUDE_NAME: &str = "<prelude>";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceFile {
    pub name: String,
    pub text: Arc<str>,
    /// What `#line` adds to a line's number in `text` to give the number that users see. Each
    /// `#line` makes a new file that shares the text.
    pub line_shift: i64,
    /// Whether it is part of a toolchain, as SYCL's headers are, and so not what the user wrote.
    #[serde(default)]
    pub is_library: bool,
}

impl SourceFile {
    /// The number that users see for a line of the text.
    pub fn shifted(&self, line: u32) -> u32 {
        self.line_shift.saturating_add(line.into()).clamp(0, u32::MAX.into()) as u32
    }
}

/// A stretch of one line. Code from a macro is placed where the outermost macro was used.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub file: FileId,
    /// In the file's text, from 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    pub length: u32,
    pub origin: Option<MacroOrigin>,
}

/// Where in a macro's definition the code was written.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MacroOrigin {
    pub name: Arc<str>,
    pub definition: SpanId,
}

/// The place of an instruction: its span, and the calls that were inlined on the way to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Site {
    pub span: SpanId,
    pub inlined_at: Option<CallSiteId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallSite {
    pub callee: FuncId,
    pub site: Site,
}

impl Function {
    /// The inlined calls that led to a site, innermost first.
    pub fn calls_to(&self, site: Site) -> impl Iterator<Item = CallSite> {
        let call_at = |site: Site| Some(self.call_sites[site.inlined_at?]);
        std::iter::successors(call_at(site), move |call| call_at(call.site))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    pub name: Arc<str>,
    pub ty: SourceTypeId,
    pub declared: Site,
    /// The last line of the block that declares it.
    pub scope_end_line: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceType {
    /// As C would write it.
    pub name: String,
    pub size: u64,
    pub shape: TypeShape,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TypeShape {
    /// A scalar when `count` is 1, else a vector.
    Numbers {
        element: Arithmetic,
        count: u8,
    },
    Pointer {
        space: AddressSpace,
        pointee: SourceTypeId,
    },
    Array {
        element: SourceTypeId,
        length: u64,
    },
    /// A struct or a union. The members of an unnamed member are listed as its own.
    Record(Vec<Member>),
    /// `void`, an image, a sampler or an event.
    Opaque,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub offset: u64,
    pub ty: SourceTypeId,
}
