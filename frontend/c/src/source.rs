//! Where tokens come from. Each inclusion of a file takes the next stretch of one range of byte
//! offsets, so a location is three integers, and lines and columns are worked out only on demand.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use refcl_ir::{FileId, MacroOrigin, SourceFile, SourceInfo, Span, SpanId};
use rustc_hash::FxHashMap;

use crate::include_log::IncludeLog;

/// Characters are counted ahead in blocks of this many bytes, so that finding a column takes no
/// longer on a line of a megabyte.
const BLOCK_BYTES: usize = 256;

/// A token in the body of a macro.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct OriginId(u32);
entity_impl!(OriginId, "origin");

/// A stretch of source. Code from the body of a macro is placed where the outermost macro was
/// used. The default is the start of the main file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    pub start: u32,
    pub end: u32,
    pub origin: PackedOption<OriginId>,
}

impl Location {
    pub fn new(start: u32, end: u32) -> Self {
        Self { start, end, origin: None.into() }
    }

    /// The stretch from this one to the end of `last`.
    #[must_use]
    pub fn to(self, last: Self) -> Self {
        // A macro's own tokens cover its whole use, arguments included.
        if last.start < self.start && self.end <= last.end {
            return last;
        }
        Self { end: self.end.max(last.end), ..self }
    }

    /// The place just past this one.
    #[must_use]
    pub fn after(self) -> Self {
        Self { start: self.end, ..self }
    }
}

/// Where in a macro's definition a token was written.
#[derive(Debug)]
pub struct Origin {
    pub macro_name: Arc<str>,
    pub written: Location,
}

/// One inclusion of a file.
#[derive(Debug)]
struct Inclusion {
    base: u32,
    text: Arc<str>,
    included_at: Option<u32>,
    line_starts: Vec<u32>,
    characters_before_block: Vec<u32>,
    /// The file's own numbering, then one for each `#line`.
    numberings: Vec<Numbering>,
}

#[derive(Debug)]
struct Numbering {
    first_line: u32,
    name: Arc<str>,
    shift: i64,
}

/// A location worked out, and cut to its first line.
#[derive(Debug)]
pub struct Position<'a> {
    pub file_name: &'a Arc<str>,
    /// In the file's text, from 1.
    pub line: u32,
    pub line_shift: i64,
    /// In characters, from 1.
    pub column: u32,
    pub length: u32,
    pub line_text: &'a str,
    file_text: &'a Arc<str>,
}

impl Position<'_> {
    /// The line's number as users see it, after `#line`.
    pub fn shown_line(&self) -> i64 {
        i64::from(self.line) + self.line_shift
    }
}

#[derive(Debug, Default)]
pub struct SourceMap {
    inclusions: Vec<Inclusion>,
    origins: PrimaryMap<OriginId, Origin>,
    pub includes: IncludeLog,
    /// The offsets of the device's prelude.
    pub prelude: Range<u32>,
}

impl SourceMap {
    /// The bytes of all the text so far, which is also the offset that the next file gets.
    pub fn size(&self) -> u32 {
        self.inclusions.last().map_or(0, |last| last.base + last.text.len() as u32 + 1)
    }

    /// Adds a file whose lines end in `\n`, and gives the offset of its first byte.
    pub fn add_file(&mut self, name: &str, text: Arc<str>, included_at: Option<Location>) -> u32 {
        let base = self.size();
        let line_ends = text.match_indices('\n').map(|(index, _)| index as u32 + 1);
        let blocks = text.as_bytes().chunks(BLOCK_BYTES).scan(0, |total, block| {
            *total += count_characters(block);
            Some(*total)
        });
        self.inclusions.push(Inclusion {
            base,
            included_at: included_at.map(|location| location.start),
            line_starts: std::iter::once(0).chain(line_ends).collect(),
            characters_before_block: std::iter::once(0).chain(blocks).collect(),
            numberings: vec![Numbering { first_line: 0, name: name.into(), shift: 0 }],
            text,
        });
        base
    }

    pub fn is_in_prelude(&self, location: Location) -> bool {
        self.prelude.contains(&location.start)
    }

    pub fn inclusion_count(&self) -> usize {
        self.inclusions.len()
    }

    pub fn text(&self, inclusion: usize) -> &Arc<str> {
        &self.inclusions[inclusion].text
    }

