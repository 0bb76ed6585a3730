//! Ties the code back to its source, by whatever debug information the module has.
//!
//! Lines come as `OpLine`, or in one of the sets OpenCL.DebugInfo.100 and
//! NonSemantic.Shader.DebugInfo.100 and .200, which differ little. None of it has any effect on the
//! code, so whatever is damaged or unknown in it is passed over.

mod files;
mod listing;
mod names;
mod position;
mod types;

use spirv::NonsemanticShaderDebuginfo100Op as Code;

pub use files::Places;
pub use names::{demangled, demangled_with_parameters};
pub use position::Position;
pub use types::SourceTypes;

use crate::index::Record;
use crate::reader::Reader;
use crate::words::Id;

/// Chains of scopes, of inlined calls and of types are followed this far, as they may be circles.
const MAX_CHAIN: usize = 256;

impl Record<'_> {
    /// The sets number the instructions that they share alike.
    fn kind(self) -> Option<Code> {
        Code::from_u32(self.code)
    }

    fn id(self, index: usize) -> Option<Id> {
        self.operands.get(index).copied()
    }
}

impl<'a> Reader<'a> {
    fn record(&self, id: Option<Id>) -> Option<Record<'a>> {
        self.index.records.get(&id?).copied()
    }

    fn text_in(&self, record: Record, index: usize) -> Option<&'a str> {
        self.index.strings.get(&record.id(index)?).map(String::as_str)
    }

    /// An operand that is a literal in one set, and a constant in the others.
    fn literal_in(&self, record: Record, index: usize) -> Option<u32> {
        match record.has_literals {
            true => record.id(index),
            false => self.constant_in(record, index).map(|number| number as u32),
        }
    }

    fn constant_in(&self, record: Record, index: usize) -> Option<u64> {
        self.number(record.id(index)?).ok()
    }
}
