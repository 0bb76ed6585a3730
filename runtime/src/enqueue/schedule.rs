//! The commands and events of one family, and which command runs next.
//!
//! Each command and each user event is a node, whose number is the event that kernels see. Numbers are
//! never used twice, so a released event is always found out. A node is *complete* when it has ended
//! and all the commands that it enqueued are complete. Of the commands that wait for nothing, the
//! deepest runs first, which keeps the queues short, and among those the oldest.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use refcl_checks::{Finding, Kind, MemoryUse, ParentAccesses, Past, Place};
use refcl_interp::{Argument, NdRange, View};

use super::DeviceQueues;
use super::refusal::Refusal;
use crate::execute::Invocation;

/// How many generations may descend from a launch of the host's.
pub const MAX_DEPTH: u32 = 1 << 12;
/// How many commands and user events a family may make in all.
pub const MAX_COMMANDS: u64 = 1 << 20;
/// Keeps the check of a deep recursion linear.
const MOST_FOREBEARS: usize = 16;
/// What a command takes of its queue, with [`WORD_BYTES`] for each event that it waits for and each
/// argument, or an argument's own size if it is passed by value.
const COMMAND_BYTES: u64 = 64;
const WORD_BYTES: u64 = 8;

pub type Id = u64;
/// The host's launch. No kernel holds its event.
pub const ROOT: Id = 0;

/// Who makes a call.
pub struct Caller {
    pub launch: Id,
    pub kernel: String,
    /// Its message names the work-item.
    pub place: Place,
}

pub struct Command {
    pub queue: u64,
    pub wait_list: Vec<Id>,
    pub wants_event: bool,
    /// None for a marker.
    pub launch: Option<Invocation>,
}

/// A launch that is to run now.
pub struct Child {
    pub invocation: Invocation,
    pub past: Arc<Past>,
    pub forebears: Forebears,
}

/// The launches that may still be running when one that descends from them starts.
#[derive(Default)]
pub struct Forebears {
    nearest: Vec<Forebear>,
    /// Whether there are more, with which it is not compared.
    has_more: bool,
}

#[derive(Clone)]
struct Forebear {
    accesses: Arc<ParentAccesses>,
    /// The first on the way down from it.
    child: Id,
    /// Whether any on that way had one.
    has_wait_list: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Role {
    #[default]
    Launch,
    Marker,
    UserEvent,
}

#[derive(Default)]
struct Node {
    role: Role,
    /// None for the root.
    caller: Option<Caller>,
    depth: u32,
    references: u64,
    /// The events in its wait list that are not complete.
    blockers: usize,
    /// One until it has ended, and one for each command of its own that is not complete.
    unfinished: usize,
    has_failed: bool,
    waiters: Vec<Id>,
    /// Until it starts: its queue and the bytes that it takes there, and what it is to run.
    room: (u64, u64),
    launch: Option<Box<Invocation>>,
    forebears: Forebears,
    has_wait_list: bool,
    /// The launches that are sure to come before it, and once it is complete, before its waiters.
    past: Arc<Past>,
    /// A work-item counts as a nanosecond, so that times are repeatable. The second has its children's.
    times: [u64; 2],
    place_for_times: Option<View>,
}

pub struct Schedule {
    /// Those that are not complete, or that a kernel still holds.
    nodes: BTreeMap<Id, Node>,
    next_id: Id,
    ready: BTreeSet<(Reverse<u32>, Id)>,
    /// The bytes that each queue has left.
    room: BTreeMap<u64, u64>,
    held_events: u32,
    /// The first node that the running launch made.
    first_child: Id,
    /// Whether the family must end, as it would otherwise go on for too long.
    pub is_past_limit: bool,
    pub has_filled_queue: bool,
}

impl Schedule {
    pub fn new(queue_sizes: BTreeMap<u64, u32>) -> Self {
        Self {
            nodes: [(ROOT, Node { unfinished: 1, ..Node::default() })].into(),
            next_id: ROOT + 1,
            ready: BTreeSet::new(),
            room: queue_sizes.into_iter().map(|(queue, bytes)| (queue, bytes.into())).collect(),
            held_events: 0,
            first_child: ROOT + 1,
            is_past_limit: false,
            has_filled_queue: false,
        }
    }

    fn node(&mut self, id: Id) -> &mut Node {
        self.nodes.get_mut(&id).expect("a node stays while it is incomplete or held")
    }

    pub fn is_valid(&self, event: Id) -> bool {
        self.nodes.get(&event).is_some_and(|node| node.references > 0)
    }

    fn event(&mut self, event: Id) -> Result<&mut Node, Refusal> {
        self.nodes.get_mut(&event).filter(|node| node.references > 0).ok_or(Refusal::NoSuchEvent)
    }

