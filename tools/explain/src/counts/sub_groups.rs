//! Cuts the running lanes of a batch into sub-groups. The lanes seldom change from one instruction
//! to the next, so the last answer is kept.

use std::ops::Range;

use refcl_interp::{BatchShape, Mask};

use crate::model::Model;

/// A sub-group that has some lane running.
pub struct SubGroup<'a> {
    /// The linear id of its work-group.
    pub group: u64,
    /// Its first lane, running or not.
    pub first: usize,
    /// Those that are running.
    pub lanes: &'a [usize],
}

impl SubGroup<'_> {
    /// The running lanes, if they are all neighbours.
    pub fn as_run(&self) -> Option<Range<usize>> {
        let run = self.lanes[0]..self.lanes[0] + self.lanes.len();
        (self.lanes.last() == Some(&(run.end - 1))).then_some(run)
    }
}

pub struct SubGroups {
    model: Model,
    shape: BatchShape,
    mask: Mask,
    /// Counts the times that the mask has changed.
    pub changes: u64,
    lanes: Vec<usize>,
    /// Each sub-group's work-group, its first lane, and its part of `lanes`.
    parts: Vec<(u64, usize, Range<usize>)>,
}

impl SubGroups {
    pub fn new(model: Model, shape: BatchShape) -> Self {
        Self { model, shape, mask: Mask::EMPTY, changes: 0, lanes: Vec::new(), parts: Vec::new() }
    }

    #[inline]
    pub fn of(&mut self, mask: &Mask) -> impl ExactSizeIterator<Item = SubGroup<'_>> {
        if self.mask != *mask {
            self.cut(mask);
        }
        let lanes = &self.lanes;
        (self.parts.iter()).map(|(group, first, part)| SubGroup {
            group: *group,
            first: *first,
            lanes: &lanes[part.clone()],
        })
    }

    /// Of the mask that was last asked about.
    pub fn running_lanes(&self) -> usize {
        self.lanes.len()
    }

    #[inline(never)]
    fn cut(&mut self, mask: &Mask) {
        self.mask.assign(mask);
        self.changes += 1;
        self.lanes.clear();
        mask.runs().for_each(|run| self.lanes.extend(run));
        self.parts.clear();
        let mut done = 0;
        while let Some(&lane) = self.lanes.get(done) {
            let all = self.model.sub_group_of(self.shape, lane);
            let end = done + self.lanes[done..].partition_point(|&it| it < all.end);
            self.parts.push((self.shape.linear_group(lane), all.start, done..end));
            done = end;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sub_group_ends_with_its_work_group() {
        let model = Model { sub_group_size: 32, line_bytes: 128, banks: 32 };
        let mut all =
            SubGroups::new(model, BatchShape { first_group: 0, groups: 2, group_size: 40 });
        let mut cut = |lanes| {
            Vec::from_iter(all.of(&Mask::from_range(lanes)).map(|it| (it.first, it.lanes.len())))
        };
        assert_eq!(cut(30..75), [(0, 2), (32, 8), (40, 32), (72, 3)]);
        assert_eq!(cut(33..34), [(32, 1)]);
    }
}
