//! Finds the registers that decide what loops do next, which the engine compares to find a loop
//! that will never end.
//!
//! Between two visits to one place, lanes can only have run code that lies in cycles. So what counts
//! is what the branches and the effects in cycles are computed from. That leaves out a count of the
//! iterations that is only used afterwards. Also left out are values that die in the segment that
//! computes them, since lanes only ever rest between segments.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::allocate::Assignment;
use super::graph::{Action, Reg};
use super::listing::{Listing, Segment, SegmentId};
use super::tidy::needed_by;
use crate::analysis::Control;
use crate::bytecode::Location;

pub fn find(listing: &Listing, control: &Control, assignment: &Assignment) -> Box<[Location]> {
    let may_repeat = |it: &&Segment| it.innermost.is_some() || !control.is_structured;
    let needed = needed_by(listing.segments.values().filter(may_repeat));

    let mut computed_in: SecondaryMap<Reg, Option<SegmentId>> = SecondaryMap::new();
    let mut lasting = EntitySet::new();
    for (id, segment) in &listing.segments {
        for step in &segment.steps {
            match step.action {
                Action::Move { .. } => _ = lasting.insert(step.results[0]),
                _ => step.results.iter().for_each(|&reg| computed_in[reg] = Some(id)),
            }
        }
    }
    let mut changing = EntitySet::new();
    for (id, segment) in &listing.segments {
        lasting.extend(segment.reads().filter(|&reg| computed_in[reg] != Some(id)));
        if may_repeat(&segment) {
            changing.extend(segment.steps.iter().flat_map(|step| &step.results).copied());
        }
    }
    let state = needed.iter().filter(|&reg| lasting.contains(reg) && changing.contains(reg));
    state.filter_map(|reg| assignment.locations[reg]).collect()
}
