//! Finds many lines of a program's files, with one pass over each file.

use std::collections::BTreeMap;

use refcl_ir::{FileId, SourceInfo};

pub struct LineTexts<'a> {
    source: &'a SourceInfo,
    files: BTreeMap<FileId, Vec<&'a str>>,
}

impl<'a> LineTexts<'a> {
    pub fn new(source: &'a SourceInfo) -> Self {
        Self { source, files: BTreeMap::new() }
    }

    /// `line` is in the file's text, from 1. Empty if there is no such line.
    pub fn get(&mut self, file: FileId, line: u32) -> &'a str {
        let all = || self.source.files[file].text.lines().collect();
        let lines = self.files.entry(file).or_insert_with(all);
        lines.get((line as usize).wrapping_sub(1)).copied().unwrap_or_default()
    }
}
