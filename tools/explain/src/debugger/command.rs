//! The debugger's commands, and their syntax.

use super::expression::Expression;
use crate::value::Radix;

pub const HELP: &str = include_str!("help.txt");

/// A global id. Dimensions that are left out are 0.
pub type ItemId = [u64; 3];

#[derive(Clone, Debug)]
pub enum Command {
    Break(BreakRequest),
    Watch(Expression),
    Delete(Option<u32>),
    Continue,
    Step(u32),
    Next(u32),
    Finish,
    Print(Expression, Radix),
    Lanes(Expression, Radix),
    Item(Option<ItemId>),
    Backtrace,
    Frame(Option<usize>),
    Up,
    Down,
    Locals,
    Breakpoints,
    Items,
    List(Option<u32>),
    Help,
    Detach,
    Quit,
}

#[derive(Clone, Debug)]
pub struct BreakRequest {
    /// None for the line that the focus is at.
    pub place: Option<Place>,
    pub item: Option<ItemId>,
    pub condition: Option<Expression>,
    pub is_temporary: bool,
}

#[derive(Clone, Debug)]
pub enum Place {
    /// With no file, it is in the one that the focus is in.
    Line {
        file: Option<String>,
        line: u32,
    },
    Function(String),
}

impl Command {
    pub fn parse(line: &str) -> Result<Self, String> {
        let (name, rest) = line.split_at(line.find([' ', '\t', '/']).unwrap_or(line.len()));
        let rest = rest.trim();
        let count = || Ok::<_, String>(optional(rest, number)?.unwrap_or(1).max(1));
        let bare = |command| match rest {
            "" => Ok(command),
            _ => Err(format!("'{name}' takes no argument")),
        };
        match name {
            "break" | "b" | "tbreak" => break_request(rest, name == "tbreak").map(Self::Break),
            "watch" => Expression::parse(rest).map(Self::Watch),
            "delete" | "d" => optional(rest, number).map(Self::Delete),
            "continue" | "cont" | "c" | "run" | "r" => bare(Self::Continue),
            "step" | "s" => count().map(Self::Step),
            "next" | "n" => count().map(Self::Next),
            "finish" | "fin" => bare(Self::Finish),
            "print" | "p" => formatted(rest, Self::Print),
            "lanes" => formatted(rest, Self::Lanes),
            "item" | "thread" => optional(rest, item_id).map(Self::Item),
            "backtrace" | "bt" | "where" => bare(Self::Backtrace),
            "frame" | "f" => optional(rest, number).map(Self::Frame),
            "up" => bare(Self::Up),
            "down" => bare(Self::Down),
            "info" | "i" => match rest {
                "locals" => Ok(Self::Locals),
                "breakpoints" | "break" | "b" | "watchpoints" => Ok(Self::Breakpoints),
                "items" | "threads" => Ok(Self::Items),
                _ => Err("'info' takes locals, breakpoints or items".into()),
            },
            "list" | "l" => optional(rest, number).map(Self::List),
            "help" | "h" => Ok(Self::Help),
            "detach" => bare(Self::Detach),
            "quit" | "q" => bare(Self::Quit),
            _ => Err(format!("there is no command '{name}'; 'help' lists them")),
        }
    }

    pub fn repeats(&self) -> bool {
        matches!(self, Self::Continue | Self::Step(_) | Self::Next(_))
    }
}

fn optional<T>(text: &str, parse: fn(&str) -> Result<T, String>) -> Result<Option<T>, String> {
    (!text.is_empty()).then(|| parse(text)).transpose()
}

fn number<T: std::str::FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("expected a number, but found '{text}'"))
}

fn item_id(text: &str) -> Result<ItemId, String> {
    let mut parts = text.split([',', ' ', '(', ')']).filter(|part| !part.is_empty());
    let mut id = [number(parts.next().unwrap_or_default())?, 0, 0];
    for (coordinate, part) in id[1..].iter_mut().zip(&mut parts) {
        *coordinate = number(part)?;
    }
    parts.next().map_or(Ok(id), |_| Err("a work-item has at most three coordinates".into()))
}

fn formatted(text: &str, command: fn(Expression, Radix) -> Command) -> Result<Command, String> {
    let (radix, text) = match text.strip_prefix("/x") {
        Some(text) => (Radix::Hexadecimal, text),
        None if text.starts_with('/') => return Err("the only format is /x".into()),
        None => (Radix::Decimal, text),
    };
    Ok(command(Expression::parse(text)?, radix))
}

fn break_request(text: &str, is_temporary: bool) -> Result<BreakRequest, String> {
    let (text, condition) = split_at_keyword(text, "if");
    let (place, item) = split_at_keyword(text, "item");
    Ok(BreakRequest {
        place: optional(place, self::place)?,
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

fn place(text: &str) -> Result<Place, String> {
    match text.rsplit_once(':') {
        Some((file, line)) => Ok(Place::Line { file: Some(file.into()), line: number(line)? }),
        None if text.starts_with(|first: char| first.is_ascii_digit()) => {
            Ok(Place::Line { file: None, line: number(text)? })
        }
        None if text.chars().all(|it| it.is_alphanumeric() || it == '_') => {
            Ok(Place::Function(text.into()))
        }
        None => Err(format!("expected LINE, FILE:LINE or FUNCTION, but found '{text}'")),
    }
}