    fn add(&mut self, role: Role, caller: Caller, is_held: bool) -> Result<Id, Refusal> {
        let depth = self.node(caller.launch).depth + u32::from(role == Role::Launch);
        if depth > MAX_DEPTH || self.next_id > MAX_COMMANDS {
            self.is_past_limit = true;
            return Err(if depth > MAX_DEPTH {
                Refusal::TooDeep
            } else {
                Refusal::TooManyCommands
            });
        }
        if is_held && self.held_events == DeviceQueues::MAX_EVENTS {
            return Err(Refusal::TooManyEvents);
        }
        self.held_events += u32::from(is_held);
        let (id, references, caller) = (self.next_id, is_held.into(), Some(caller));
        self.nodes
            .insert(id, Node { role, caller, depth, references, unfinished: 1, ..Node::default() });
        self.next_id += 1;
        Ok(id)
    }

    pub fn enqueue(&mut self, caller: Caller, command: Command) -> Result<Id, Refusal> {
        let Command { queue, wait_list, wants_event, launch } = command;
        let room = *self.room.get(&queue).ok_or(Refusal::NoSuchQueue)?;
        if !wait_list.iter().all(|&event| self.is_valid(event)) {
            return Err(Refusal::WaitList);
        }
        let arguments = launch.iter().flat_map(|it| &it.arguments).map(|it| match it {
            Argument::Bytes(bytes) => bytes.len() as u64,
            _ => WORD_BYTES,
        });
        let bytes = COMMAND_BYTES + WORD_BYTES * wait_list.len() as u64 + arguments.sum::<u64>();
        self.has_filled_queue |= bytes > room;
        let left = room.checked_sub(bytes).ok_or(Refusal::QueueIsFull)?;
        let (parent, role) =
            (caller.launch, if launch.is_some() { Role::Launch } else { Role::Marker });
        let id = self.add(role, caller, wants_event)?;
        self.room.insert(queue, left);
        self.node(parent).unfinished += 1;
        self.inherit_past(id, parent);

        let node = self.node(id);
        (node.room, node.launch, node.blockers) =
            ((queue, bytes), launch.map(Box::new), wait_list.len() + 1);
        node.has_wait_list = !wait_list.is_empty();
        for event in wait_list {
            match self.node(event) {
                Node { unfinished: 0, .. } => self.pass_on(event, id),
                node => node.waiters.push(id),
            }
        }
        self.unblock(id);
        Ok(id)
    }

    pub fn new_user_event(&mut self, caller: Caller) -> Result<Id, Refusal> {
        self.add(Role::UserEvent, caller, true)
    }

    pub fn retain(&mut self, event: Id) -> Result<(), Refusal> {
        self.event(event).map(|node| node.references += 1)
    }

    pub fn release(&mut self, event: Id) -> Result<(), Refusal> {
        self.event(event)?.references -= 1;
        self.held_events -= u32::from(!self.is_valid(event));
        self.forget_if_done(event);
        Ok(())
    }

    /// `setter` is the launch that does so.
    pub fn set_status(&mut self, event: Id, status: i32, setter: Id) -> Result<(), Refusal> {
        let node = self.event(event)?;
        if node.role != Role::UserEvent || node.unfinished == 0 {
            return Err(Refusal::NotAnOpenUserEvent);
        }
        if status > 0 {
            return Err(Refusal::UnfinishedStatus(status));
        }
        node.has_failed = status < 0;
        self.inherit_past(event, setter);
        self.finish_part(event);
        Ok(())
    }

    /// `place` has room for both times.
    pub fn profile(&mut self, event: Id, place: View) -> Result<(), Refusal> {
        let node = self.event(event)?;
        if node.role != Role::Launch || node.place_for_times.is_some() {
            return Err(Refusal::NotProfilable);
        }
        node.place_for_times = Some(place);
        if node.unfinished == 0 {
            node.store_times();
        }
        Ok(())
    }

    /// For the launch that has just run.
    pub fn give_to_children(
        &mut self,
        accesses: Option<Arc<ParentAccesses>>,
        forebears: &Forebears,
    ) {
        for (&child, node) in self.nodes.range_mut(self.first_child..) {
            let accesses = accesses.clone().filter(|it| it.may_conflict(child));
            let parent =
                accesses.map(|accesses| Forebear { accesses, child, has_wait_list: false });
            let mut all = parent.into_iter().chain(forebears.nearest.iter().cloned());
            let mut nearest = Vec::from_iter(all.by_ref().take(MOST_FOREBEARS));
            nearest.iter_mut().for_each(|it| it.has_wait_list |= node.has_wait_list);
            let has_more = forebears.has_more || all.next().is_some();
            node.forebears = Forebears { nearest, has_more };
        }
    }

