//! Which work-items the lanes of a batch are.

use std::ops::Range;

use refcl_interp::{BatchShape, Mask, NdRange, WorkItem};

/// A work-item by its linear ids, which also order it among the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    pub group: u64,
    pub local: usize,
}

impl Item {
    pub fn of_lane(shape: BatchShape, lane: usize) -> Self {
        Self { group: shape.linear_group(lane), local: lane % shape.group_size }
    }

    pub fn in_range(self, range: &NdRange) -> WorkItem {
        range.work_item(self.group, self.local)
    }
}

/// Visits the stretches of neighbouring lanes that lie in one work-group, each with the group's
/// place in the batch.
pub fn for_each_run(mask: &Mask, shape: BatchShape, mut visit: impl FnMut(usize, Range<usize>)) {
    let mut group = 0;
    for mut run in mask.runs() {
        while !run.is_empty() {
            let group_end = (group + 1) * shape.group_size;
            if run.start >= group_end {
                group += 1;
                continue;
            }
            let end = run.end.min(group_end);
            visit(group, run.start..end);
            run.start = end;
        }
    }
}
