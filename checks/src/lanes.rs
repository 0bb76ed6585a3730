//! Which work-items the lanes of a batch are.

use std::ops::Range;

use refcl_interp::{BatchShape, CHUNK, Column, Mask, NdRange, WorkItem};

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

/// Whether `suspicion` is zero for the value in each of these lanes. If it has no branch, a whole
/// chunk is done with vector code. Single lanes are looked at only in a chunk that fails.
#[inline]
pub fn all_clear(values: &Column, mask: &Mask, suspicion: impl Fn(u64) -> u64) -> bool {
    fn in_chunks<T: Copy>(values: &[T], mask: &Mask, suspicion: impl Fn(T) -> u64) -> bool {
        mask.chunks().all(|(chunk, active)| {
            let values = &values.as_chunks::<CHUNK>().0[chunk];
            values.iter().fold(0, |any, &value| any | suspicion(value)) == 0
                || (0..CHUNK).all(|lane| active >> lane & 1 == 0 || suspicion(values[lane]) == 0)
        })
    }
    match *values {
        Column::Same(value) => suspicion(value) == 0,
        Column::Bits32(values) => in_chunks(values, mask, |value| suspicion(value.into())),
        Column::Bits64(values) => in_chunks(values, mask, suspicion),
        _ => mask.lanes().all(|lane| suspicion(values.get(lane)) == 0),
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
