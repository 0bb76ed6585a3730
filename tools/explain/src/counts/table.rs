//! The counts as a table for the terminal.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use refcl_ir::printable;

use super::{AccessStats, Stats, Summary};
use crate::words::{counted, grouped, percent, sizes};

const MAX_SOURCE_CHARACTERS: usize = 72;

impl Display for Stats {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Summary { kernel, global, local, model, totals } = &self.summary;
        let active = percent(totals.activity.active_lanes, totals.activity.lane_slots(model));
        let (global, local) = (sizes(global), sizes(local));
        writeln!(
            f,
            "kernel '{kernel}': {global} work-items in groups of {local}, {active} of lanes active"
        )?;
        writeln!(
            f,
            "counts, not timings, for sub-groups of {} lanes, lines of {} bytes and {} banks",
            model.sub_group_size, model.line_bytes, model.banks
        )?;
        let mut accesses = BTreeMap::<_, Vec<_>>::new();
        self.accesses.iter().for_each(|it| accesses.entry(&it.place).or_default().push(it));
        for lines in self.lines.chunk_by(|one, next| one.place.file == next.place.file) {
            let file = printable(&lines[0].place.file);
            writeln!(f, "{:>6} {:>13} {:>6}  {file}", "line", "runs", "active")?;
            for line in lines {
                let active = match line.activity.lane_slots(model) {
                    0 => "-".into(),
                    slots => percent(line.activity.active_lanes, slots),
                };
                let text: String = line.text.trim().chars().take(MAX_SOURCE_CHARACTERS).collect();
                writeln!(
                    f,
                    "{:>6} {:>13} {active:>6}  {text}",
                    line.place.line,
                    grouped(line.runs)
                )?;
                for access in accesses.remove(&line.place).unwrap_or_default() {
                    writeln!(f, "{:31}{access}", "")?;
                }
            }
        }
        Ok(())
    }
}

impl Display for AccessStats {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { kind, space, memory, unit, traffic, .. } = self;
        let requests = counted(traffic.requests, "request");
        let cost = counted(traffic.cost.actual, unit.noun());
        write!(f, "{} {space} {memory}: {requests}, {cost}", kind.verb())?;
        match traffic.cost.excess() {
            0 => Ok(()),
            _ => write!(f, " ({} at best)", grouped(traffic.cost.ideal)),
        }
    }
}
