//! The values that an initialiser has so far, which its later entries may replace.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::tree::{Expr, Initializer};

/// Some bytes of the object. A stretch sorts before those that lie inside it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Stretch {
    offset: u64,
    size: Reverse<u64>,
}

impl Stretch {
    pub fn new(offset: u64, size: u64) -> Self {
        Self { offset, size: Reverse(size) }
    }

    pub fn moved_back(self, bytes: u64) -> Self {
        Self { offset: self.offset - bytes, ..self }
    }

    fn end(self) -> u64 {
        self.offset + self.size.0
    }

    /// The stretches that sort between these are the ones inside it.
    fn inside(self) -> std::ops::Range<Self> {
        self..Self::new(self.end(), u64::MAX).max(self)
    }
}

/// A value may lie inside that of an aggregate, as `.s.a = 1` does after `.s = t`. It is then
/// stored later.
#[derive(Default)]
pub(super) struct Items {
    values: BTreeMap<Stretch, Expr>,
    /// The member that was last initialised, of the union at each place and depth of nesting.
    members: FxHashMap<(Stretch, u32), u64>,
}

impl Items {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn has(&self, stretch: Stretch) -> bool {
        self.values.contains_key(&stretch)
    }

    pub fn inside(&self, stretch: Stretch) -> Vec<(Stretch, Expr)> {
        self.values.range(stretch.inside()).map(|(&at, value)| (at, value.clone())).collect()
    }

    pub fn clear(&mut self, stretch: Stretch) {
        self.values.extract_if(stretch.inside(), |_, _| true).for_each(drop);
    }

    pub fn insert(&mut self, stretch: Stretch, value: Expr) {
        self.values.insert(stretch, value);
    }

    /// Notes the member of a union that is being initialised, and says if another one was before.
    pub fn changes_member(&mut self, union: Stretch, depth: u32, member: u64) -> bool {
        self.members.insert((union, depth), member).is_some_and(|earlier| earlier != member)
    }

    /// `size` is that of the object.
    pub fn finish(self, size: u64) -> Initializer {
        let (mut end, mut has_gaps) = (0, false);
        for stretch in self.values.keys() {
            has_gaps |= stretch.offset > end;
            end = end.max(stretch.end());
        }
        let items = self.values.into_iter().map(|(at, value)| (at.offset, value)).collect();
        Initializer { items, has_gaps: has_gaps || end < size }
    }
}
