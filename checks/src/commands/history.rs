//! The uses of one piece of memory that a later command could still conflict with.
//!
//! A use is dropped only when nothing can be missed by that: when every command to come follows it,
//! or when a later use stands for it. That one follows it and conflicts with all that it does, so a
//! command that is not after the first is not after the second either.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::{Doubt, How, MapCommand, MemoryUse, Region, RegionMap};
use crate::clock::{Clock, EventId};
use crate::finding::counted;
use crate::headroom::Headroom;
use crate::{Finding, Kind};

const LEAST_USES_TO_TIDY: usize = 64;
const LEAST_USES_TO_SUMMARISE: usize = 64;
/// More than a record takes, with its text and its share of the tables.
const RECORD_BYTES: usize = 1024;

/// The uses of one memory object and of those that share its bytes, or of the host's memory.
#[derive(Debug, Default)]
pub struct UseHistory(Mutex<Tables>);

#[derive(Debug, Default)]
struct Tables {
    /// A search leaves out the classes that cannot conflict, such as 100,000 other reads.
    by_class: BTreeMap<Class, Table>,
    /// The records that the last tidying left, and those that were added since.
    kept: usize,
    added: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Class {
    /// Whether it is a mapping whose unmap has not started.
    is_open: bool,
    writes: bool,
    is_partial: bool,
    is_atomic: bool,
}

#[derive(Debug, Default)]
struct Table {
    /// Each under the command that ends it, or under its map command while it is open.
    records: RegionMap<BTreeMap<EventId, Box<Record>>>,
    /// All those commands. One that follows them needs no search, which is the usual case.
    commands: Clock,
    /// The same for single regions that many records overlap, such as a buffer that is written a
    /// word at a time while another queue is at work elsewhere in it.
    summaries: BTreeMap<Region, Summary>,
    /// The records that were added since the last tidying, from which summaries catch up.
    added: Vec<(Region, EventId)>,
}

#[derive(Debug, Default)]
struct Summary {
    commands: Clock,
    records: usize,
    /// How many of [`Table::added`] it has taken in.
    caught_up: usize,
}

impl Table {
    /// True only if `past` has all the records that overlap the region. It does not search them.
    fn is_surely_over(&mut self, region: Region, past: &Clock) -> bool {
        past.includes(&self.commands)
            || self.summaries.get_mut(&region).is_some_and(|summary| {
                let news = &self.added[summary.caught_up..];
                if news.len() > summary.records {
                    return false;
                }
                for (_, command) in news.iter().filter(|(it, _)| it.shared_bytes(&region) > 0) {
                    summary.commands.learn(*command);
                }
                summary.caught_up = self.added.len();
                past.includes(&summary.commands)
            })
    }

    fn summarise(&mut self, region: Region) {
        let mut summary = Summary { caught_up: self.added.len(), ..Summary::default() };
        for &command in self.records.overlapping(region).flat_map(|(_, records)| records.keys()) {
            summary.commands.learn(command);
            summary.records += 1;
        }
        self.summaries.insert(region, summary);
    }
}

#[derive(Debug)]
struct Record {
    used: MemoryUse,
    /// For a mapping.
    map_command: Option<EventId>,
}

impl UseHistory {
    /// Checks and records a use by `command`, which follows `past`, and `polled` in practice. `noun`
    /// names the memory.
    pub(super) fn add(
        &self,
        used: MemoryUse,
        command: EventId,
        [past, polled]: [&Clock; 2],
        noun: &str,
    ) -> Option<Finding> {
        let mut tables = self.0.lock();
        if let How::Unmaps(map) = &used.how {
            return tables.unmap(map, &used, command, [past, polled]);
        }
        let finding = tables.check(&used, [past, polled], noun);
        let map_command = match &used.how {
            How::Maps(map) if map.0.set(Some(command)).is_err() => return finding,
            How::Maps(_) => Some(command),
            _ => None,
        };
        tables.insert(Class::of(&used), command, Box::new(Record { used, map_command }));
        finding
    }

