//! The source files that a module names, and the listing that stands in where it names none.

use std::path::Path;
use std::sync::Arc;

use refcl_ir::{FileId, SourceFile, SourceInfo, Span, SpanId};
use rustc_hash::FxHashMap;
use spirv::Op;

use super::Code;
use crate::index::Index;
use crate::words::Id;

/// A larger file is no one's source, and is not read.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// What a path holds if it leads to the headers or the device library of a toolchain.
const LIBRARY_FOLDERS: &[&str] = &[
    "/usr/include/",
    "/include/sycl/",
    "/include/CL/",
    "/include/hip/",
    "/include/c++/",
    "/include/oneapi/",
    "/lib/clang/",
    "/libdevice/",
];

pub struct Places {
    listing: FileId,
    listing_text: String,
    listing_lines: u32,
    /// By the id of the string with the path.
    files: FxHashMap<Id, FileId>,
    by_path: FxHashMap<String, FileId>,
    /// The text that the module carries for a path, if it does.
    embedded: FxHashMap<String, Arc<str>>,
    spans: FxHashMap<(FileId, u32, u32), SpanId>,
}

impl Places {
    pub fn new(name: &str, index: &Index, source: &mut SourceInfo) -> Self {
        let has_lines = !index.records.is_empty()
            || index.functions.iter().any(|code| code.iter().any(|inst| inst.op == Op::Line));
        // A function with no lines beside some with them is from a library, as is all of a module
        // with no kernel.
        let is_library = has_lines || index.entry_points.is_empty();
        let listing = SourceFile { name: name.into(), text: "".into(), line_shift: 0, is_library };
        let sources = index.records.values().filter(|it| it.kind() == Some(Code::DebugSource));
        let embedded = sources.filter_map(|record| {
            let [path, text] = [0, 1].map(|at| index.strings.get(&record.id(at)?));
            // In place of the text, LLVM's translator may give its checksum.
            let text = text.filter(|text| !text.is_empty() && !text.starts_with("//__CSK_"))?;
            Some((path?.clone(), text.as_str().into()))
        });
        Self {
            listing: source.files.push(listing),
            listing_text: format!("; {}\n", refcl_ir::printable(name)),
            listing_lines: 1,
            files: FxHashMap::default(),
            by_path: FxHashMap::default(),
            embedded: embedded.collect(),
            spans: FxHashMap::default(),
        }
    }

    /// The first line of the listing, which names the module.
    pub fn nowhere(&mut self, source: &mut SourceInfo) -> SpanId {
        self.span(self.listing, 1, 1, source)
    }

    pub fn span(
        &mut self,
        file: FileId,
        line: u32,
        column: u32,
        source: &mut SourceInfo,
    ) -> SpanId {
        let span = Span { file, line, column: column.max(1), length: 1, origin: None };
        *self.spans.entry((file, line, column)).or_insert_with(|| source.spans.push(span))
    }

    /// Adds a line to the listing.
    pub fn list(&mut self, line: &str, source: &mut SourceInfo) -> SpanId {
        self.listing_text.extend([line, "\n"]);
        self.listing_lines += 1;
        let indent = (line.len() - line.trim_start().len()) as u32;
        let (line, length) = (self.listing_lines, line.len() as u32 - indent);
        source.spans.push(Span {
            file: self.listing,
            line,
            column: indent + 1,
            length,
            origin: None,
        })
    }

    /// The file whose path is the string `id`.
    pub fn file(&mut self, id: Id, index: &Index, source: &mut SourceInfo) -> Option<FileId> {
        if let Some(&file) = self.files.get(&id) {
            return Some(file);
        }
        let path = index.strings.get(&id)?;
        let file = *self.by_path.entry(path.clone()).or_insert_with(|| {
            let text = self.embedded.get(path).cloned().or_else(|| read(path.as_ref()));
            let is_library = LIBRARY_FOLDERS.iter().any(|folder| path.contains(folder));
            let (name, text) = (path.clone(), text.unwrap_or_default());
            source.files.push(SourceFile { name, text, line_shift: 0, is_library })
        });
        self.files.insert(id, file);
        Some(file)
    }

    pub fn finish(&mut self, source: &mut SourceInfo) {
        source.files[self.listing].text = std::mem::take(&mut self.listing_text).into();
    }
}

fn read(path: &Path) -> Option<Arc<str>> {
    let size = path.metadata().ok().filter(|it| it.is_file())?.len();
    let bytes = (1..=MAX_FILE_BYTES).contains(&size).then(|| std::fs::read(path).ok())??;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into())
}
