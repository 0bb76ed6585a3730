//! The debugger's client for a terminal or a script, with gdb's habits. It turns lines into the
//! requests of [`refcl::debugger`], and the answers into text. It never knows how a kernel runs.

#![forbid(unsafe_code)]

mod command;
mod console;
mod show;
mod syntax;

use command::Reply;
use console::Console;
use refcl::debugger::{Cause, Client, Event, Resume, Stop};
use refcl::{Device, Settings};

/// As [`Device::new`], with the debugger on standard input and output if the settings ask for it.
pub fn device(settings: Settings) -> Device {
    if !settings.explain.debugs() {
        return Device::new(settings);
    }
    let console = Console::new(settings.explain.debug_script.as_deref());
    Device::with_debugger(settings, Terminal { console, repeatable: None })
}

#[derive(Debug)]
struct Terminal {
    console: Console,
    /// What an empty line does.
    repeatable: Option<Resume>,
}

impl Client for Terminal {
    fn tell(&mut self, event: Event) {
        console::say(&show::event(event));
    }

    fn stopped(&mut self, stop: &mut Stop, cause: Cause) -> Resume {
        console::say(&show::stop(stop, cause));
        while let Some(line) = self.console.read() {
            match self.repeatable.take() {
                Some(last) if line.is_empty() => return *self.repeatable.insert(last),
                None if line.is_empty() => continue,
                _ => {}
            }
            match command::obey(stop, &line) {
                Ok(Reply::Text(text)) => console::say(&text),
                Ok(Reply::Resume(resume)) => return resume,
                Ok(Reply::Repeatable(resume)) => return *self.repeatable.insert(resume),
                Err(problem) => console::say(&format!("error: {problem}")),
            }
        }
        Resume::Detach
    }
}
