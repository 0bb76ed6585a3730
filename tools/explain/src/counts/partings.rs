//! Says which branch each idle lane is waiting for.
//!
//! Each sub-group has a stack, as a GPU has: a branch that parts its lanes pushes those that came to
//! it. An entry is dropped once the running lanes are no longer a proper part of it, since its ways
//! have then met again or been left. So each entry holds the next, and the last holds the running
//! lanes. A lane that is in one entry and not in the next was parted from them by that entry's branch.

use std::collections::BTreeMap;

use refcl_interp::Mask;

use super::Activity;
use super::sub_groups::{SubGroup, SubGroups};

struct Parting {
    /// The index of the branch's probe.
    branch: usize,
    lanes: Mask,
    count: usize,
}

#[derive(Default)]
pub struct Partings {
    /// By the first lane of the sub-group.
    stacks: BTreeMap<usize, Vec<Parting>>,
    /// The lanes that each branch keeps idle in one step.
    idle: Vec<(usize, u64)>,
    /// The value of [`SubGroups::changes`] for which `idle` holds.
    mask_changes: Option<u64>,
}

impl Partings {
    pub fn part(&mut self, branch: usize, sub_group: &SubGroup) {
        let stack = self.stacks.entry(sub_group.first).or_default();
        // A loop that lanes leave one by one needs a single entry.
        if stack.last().is_none_or(|last| last.branch != branch) {
            let lanes = sub_group.lanes.iter().copied().collect();
            stack.push(Parting { branch, lanes, count: sub_group.lanes.len() });
        }
        self.mask_changes = None;
    }

    /// Charges one step of the running lanes to the branches, in `marks`.
    #[inline]
    pub fn charge(&mut self, sub_groups: &mut SubGroups, mask: &Mask, marks: &mut [Activity]) {
        if self.stacks.is_empty() {
            return;
        }
        let _ = sub_groups.of(mask);
        if self.mask_changes.replace(sub_groups.changes) != Some(sub_groups.changes) {
            self.idle.clear();
            sub_groups.of(mask).for_each(|sub_group| self.blame(&sub_group));
        }
        self.idle.iter().for_each(|&(branch, lanes)| marks[branch].kept_idle += lanes);
    }

    fn blame(&mut self, running: &SubGroup) {
        let Some(stack) = self.stacks.get_mut(&running.first) else { return };
        let mut inner = running.lanes.len();
        let is_over = |it: &mut Parting| {
            it.count <= inner || !running.lanes.iter().all(|&lane| it.lanes.contains(lane))
        };
        while stack.pop_if(is_over).is_some() {}
        for Parting { branch, count, .. } in stack.iter().rev() {
            self.idle.push((*branch, count.saturating_sub(inner) as u64));
            inner = *count;
        }
    }
}