    /// The next launch to run. Commands with nothing to run end on the way.
    pub fn start_next(&mut self) -> Option<(Id, Child)> {
        self.first_child = self.next_id;
        loop {
            let (_, id) = self.ready.pop_first()?;
            let (queue, bytes) = self.node(id).room;
            *self.room.entry(queue).or_default() += bytes;
            let node = self.node(id);
            let (launch, forebears) = (node.launch.take(), std::mem::take(&mut node.forebears));
            if let Some(launch) = launch.filter(|it| !node.has_failed && it.range.group_count() > 0)
            {
                let past = node.past.clone();
                return Some((id, Child { invocation: *launch, past, forebears }));
            }
            self.finish_part(id);
        }
    }

    pub fn end(&mut self, launch: Id, range: NdRange) {
        self.node(launch).times = [range.global.into_iter().fold(1, u64::saturating_mul); 2];
        self.finish_part(launch);
    }

    /// Notes that a node has ended, or that a command of its own is complete.
    fn finish_part(&mut self, mut id: Id) {
        loop {
            let node = self.node(id);
            node.unfinished -= 1;
            if node.unfinished > 0 {
                return;
            }
            node.store_times();
            let (has_failed, time) = (node.has_failed, node.times[1]);
            let parent = node.caller.as_ref().filter(|_| node.role != Role::UserEvent);
            let parent = parent.map(|caller| caller.launch);
            for waiter in std::mem::take(&mut node.waiters) {
                self.pass_on(id, waiter);
            }
            parent.inspect(|&parent| self.inherit_past(parent, id));
            self.forget_if_done(id);
            let Some(parent) = parent else { return };
            let node = self.node(parent);
            node.has_failed |= has_failed;
            node.times[1] = node.times[1].saturating_add(time);
            id = parent;
        }
    }

    /// Tells a command that an event in its wait list is complete.
    fn pass_on(&mut self, event: Id, waiter: Id) {
        self.inherit_past(waiter, event);
        self.node(waiter).has_failed |= self.nodes[&event].has_failed;
        self.unblock(waiter);
    }

    fn unblock(&mut self, id: Id) {
        let node = self.node(id);
        node.blockers -= 1;
        if node.blockers == 0 {
            let depth = node.depth;
            self.ready.insert((Reverse(depth), id));
        }
    }

    fn inherit_past(&self, later: Id, earlier: Id) {
        self.nodes[&later].past.include(&self.nodes[&earlier].past);
    }

    fn forget_if_done(&mut self, id: Id) {
        if id != ROOT && matches!(self.nodes[&id], Node { references: 0, unfinished: 0, .. }) {
            self.nodes.remove(&id);
        }
    }

    pub fn has_succeeded(&self) -> bool {
        matches!(self.nodes[&ROOT], Node { unfinished: 0, has_failed: false, .. })
    }

    /// A command that is left when nothing more can run.
    pub fn deadlock(&self) -> Option<Finding> {
        let action = "a command that never runs, as an event in its wait list is never complete";
        let help =
            "set the status of each user event, and let no command wait for its own ancestor";
        self.nodes.values().find(|it| it.blockers > 0)?.finding(Kind::EndlessWait, action, help)
    }

    pub fn leak(&self) -> Option<Finding> {
        let (action, help) =
            ("an event that is never released", "call release_event after its last use");
        let node = self.nodes.values().find(|it| it.references > 0)?;
        node.finding(Kind::Leak, action, help)
    }
}

impl Forebears {
    /// Those with a launch of `kernel` that made these `uses` of memory.
    pub fn conflicts(&self, kernel: &str, uses: &[MemoryUse]) -> Vec<Finding> {
        let conflict = |it: &Forebear| it.accesses.conflict(it.child, it.has_wait_list, uses);
        let undecided = (self.has_more && !uses.is_empty()).then(|| {
            let message = format!(
                "kernel '{kernel}' may start while over {MOST_FOREBEARS} of the launches that it \
                 descends from still use memory, and was compared with only the nearest"
            );
            let help = "enqueue children with CLK_ENQUEUE_FLAGS_WAIT_KERNEL";
            Finding::on_host(Kind::Unchecked, Some(kernel), message, help)
        });
        self.nearest.iter().filter_map(conflict).chain(undecided).collect()
    }
}

impl Node {
    fn store_times(&self) {
        if let Some(place) = &self.place_for_times {
            place.write(0, self.times.map(u64::to_le_bytes).as_flattened());
        }
    }

    /// Says that its caller makes `what`.
    fn finding(&self, kind: Kind, what: &str, help: &str) -> Option<Finding> {
        let Caller { kernel, place, .. } = self.caller.as_ref()?;
        let mut finding = Finding::on_host(kind, Some(kernel), String::new(), help);
        finding.place = place.clone();
        finding.place.message += &format!(" makes {what}");
        Some(finding)
    }
}
