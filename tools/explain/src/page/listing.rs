//! Chooses the source lines that the page shows: those with code, and the lines around them.

use std::collections::BTreeMap;

use refcl_ir::{FileId, SourceInfo, printable};
use serde::Serialize;

use crate::outline::{Line, Outline};

/// Enough for a function's heading and the comment over it.
const LINES_BEFORE: u32 = 12;
const MAX_LINE_CHARACTERS: usize = 400;

#[derive(Debug, Serialize)]
pub struct Row {
    #[serde(flatten)]
    place: Line,
    text: String,
}

pub fn listing(outline: &Outline, source: &SourceInfo) -> Vec<Row> {
    let mut texts = BTreeMap::<FileId, Vec<&str>>::new();
    let mut rows = BTreeMap::<Line, &str>::new();
    for (place, span) in &outline.lines {
        let span = &source.spans[*span];
        let file = &source.files[span.file];
        let lines = texts.entry(span.file).or_insert_with(|| file.text.lines().collect());
        let text =
            |line: u32| lines.get((line as usize).wrapping_sub(1)).copied().unwrap_or_default();
        rows.insert(place.clone(), text(span.line));
        // A brace at the start of a line ends some other function.
        let before = (span.line.saturating_sub(LINES_BEFORE).max(1)..span.line).rev();
        for line in before.take_while(|&line| !text(line).starts_with('}')) {
            let place = Line { file: file.name.clone(), line: file.shifted(line) };
            rows.entry(place).or_insert(text(line));
        }
    }
    let shorten = |text: &str| text.chars().take(MAX_LINE_CHARACTERS).collect::<String>();
    rows.into_iter().map(|(place, text)| Row { place, text: printable(&shorten(text)) }).collect()
}
