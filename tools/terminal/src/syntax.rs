//! The arguments of commands. An error is a message for the user.

use refcl::debugger::{BreakRequest, Expression, Line, Number, Place, Position};

pub fn optional<T>(text: &str, parse: fn(&str) -> Result<T, String>) -> Result<Option<T>, String> {
    (!text.is_empty()).then(|| parse(text)).transpose()
}

pub fn number<T: std::str::FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("expected a number, but found '{text}'"))
}

/// A global id. Dimensions that are left out are 0.
pub fn item_id(text: &str) -> Result<[u64; 3], String> {
    let mut parts = text.split([',', ' ', '(', ')']).filter(|part| !part.is_empty());
    let mut id = [number(parts.next().unwrap_or_default())?, 0, 0];
    for (coordinate, part) in id[1..].iter_mut().zip(&mut parts) {
        *coordinate = number(part)?;
    }
    parts.next().map_or(Ok(id), |_| Err("a work-item has at most three coordinates".into()))
}

/// How to write each number of a value.
pub type Format = fn(&Number) -> String;

/// `[/x] EXPR`. Hexadecimal shows the bits, of floating-point numbers too.
pub fn formatted(text: &str) -> Result<(Expression, Format), String> {
    match text.strip_prefix("/x") {
        Some(text) => Ok((Expression::parse(text)?, |number| format!("{:#x}", number.bits))),
        None if text.starts_with('/') => Err("the only format is /x".into()),
        None => Ok((Expression::parse(text)?, Number::to_string)),
    }
}

/// `[PLACE] [item ID] [if EXPR]`
pub fn break_request(
    text: &str,
    here: Position,
    is_temporary: bool,
) -> Result<BreakRequest, String> {
    let (text, condition) = split_at_keyword(text, "if");
    let (text, item) = split_at_keyword(text, "item");
    Ok(BreakRequest {
        place: place(text, here)?,
        item: item.map(item_id).transpose()?,
        condition: condition.map(Expression::parse).transpose()?,
        is_temporary,
    })
}

/// The text before the keyword, and after it.
fn split_at_keyword<'a>(text: &'a str, keyword: &str) -> (&'a str, Option<&'a str>) {
    let mut parts =
        text.match_indices(keyword).map(|(at, _)| (&text[..at], &text[at + keyword.len()..]));
    let stands_alone = |(before, after): &(&str, &str)| {
        (before.is_empty() || before.ends_with([' ', '\t']))
            && (after.is_empty() || after.starts_with([' ', '\t', '(']))
    };
    parts
        .find(stands_alone)
        .map_or((text, None), |(before, after)| (before.trim(), Some(after.trim())))
}

/// What it leaves out is taken from `here`.
fn place(text: &str, here: Position) -> Result<Place, String> {
    let (file, line) = match text.rsplit_once(':') {
        Some((file, line)) => (file, number(line)?),
        None if text.chars().next().is_none_or(|first| first.is_ascii_digit()) => {
            (&*here.file.name, optional(text, number)?.unwrap_or(here.line))
        }
        None if text.chars().all(|it| it.is_alphanumeric() || it == '_') => {
            return Ok(Place::Function(text.into()));
        }
        None => return Err(format!("expected LINE, FILE:LINE or FUNCTION, but found '{text}'")),
    };
    Ok(Place::Line(Line { file: file.into(), line }))
}
