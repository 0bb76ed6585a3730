//! The commands: each makes its requests of the stopped kernel.

use refcl::debugger::{Cause, Expression, Resume, Stop};

use crate::syntax::{break_request, formatted, item_id, number, optional};
use crate::{console, show};

pub enum Reply {
    Text(String),
    Resume(Resume),
    /// Resumes, and an empty line at the next stop does so again.
    Repeatable(Resume),
}

pub fn obey(stop: &mut Stop, line: &str) -> Result<Reply, String> {
    let (name, rest) = line.split_at(line.find([' ', '\t', '/']).unwrap_or(line.len()));
    let rest = rest.trim();
    let count = || optional(rest, number).map(|count| count.unwrap_or(1));
    let bare = || if rest.is_empty() { Ok(()) } else { Err(format!("'{name}' takes no argument")) };
    Ok(Reply::Text(match name {
        "continue" | "cont" | "c" | "run" | "r" => {
            return bare().map(|()| Reply::Repeatable(Resume::Continue));
        }
        "step" | "s" => return Ok(Reply::Repeatable(Resume::Step(count()?))),
        "next" | "n" => return Ok(Reply::Repeatable(Resume::Next(count()?))),
        "finish" | "fin" => return bare().and_then(|()| finish(stop)),
        "detach" => return bare().map(|()| Reply::Resume(Resume::Detach)),
        "quit" | "q" => return bare().map(|()| Reply::Resume(Resume::Quit)),
        "item" | "thread" => return switch(stop, optional(rest, item_id)?),
        "break" | "b" | "tbreak" => {
            let request = break_request(rest, stop.position(), name == "tbreak")?;
            show::breakpoint(stop.add_breakpoint(request))
        }
        "watch" => show::watchpoint(stop.add_watchpoint(Expression::parse(rest)?)?),
        "delete" | "d" => stop.points().delete(optional(rest, number)?).map(|()| String::new())?,
        "print" | "p" => {
            let (expression, format) = formatted(rest)?;
            format!("{} = {}", expression.text, stop.evaluate(&expression)?.text(format))
        }
        "lanes" => {
            let (expression, format) = formatted(rest)?;
            // A mistake that the focus shows is answered once.
            stop.evaluate(&expression)?;
            show::lanes(stop, |lane, _| show::value(stop.evaluate_for(lane, &expression), format))
        }
        "backtrace" | "bt" | "where" => bare().map(|()| show::backtrace(stop))?,
        "frame" | "f" => choose_frame(stop, optional(rest, number)?.unwrap_or(stop.frame()))?,
        "up" => bare().and_then(|()| choose_frame(stop, stop.frame() + 1))?,
        "down" => bare().and_then(|()| choose_frame(stop, stop.frame().wrapping_sub(1)))?,
        "info" | "i" => match rest {
            "locals" => show::locals(stop),
            "breakpoints" | "break" | "b" | "watchpoints" => show::points(stop.points()),
            "items" | "threads" => show::lanes(stop, |_, lane| show::place(lane.position)),
            _ => return Err("'info' takes locals, breakpoints or items".into()),
        },
        "list" | "l" => show::listing(stop.position(), optional(rest, number)?)?,
        "help" | "h" => include_str!("help.txt").into(),
        _ => return Err(format!("there is no command '{name}'; 'help' lists them")),
    }))
}

fn finish(stop: &Stop) -> Result<Reply, String> {
    stop.backtrace().get(stop.frame() + 1).ok_or("the kernel has no caller to return to")?;
    Ok(Reply::Resume(Resume::Finish))
}

fn switch(stop: &mut Stop, id: Option<[u64; 3]>) -> Result<Reply, String> {
    if id.map_or(Ok(true), |id| stop.switch_to(id))? {
        return Ok(Reply::Text(show::stop(stop, Cause::Arrival)));
    }
    console::say(&format!("Running on to {}.", stop.focus_name()));
    Ok(Reply::Resume(Resume::Step(1)))
}

fn choose_frame(stop: &mut Stop, frame: usize) -> Result<String, String> {
    stop.choose_frame(frame)?;
    Ok(format!(
        "#{frame}  {}\n{}",
        show::place(stop.position()),
        show::source_line(stop.position())
    ))
}