    /// Each time that the records have doubled, drops those that all commands to come follow. If
    /// the rest have no room to double again, drops them too, and says so.
    pub(super) fn tidy(&self, past_of_all_to_come: impl FnOnce() -> Clock) -> Option<Finding> {
        let mut tables = self.0.lock();
        if tables.added < tables.kept.max(LEAST_USES_TO_TIDY) {
            return None;
        }
        let (past, mut kept) = (past_of_all_to_come(), 0);
        for (class, table) in &mut tables.by_class {
            (table.summaries, table.added) = Default::default();
            table.records.retain(|records| {
                records.retain(|&command, _| class.is_open || !past.knows(command));
                kept += records.len();
                !records.is_empty()
            });
        }
        (tables.kept, tables.added) = (kept, 0);
        let headroom = Headroom::default();
        if !headroom.take(kept * RECORD_BYTES) {
            *tables = Tables::default();
        }
        headroom.finding(None, "conflicts with earlier commands")
    }

    /// Drops the uses of memory that is being freed, whose address may be given out again.
    pub fn forget(&self, region: Region) {
        self.0.lock().by_class.values_mut().for_each(|table| table.records.remove_covered(region));
    }
}

impl Class {
    fn of(MemoryUse { writes, how, .. }: &MemoryUse) -> Self {
        let (is_open, is_partial) = (matches!(how, How::Maps(_)), matches!(how, How::Partly));
        Self { is_open, writes: *writes, is_partial, is_atomic: how.is_atomic() }
    }
}

impl Tables {
    fn check(
        &mut self,
        new: &MemoryUse,
        [past, polled]: [&Clock; 2],
        noun: &str,
    ) -> Option<Finding> {
        let (own, mut warning, mut undecided) = (Class::of(new), None, None);
        for (class, table) in &mut self.by_class {
            // A kernel's arguments have been compared with mappings as it started.
            let is_done = matches!(new.how, How::Seen { argument, .. }
                if class.is_partial || class.is_open && argument.is_some());
            let can_conflict = (own.writes || class.writes)
                && !(own.is_partial && class.is_partial)
                && !(own.is_atomic && class.is_atomic)
                && !is_done;
            if !can_conflict || !class.is_open && table.is_surely_over(new.region, past) {
                continue;
            }
            let is_sure = |old: &Region| {
                (!own.is_partial || class.is_open || old.covers(&new.region))
                    && (!class.is_partial || new.region.covers(old))
            };
            let overlapping = table.records.overlapping(new.region).filter(|(old, _)| is_sure(old));
            let mut searched = 0;
            for (&command, old) in overlapping.flat_map(|(_, records)| records) {
                searched += 1;
                let is_over = !class.is_open && past.knows(command)
                    || is_known_already(new, &old.used)
                    || is_known_already(&old.used, new);
                let is_mapped =
                    old.map_command.is_some_and(|map| past.knows(map) || polled.knows(map));
                let doubt = new.how.doubt().or(old.used.how.doubt());
                match new.how {
                    _ if is_over => {}
                    _ if !class.is_open && polled.knows(command) => {
                        if doubt.is_none() {
                            warning.get_or_insert_with(|| ordered_by_polling(&old.used, new, noun));
                        }
                    }
                    _ if let Some(doubt) = doubt => {
                        undecided.get_or_insert_with(|| perhaps_unordered([&old.used, new], doubt));
                    }
                    How::ForHost if is_mapped => {}
                    _ if is_mapped => return Some(still_mapped(&old.used, new)),
                    _ => return Some(unordered_commands(&old.used, new, noun)),
                }
            }
            // It follows all that it covers, and stands for them in later searches.
            if own.writes
                && matches!(new.how, How::Wholly | How::Seen { doubt: None, is_atomic: false, .. })
            {
                table.records.remove_covered(new.region);
            }
            if searched >= LEAST_USES_TO_SUMMARISE && !class.is_open {
                table.summarise(new.region);
            }
        }
        undecided.or(warning)
    }

    fn insert(&mut self, class: Class, command: EventId, record: Box<Record>) {
        let table = self.by_class.entry(class).or_default();
        let records = table.records.entry(record.used.region);
        if !class.is_open {
            let earlier_in_chain = EventId { position: 0, ..command }..command;
            records.extract_if(earlier_in_chain, |_, _| true).for_each(drop);
            table.commands.learn(command);
            table.added.push((record.used.region, command));
        }
        records.insert(command, record);
        self.added += 1;
    }

