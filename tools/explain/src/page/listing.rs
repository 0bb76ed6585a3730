//! Chooses the source lines that the page shows: those with code, and the lines around them.

use std::collections::BTreeMap;

use refcl_ir::{SourceInfo, printable};
use serde::Serialize;

use crate::line_texts::LineTexts;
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
    let mut texts = LineTexts::new(source);
    let mut rows = BTreeMap::<Line, &str>::new();
    for (place, span) in &outline.lines {
        let span = &source.spans[*span];
        let file = &source.files[span.file];
        let mut text = |line: u32| texts.get(span.file, line);
        rows.insert(place.clone(), text(span.line));
        // A brace at the start of a line ends some other function.
        let before = (span.line.saturating_sub(LINES_BEFORE).max(1)..span.line).rev();
        for (line, text) in before.map(|it| (it, text(it))).take_while(|it| !it.1.starts_with('}'))
        {
            let place = Line { file: file.name.clone(), line: file.shifted(line) };
            rows.entry(place).or_insert(text);
        }
    }
    let shorten = |text: &str| text.chars().take(MAX_LINE_CHARACTERS).collect::<String>();
    rows.into_iter().map(|(place, text)| Row { place, text: printable(&shorten(text)) }).collect()
}
