//! A stopped kernel: reads commands and carries them out, until one lets it run.

use refcl_builtins::types::AddressSpace;
use refcl_checks::Describer;
use refcl_interp::{Memory, NdRange};
use refcl_ir::Site;

use super::command::{BreakRequest, Command, HELP, ItemId, Place};
use super::expression::{Context, Expression};
use super::observer::Group;
use super::points::{Owner, Watchpoint};
use super::{Focus, Goal, Session};
use crate::outline::Line;
use crate::value::Radix;
use crate::words::counted;

pub struct Stop<'a> {
    group: &'a Group<'a>,
    session: &'a mut Session,
    memory: &'a dyn Memory,
    /// The chosen one of the focus's calls, from the innermost.
    frame: usize,
}

enum Reply {
    Text(String),
    Resume(Goal),
}

impl<'a> Stop<'a> {
    /// `lane` becomes the focus.
    pub fn new(
        group: &'a Group<'a>,
        session: &'a mut Session,
        memory: &'a dyn Memory,
        lane: usize,
    ) -> Self {
        session.focus = Focus { group: group.shape.first_group, local: lane };
        Self { group, session, memory, frame: 0 }
    }

    /// `cause` is the start of the sentence that says where the kernel is.
    pub fn prompt(self, cause: &str) {
        self.session.console.say(&format!("{cause}{}", self.position()));
        self.converse();
    }

    /// Names the work-item and the function only if they are not those of the last stop.
    pub fn prompt_after_step(self) {
        if self.session.shown == Some((self.session.focus, self.site().inlined_at)) {
            self.session.console.say(&self.group.source_line(self.site()));
            self.converse();
        } else {
            self.prompt("In ");
        }
    }

    fn converse(mut self) {
        self.session.goal = loop {
            self.session.shown = Some((self.session.focus, self.site().inlined_at));
            let Some(line) = self.session.console.read() else { break Goal::Detached };
            let command = match &self.session.repeatable {
                Some(last) if line.is_empty() => Ok(last.clone()),
                None if line.is_empty() => continue,
                _ => Command::parse(&line),
            };
            self.session.repeatable = command.clone().ok().filter(Command::repeats);
            match command.and_then(|command| self.obey(command)) {
                Ok(Reply::Resume(goal)) => break goal,
                Ok(Reply::Text(text)) => self.session.console.say(&text),
                Err(problem) => self.session.console.say(&format!("error: {problem}")),
            }
        };
    }

    fn lane(&self) -> usize {
        self.session.focus.local
    }

    fn calls(&self) -> Vec<Site> {
        self.group.calls(self.lane())
    }

    fn site(&self) -> Site {
        self.calls()[self.frame]
    }

