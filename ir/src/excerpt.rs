//! Shows a line of source with a marker, for build logs and reports.

/// Of a longer source line, this many characters around the marker are shown.
const MAX_SHOWN_CHARACTERS: usize = 160;

/// The line, and under it a marker of `length` characters from `column`, which counts from 1.
pub fn marked_line(line: &str, column: u32, length: u32) -> String {
    let before = column.saturating_sub(1) as usize;
    let fits = line.chars().nth(MAX_SHOWN_CHARACTERS).is_none();
    let hidden = if fits { 0 } else { before.saturating_sub(MAX_SHOWN_CHARACTERS / 2) };
    let mut characters = line.chars().skip(hidden);
    let shown = printable(&characters.by_ref().take(MAX_SHOWN_CHARACTERS).collect::<String>());
    let opening = if hidden > 0 { "..." } else { "" };
    let closing = if characters.next().is_some() { "..." } else { "" };

    // Tabs are kept, so that the marker lines up at any tab width.
    let indent = opening.chars().chain(shown.chars().take(before - hidden));
    let indent: String =
        indent.map(|character| if character == '\t' { '\t' } else { ' ' }).collect();
    let marked = (length as usize).min(MAX_SHOWN_CHARACTERS.saturating_sub(before - hidden));
    format!("{opening}{shown}{closing}\n{indent}^{}", "~".repeat(marked.saturating_sub(1)))
}

/// The text with spaces for its control characters, so that it is safe in a C string and on a
/// terminal.
pub fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && character != '\t', " ")
}