    /// Ends a mapping. A command that started during it has found it already.
    fn unmap(
        &mut self,
        map: &MapCommand,
        used: &MemoryUse,
        command: EventId,
        pasts: [&Clock; 2],
    ) -> Option<Finding> {
        if map.cancel() {
            return Some(unmap_before_map());
        }
        let (map_command, closed) = ((*map.0.get()?)?, Class::of(used));
        let open = &mut self.by_class.get_mut(&Class { is_open: true, ..closed })?.records;
        let record = open.entry(used.region).remove(&map_command);
        if open.entry(used.region).is_empty() {
            open.remove(used.region);
        }
        self.insert(closed, command, record?);
        (!pasts.iter().any(|past| past.knows(map_command))).then(unmap_before_map)
    }
}

/// Whether `seen` adds nothing to the conflict that its kernel's argument has with `other`.
fn is_known_already(seen: &MemoryUse, other: &MemoryUse) -> bool {
    matches!(seen.how, How::Seen { argument: Some(whole), .. } if other.region.covers(&whole))
        && !matches!(other.how, How::Seen { .. })
}

const HOW_TO_ORDER: &str =
    "put one command's event in the other's wait list, or call clFinish between them";

pub(super) fn verb(writes: bool, is_atomic: bool) -> &'static str {
    match (writes, is_atomic) {
        (true, true) => "atomically changes",
        (false, true) => "atomically reads",
        (true, false) => "writes",
        (false, false) => "reads",
    }
}

fn action(used: &MemoryUse) -> String {
    let verb = match used.how {
        How::Frees => "frees",
        _ => verb(used.writes, used.how.is_atomic()),
    };
    format!("{} {verb}", used.user)
}

fn still_mapped(mapping: &MemoryUse, used: &MemoryUse) -> Finding {
    let purpose = if mapping.writes { "writing" } else { "reading" };
    let message = format!("{} memory that is still mapped for {purpose}", action(used));
    let help = "unmap the memory, and make this command wait for the unmap";
    Finding::on_host(Kind::MappedBuffer, used.kernel.as_deref(), message, help)
}

fn unmap_before_map() -> Finding {
    let message = "a map command and the unmap that undoes it run in no defined order".into();
    Finding::on_host(Kind::UnorderedCommands, None, message, HOW_TO_ORDER)
}

fn ordered_by_polling(one: &MemoryUse, other: &MemoryUse, noun: &str) -> Finding {
    let mut finding = unordered_commands(one, other, noun).into_warning();
    finding.place.message += " but for a query of an event's status";
    finding.help = "a query is no synchronisation: call clWaitForEvents, or use a wait list".into();
    finding
}

fn perhaps_unordered(mut uses: [&MemoryUse; 2], doubt: Doubt) -> Finding {
    uses.sort_by_key(|used| &used.user);
    let reason = doubt.reason();
    let [one, other] = uses.map(|used| &used.user);
    let message =
        format!("{one} and {other} may conflict in shared memory, in no defined order: {reason}");
    let kernel = uses.iter().find_map(|used| used.kernel.as_deref());
    Finding::on_host(Kind::Unchecked, kernel, message, HOW_TO_ORDER)
}

fn unordered_commands(one: &MemoryUse, other: &MemoryUse, noun: &str) -> Finding {
    // Which of them ran first is chance, and must not show.
    let mut uses = [one, other];
    uses.sort_by_key(|used| (!used.writes, &used.user));
    let [first, second] = uses;
    // Which of a kernel's runs of bytes was found first is chance too.
    let bytes = match uses.iter().any(|used| matches!(used.how, How::Seen { .. })) {
        true => "bytes".into(),
        false => counted(first.region.shared_bytes(&second.region) as u64, "byte"),
    };
    let (one, other) = (action(first), action(second));
    let message = format!("{one} and {other} the same {bytes} of {noun}, in no defined order");
    let kernel = first.kernel.as_deref().or(second.kernel.as_deref());
    let is_assumed = |used: &&MemoryUse| used.kernel.is_some() && matches!(used.how, How::Wholly);
    let note = (uses.iter().any(is_assumed))
        .then_some("; a kernel counts as using all of each buffer or sub-buffer");
    let help = [HOW_TO_ORDER, note.unwrap_or_default()].concat();
    Finding::on_host(Kind::UnorderedCommands, kernel, message, &help)
}