    fn context(&self) -> Context<'a> {
        self.group.context(self.memory, self.lane(), self.site())
    }

    fn position(&self) -> String {
        let (group, site) = (self.group, self.site());
        let (who, state) = (group.work_item_name(self.lane()), group.state(self.lane()));
        let state = state.map(|state| format!(" ({state})")).unwrap_or_default();
        format!("{who}, {}{state}\n{}", group.place(site), group.source_line(site))
    }

    fn obey(&mut self, command: Command) -> Result<Reply, String> {
        let (group, depth) = (self.group, self.calls().len() - self.frame);
        let resume = |goal| Ok(Reply::Resume(goal));
        Ok(Reply::Text(match command {
            Command::Continue => return resume(Goal::Nothing),
            Command::Step(count) => return resume(Goal::Lines { count, depth: usize::MAX }),
            Command::Next(count) => return resume(Goal::Lines { count, depth }),
            Command::Finish if depth == 1 => {
                return Err("the kernel has no caller to return to".into());
            }
            Command::Finish => return resume(Goal::Return { depth }),
            Command::Detach => return resume(Goal::Detached),
            Command::Quit => return resume(Goal::Quit),
            Command::Item(Some(id)) => return self.switch_to(id),
            Command::Item(None) => format!("In {}", self.position()),
            Command::Break(request) => self.add_breakpoint(request),
            Command::Watch(expression) => self.add_watchpoint(&expression)?,
            Command::Delete(number) => {
                self.session.points.delete(number).map(|()| String::new())?
            }
            Command::Print(expression, radix) => {
                format!("{} = {}", expression.text, self.context().text(&expression, radix)?)
            }
            Command::Lanes(expression, radix) => {
                self.context().text(&expression, radix)?;
                let context = |lane| group.context(self.memory, lane, self.site());
                let value = |lane| context(lane).text(&expression, radix);
                group.by_lanes(|lane| value(lane).unwrap_or_else(|problem| format!("<{problem}>")))
            }
            Command::Items => group.by_lanes(|lane| group.place(group.calls(lane)[0])),
            Command::Backtrace => group.backtrace(self.lane()),
            Command::Frame(frame) => self.choose_frame(frame.or(Some(self.frame)))?,
            Command::Up => self.choose_frame(Some(self.frame + 1))?,
            Command::Down => self.choose_frame(self.frame.checked_sub(1))?,
            Command::Locals => group.locals(self.memory, self.lane(), self.site()),
            Command::Breakpoints => self.list_points(),
            Command::List(line) => group.listing(self.site(), line)?,
            Command::Help => HELP.into(),
        }))
    }

    fn choose_frame(&mut self, frame: Option<usize>) -> Result<String, String> {
        let count = self.calls().len();
        let problem = || format!("the backtrace has {}", counted(count as u64, "frame"));
        self.frame = frame.filter(|&frame| frame < count).ok_or_else(problem)?;
        let (group, site) = (self.group, self.site());
        Ok(format!("#{}  {}\n{}", self.frame, group.place(site), group.source_line(site)))
    }

    fn switch_to(&mut self, id: ItemId) -> Result<Reply, String> {
        let debugger = self.group.debugger;
        let focus = locate(&debugger.launch.range, id).ok_or("the launch has no such work-item")?;
        let is_here = focus.group == self.group.shape.first_group;
        if debugger.started.lock().get(&focus.group) == Some(&true) {
            return Err("that work-item's group has finished".into());
        }
        (self.session.focus, self.frame) = (focus, 0);
        if is_here {
            return Ok(Reply::Text(format!("In {}", self.position())));
        }
        let name = Describer::new(debugger.launch)
            .work_item(debugger.launch.range.work_item(focus.group, focus.local));
        self.session.console.say(&format!("Running on to {name}."));
        Ok(Reply::Resume(Goal::Lines { count: 1, depth: usize::MAX }))
    }

    fn add_breakpoint(&mut self, mut request: BreakRequest) -> String {
        let debugger = self.group.debugger;
        let here = Line::of(&debugger.launch.kernel.program().module().source, self.site().span);
        if let Place::Line { file, .. } =
            request.place.get_or_insert(Place::Line { file: None, line: here.line })
        {
            file.get_or_insert(here.file);
        }
        self.session.points.add_breakpoint(request, debugger.launch, debugger.outline).to_string()
    }

    fn add_watchpoint(&mut self, expression: &Expression) -> Result<String, String> {
        let (address, ty) = self.context().object(expression)?;
        let (reader, focus) = (self.group.reader(self.memory, self.lane()), self.session.focus);
        let value = reader.text(address, ty, Radix::Decimal)?;
        let owner = match reader.launch.allocations[address.allocation].space {
            AddressSpace::Private => Owner::WorkItem(focus),
            AddressSpace::Local => Owner::Group(focus.group),
            _ => Owner::Launch,
        };
        let points = &mut self.session.points;
        let (number, text) = (points.next_number(), expression.text.clone());
        let bytes = reader.source().types[ty].size;
        points.watchpoints.push(Watchpoint {
            number,
            text,
            address,
            ty,
            bytes,
            owner,
            value,
            writer: None,
        });
        Ok(format!("Watchpoint {number}: {}", expression.text))
    }

    fn list_points(&self) -> String {
        let points = &self.session.points;
        let breakpoints =
            points.breakpoints.iter().map(|it| format!("{it}, hit {}\n", counted(it.hits, "time")));
        let watchpoints =
            points.watchpoints.iter().map(|it| format!("Watchpoint {}: {}\n", it.number, it.text));
        let lines: String = breakpoints.chain(watchpoints).collect();
        if lines.is_empty() { "There are no breakpoints or watchpoints.".into() } else { lines }
    }
}

/// The work-item that has a global id.
fn locate(range: &NdRange, id: ItemId) -> Option<Focus> {
    let (mut group, mut local) = ([0; 3], [0; 3]);
    for axis in 0..3 {
        let index =
            id[axis].checked_sub(range.offset[axis]).filter(|&it| it < range.global[axis])?;
        let size = u64::from(range.local[axis]);
        (group[axis], local[axis]) = (index / size, index % size);
    }
    let linear = |[x, y, z]: [u64; 3], extent: [u64; 3]| (z * extent[1] + y) * extent[0] + x;
    let local = linear(local, range.local_size(group).map(u64::from)) as usize;
    Some(Focus { group: linear(group, range.group_counts()), local })
}
