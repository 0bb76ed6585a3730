//! The debugger's answers as text.

use refcl::debugger::{
    BreakRequest, Breakpoint, Cause, Event, Lane, Number, Place, Points, Position, State, Stop,
    Value, Watchpoint,
};
use refcl_checks::coordinates;
use refcl_explain::words::{counted, sizes};

use crate::syntax::Format;

/// `list` shows this many lines on each side.
const LISTED_LINES: u32 = 5;

pub fn event(event: Event) -> String {
    match event {
        Event::Started { kernel, global, local } => {
            let range = format!("{} work-items in groups of {}", sizes(global), sizes(local));
            format!("Kernel '{kernel}' starts: {range}. 'help' lists the commands.")
        }
        Event::Finished { kernel } => format!("Kernel '{kernel}' has finished."),
        Event::FocusFinished => "The work-item has finished.".into(),
        Event::WatchpointChanged { watchpoint: changed, new, written_at } => {
            let (name, place, old) = (watchpoint(changed), place(written_at), &changed.value);
            format!("{name}, written in {place}\nOld value = {old}\nNew value = {new}")
        }
        Event::WatchpointEnded(Watchpoint { number, .. }) => {
            format!("Watchpoint {number} is deleted: its memory is gone.")
        }
        Event::ConditionFailed { condition, problem } => {
            format!("error: in the condition '{}': {problem}", condition.text)
        }
    }
}

/// Why the kernel has stopped, and where.
pub fn stop(stop: &Stop, cause: Cause) -> String {
    let cause = match cause {
        Cause::Step => return source_line(stop.position()),
        Cause::Arrival => "In".into(),
        Cause::Breakpoint(number) => format!("Breakpoint {number},"),
        Cause::Watchpoint => "Now in".into(),
        Cause::Finding(finding) => format!("{finding}Finding,"),
    };
    let (who, state, here) = (stop.focus_name(), state(&stop.focus()), stop.position());
    format!("{cause} {who}, {}{state}\n{}", place(here), source_line(here))
}

fn state(lane: &Lane) -> &'static str {
    match lane.state {
        State::Running => "",
        State::Waiting => " (waiting)",
        State::Finished => " (finished)",
    }
}

/// `blur at filters.cl:12`
pub fn place(Position { function, file, line, .. }: Position) -> String {
    format!("{function} at {}:{line}", file.name)
}

pub fn source_line(Position { line, text, .. }: Position) -> String {
    format!("{line:<6}{text}")
}

pub fn backtrace(stop: &Stop) -> String {
    (0..).zip(stop.backtrace()).map(|(frame, at)| format!("#{frame}  {}\n", place(at))).collect()
}

/// The lines around `middle`, or around the position, which is marked.
pub fn listing(here: Position, middle: Option<u32>) -> Result<String, String> {
    let (file, middle) = (here.file, middle.unwrap_or(here.line));
    let lines = (1..).map(|line| file.shifted(line)).zip(file.text.lines());
    let shown = lines.filter(|(number, _)| number.abs_diff(middle) <= LISTED_LINES);
    let mark = |number| if number == here.line { '>' } else { ' ' };
    let text: String =
        shown.map(|(line, text)| format!("{line:<4}{} {text}\n", mark(line))).collect();
    if text.is_empty() { Err(format!("{} has no line {middle}", file.name)) } else { Ok(text) }
}

pub fn value(value: Result<Value, String>, format: Format) -> String {
    value.map_or_else(|problem| format!("<{problem}>"), |value| value.text(format))
}

pub fn locals(stop: &Stop) -> String {
    let line = |(name, read)| format!("{name} = {}\n", value(read, Number::to_string));
    stop.locals().into_iter().map(line).collect()
}

/// A line for each run of work-items that have the same text and state.
pub fn lanes(stop: &Stop, text: impl Fn(usize, &Lane) -> String) -> String {
    let rows = stop.lanes().into_iter().enumerate();
    let rows = rows.map(|(index, it)| (coordinates(&it.global_id), text(index, &it) + state(&it)));
    let line = |run: &[(String, String)]| match run {
        [(first, text), .., (last, _)] => format!("{:>12}: {text}\n", format!("{first} to {last}")),
        _ => format!("{:>12}: {}\n", run[0].0, run[0].1),
    };
    Vec::from_iter(rows).chunk_by(|one, next| one.1 == next.1).map(line).collect()
}

pub fn points(Points { breakpoints, watchpoints, .. }: &Points) -> String {
    let with_hits = |it| format!("{}, hit {}\n", breakpoint(it), counted(it.hits, "time"));
    let watchpoints = watchpoints.iter().map(|it| watchpoint(it) + "\n");
    let lines: String = breakpoints.iter().map(with_hits).chain(watchpoints).collect();
    if lines.is_empty() { "There are no breakpoints or watchpoints.".into() } else { lines }
}

pub fn watchpoint(Watchpoint { number, expression, .. }: &Watchpoint) -> String {
    format!("Watchpoint {number}: {}", expression.text)
}

pub fn breakpoint(Breakpoint { number, request, line, .. }: &Breakpoint) -> String {
    let BreakRequest { place, item, condition, is_temporary } = request;
    let noun = if *is_temporary { "Temporary breakpoint" } else { "Breakpoint" };
    let mut text = match (line, place) {
        (Some(at), _) | (_, Place::Line(at)) => {
            format!("{noun} {number} at {}:{}", at.file, at.line)
        }
        (_, Place::Function(name)) => format!("{noun} {number} at {name}"),
    };
    if let Some(id) = item {
        let used = id.iter().rposition(|&coordinate| coordinate != 0).unwrap_or(0);
        text += &format!(" for work-item {}", coordinates(&id[..=used]));
    }
    text.extend(condition.iter().map(|condition| format!(" if {}", condition.text)));
    text + if line.is_none() { " (this kernel has no code there)" } else { "" }
}