    /// The inclusion that a location lies in, and its bytes in that one's text.
    pub fn inclusion_at(&self, location: Location) -> (usize, Range<usize>) {
        let index = self.inclusion_index(location.start);
        let within = |offset: u32| (offset - self.inclusions[index].base) as usize;
        (index, within(location.start)..within(location.end))
    }

    /// Gives the line after the one that `directive_end` lies in a new number and file name.
    pub fn renumber(&mut self, directive_end: Location, number: u32, name: Option<&str>) {
        let position = self.position(directive_end);
        let name = name.map_or_else(|| Arc::clone(position.file_name), Arc::from);
        let first_line = position.line + 1;
        let shift = i64::from(number) - i64::from(first_line);
        let index = self.inclusion_index(directive_end.start);
        self.inclusions[index].numberings.push(Numbering { first_line, name, shift });
    }

    pub fn add_origin(&mut self, origin: Origin) -> OriginId {
        self.origins.push(origin)
    }

    pub fn origin(&self, location: Location) -> Option<&Origin> {
        location.origin.map(|id| &self.origins[id])
    }

    pub fn position(&self, location: Location) -> Position<'_> {
        let file = &self.inclusions[self.inclusion_index(location.start)];
        let start = location.start - file.base;
        let line = file.line_starts.partition_point(|&line_start| line_start <= start);
        let line_start = file.line_starts[line - 1];
        let line_end = file.line_starts.get(line).map_or(file.text.len() as u32, |next| next - 1);
        let end = (location.end - file.base).min(line_end);
        let numbering = file.numberings.partition_point(|it| it.first_line as usize <= line);
        let numbering = &file.numberings[numbering - 1];
        Position {
            file_name: &numbering.name,
            line: line as u32,
            line_shift: numbering.shift,
            column: file.characters_before(start) - file.characters_before(line_start) + 1,
            length: file.characters_before(end) - file.characters_before(start),
            line_text: &file.text[line_start as usize..line_end as usize],
            file_text: &file.text,
        }
    }

    /// A key that sorts locations in the order in which the preprocessor read them.
    pub fn reading_order(&self, location: Location) -> Vec<u32> {
        let includer = |&offset: &u32| self.inclusions[self.inclusion_index(offset)].included_at;
        let mut chain: Vec<_> = std::iter::successors(Some(location.start), includer).collect();
        chain.reverse();
        chain
    }

    fn inclusion_index(&self, offset: u32) -> usize {
        self.inclusions.partition_point(|file| file.base <= offset) - 1
    }
}

impl Inclusion {
    fn characters_before(&self, offset: u32) -> u32 {
        let block = offset as usize / BLOCK_BYTES;
        let rest = &self.text.as_bytes()[block * BLOCK_BYTES..offset as usize];
        self.characters_before_block[block] + count_characters(rest)
    }
}

/// Counts the UTF-8 characters that start in `bytes`.
fn count_characters(bytes: &[u8]) -> u32 {
    bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() as u32
}

/// Turns locations into the spans of one module, making each span and file once.
#[derive(Debug, Default)]
pub struct SpanTable {
    spans: FxHashMap<Location, SpanId>,
    /// Keyed by the inclusion, and the name and shift of its numbering.
    files: FxHashMap<(usize, Arc<str>, i64), FileId>,
}

impl SpanTable {
    pub fn span(&mut self, at: Location, sources: &SourceMap, info: &mut SourceInfo) -> SpanId {
        if let Some(&span) = self.spans.get(&at) {
            return span;
        }
        let origin = sources.origin(at).map(|origin| MacroOrigin {
            name: Arc::clone(&origin.macro_name),
            definition: self.span(origin.written, sources, info),
        });
        let Position { file_name, line, line_shift, column, length, file_text, .. } =
            sources.position(at);
        let key = (sources.inclusion_index(at.start), Arc::clone(file_name), line_shift);
        let file = *self.files.entry(key).or_insert_with(|| {
            let (name, text) = (file_name.to_string(), Arc::clone(file_text));
            info.files.push(SourceFile { name, text, line_shift, is_library: false })
        });
        let span = info.spans.push(Span { file, line, column, length, origin });
        self.spans.insert(at, span);
        span
    }
}
