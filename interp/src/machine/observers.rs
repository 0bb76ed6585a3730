//! The observers of a batch, and who among them wants to hear what.
//!
//! Asking each observer at every access would cost more than most accesses do. What an observer watches
//! changes only when it is told something, so the answers are kept until then.

use std::ops::Range;

use cranelift_entity::EntityRef;
use refcl_ir::ProbeId;

use crate::{AllocationId, BatchObserver, Direction};

#[derive(Default)]
pub struct Observers<'a> {
    /// Each with the probes that it takes.
    all: Vec<(Box<dyn BatchObserver + 'a>, Range<u32>)>,
    /// For each allocation and direction, twice the `era` in which they were asked, plus one for a yes.
    answers: Vec<[u64; 2]>,
    /// Counts the times that they were told something.
    era: u64,
}

impl<'a> Observers<'a> {
    pub fn add(&mut self, observer: Box<dyn BatchObserver + 'a>) {
        let probes = observer.probes();
        self.all.push((observer, probes));
        self.era += 1;
    }

    pub fn clear(&mut self) {
        self.all.clear();
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn need_turn(&self) -> bool {
        self.all.iter().any(|(observer, _)| observer.needs_turn())
    }

    #[inline(always)]
    pub fn tell(&mut self, mut news: impl FnMut(&mut dyn BatchObserver)) {
        self.era += 1;
        self.all.iter_mut().for_each(|(observer, _)| news(&mut **observer));
    }

    /// Those that take a probe. The caller says if one has learnt something from it.
    #[inline(always)]
    pub fn of_probe(&mut self, id: ProbeId) -> impl Iterator<Item = &mut (dyn BatchObserver + 'a)> {
        let taking = self.all.iter_mut().filter(move |(_, probes)| probes.contains(&id.as_u32()));
        taking.map(|(observer, _)| &mut **observer)
    }

    pub fn forget_answers(&mut self) {
        self.era += 1;
    }

    /// Whether any needs to hear of such an access now.
    #[inline(always)]
    pub fn watch(&mut self, allocation: AllocationId, direction: Direction) -> bool {
        if self.all.is_empty() {
            return false;
        }
        match self.answers.get(allocation.index()).map(|both| both[direction as usize]) {
            Some(answer) if answer / 2 == self.era => answer % 2 == 1,
            _ => self.ask(allocation, direction),
        }
    }

    #[inline(never)]
    fn ask(&mut self, allocation: AllocationId, direction: Direction) -> bool {
        let watches = self.all.iter().any(|(observer, _)| observer.watches(allocation, direction));
        self.answers.resize(self.answers.len().max(allocation.index() + 1), [0; 2]);
        self.answers[allocation.index()][direction as usize] = 2 * self.era + u64::from(watches);
        watches
    }
}
