//! Vector clocks (Fidge 1988, Mattern 1989) over chains of events.
//!
//! A clock with an entry for each work-item or command would be too long. Events are instead put
//! in *chains*, in which each happens after the one before, such as the releases of one lock or
//! the commands of one queue (Agarwal and Garg's chain clocks, 2005). A clock holds how many events
//! it knows of each chain, and so knows an event if that count reaches the event's position. A new
//! event extends a chain whose last event it knows, and starts one only if there is none. There
//! are thus about as many chains as events that could run at once, and most clocks have one entry.
//!
//! A program may still have 100,000 independent commands, whose clocks are long and nearly equal.
//! So a clock is an immutable Patricia tree (Okasaki and Gill, 1998) that shares nodes with the
//! clocks that it was made from. A copy is free, and a join skips each pair of subtrees of which
//! one is already known to include the other.

use std::array;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::headroom::Headroom;

const LEAF_CHAINS: usize = 16;

/// The place of one event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EventId {
    pub chain: usize,
    /// From 1.
    pub position: u32,
}

/// A set of events that holds, with each event, the earlier ones of its chain.
#[derive(Clone, Debug, Default)]
pub struct Clock(Option<Arc<Node>>);

impl Clock {
    /// The memory of each node that [`Self::join`] counts.
    pub const NODE_BYTES: usize = size_of::<Node>();

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn knows(&self, EventId { chain, position }: EventId) -> bool {
        let mut next = self.0.as_ref();
        while let Some(node) = next.filter(|node| node.spans(chain)) {
            match &node.entries {
                Entries::Counts(counts) => return counts[chain - node.first] >= position,
                Entries::Halves(halves) => next = Some(&halves[node.half_of(chain)]),
            }
        }
        false
    }

    pub fn includes(&self, other: &Self) -> bool {
        other.0.as_ref().is_none_or(|other| self.0.as_ref().is_some_and(|own| own.includes(other)))
    }

    /// Learns all that `other` knows. Gives the number of nodes that it had to compare, which is
    /// also the most that it made.
    pub fn join(&mut self, other: &Self) -> usize {
        let mut compared = 0;
        match (&self.0, &other.0) {
            (Some(own), Some(other)) => self.0 = Some(merge(own, other, &mut compared)),
            (None, _) => *self = other.clone(),
            (_, None) => {}
        }
        compared
    }

    pub fn learn(&mut self, EventId { chain, position }: EventId) {
        let mut counts = [0; LEAF_CHAINS];
        counts[chain % LEAF_CHAINS] = position;
        self.join(&Self(Some(Node::new(chain, LEAF_CHAINS, Entries::Counts(counts)))));
    }
}

/// Gives events their places. Clocks of different `Chains` must not be mixed.
#[derive(Debug, Default)]
pub struct Chains {
    lengths: Vec<u32>,
}

impl Chains {
    pub fn can_grow(&self, headroom: &Headroom) -> bool {
        headroom.take_slot::<u32>(self.lengths.len(), self.lengths.capacity())
    }

    /// Adds to `clock` a new event, which follows all that the clock knows.
    pub fn extend(&mut self, clock: &mut Clock) -> EventId {
        let known = clock.0.as_ref().and_then(|root| self.known_to_its_end(root));
        let chain = known.unwrap_or_else(|| {
            self.lengths.push(0);
            self.lengths.len() - 1
        });
        self.lengths[chain] += 1;
        let event = EventId { chain, position: self.lengths[chain] };
        clock.learn(event);
        event
    }

    /// A chain whose last event the node knows.
    fn known_to_its_end(&self, node: &Node) -> Option<usize> {
        if node.knows_no_end.load(Relaxed) {
            return None;
        }
        let found = match &node.entries {
            Entries::Halves(halves) => halves.iter().find_map(|half| self.known_to_its_end(half)),
            Entries::Counts(counts) => (node.first..self.lengths.len())
                .zip(counts)
                .find(|&(chain, &count)| count == self.lengths[chain] && count < u32::MAX)
                .map(|(chain, _)| chain),
        };
        node.knows_no_end.store(found.is_none(), Relaxed);
        found
    }
}

/// The counts of the chains `first..first + width`. The width is a power of two, and divides
/// `first`. The atomic fields only save work: each notes a fact that stays true.
#[derive(Debug)]
struct Node {
    first: usize,
    width: usize,
    entries: Entries,
    id: u64,
    /// The ids of the last node that this one was found to include, and to be included in.
    includes: AtomicU64,
    included_in: AtomicU64,
    /// Chains only grow, so a node that knows the end of none never will.
    knows_no_end: AtomicBool,
}

#[derive(Debug)]
enum Entries {
    Counts([u32; LEAF_CHAINS]),
    /// A node from the lower half of the range, and one from the upper.
    Halves([Arc<Node>; 2]),
}

impl Node {
    fn new(chain: usize, width: usize, entries: Entries) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Relaxed);
        let (first, knows_no_end) = (chain - chain % width, AtomicBool::new(false));
        let (includes, included_in) = (id.into(), id.into());
        Arc::new(Self { first, width, entries, id, includes, included_in, knows_no_end })
    }

    fn spans(&self, chain: usize) -> bool {
        chain ^ self.first < self.width
    }

    fn half_of(&self, chain: usize) -> usize {
        usize::from(chain & (self.width / 2) != 0)
    }

    fn has(&self, entries: &Entries) -> bool {
        match (&self.entries, entries) {
            (Entries::Counts(own), Entries::Counts(others)) => own == others,
            (Entries::Halves(own), Entries::Halves(others)) => {
                own.iter().zip(others).all(|(own, other)| Arc::ptr_eq(own, other))
            }
            _ => false,
        }
    }

    fn is_known_to_include(&self, other: &Self) -> bool {
        self.id == other.id
            || self.includes.load(Relaxed) == other.id
            || other.included_in.load(Relaxed) == self.id
    }

    fn note_that_it_includes(&self, other: &Self) {
        if self.id != other.id {
            self.includes.store(other.id, Relaxed);
            other.included_in.store(self.id, Relaxed);
        }
    }

    fn includes(&self, other: &Self) -> bool {
        if self.is_known_to_include(other) {
            return true;
        }
        let includes = match (&self.entries, &other.entries) {
            _ if self.width < other.width || !self.spans(other.first) => false,
            (Entries::Counts(own), Entries::Counts(others)) => {
                own.iter().zip(others).all(|(own, other)| own >= other)
            }
            (Entries::Halves(own), Entries::Halves(others)) if self.width == other.width => {
                own.iter().zip(others).all(|(own, other)| own.includes(other))
            }
            (Entries::Halves(own), _) => own[self.half_of(other.first)].includes(other),
            (Entries::Counts(_), Entries::Halves(_)) => unreachable!("leaves are the narrowest"),
        };
        if includes {
            self.note_that_it_includes(other);
        }
        includes
    }
}

/// The greater count of each chain. It is one of the two nodes, if either will do.
fn merge(one: &Arc<Node>, other: &Arc<Node>, compared: &mut usize) -> Arc<Node> {
    if one.is_known_to_include(other) {
        return one.clone();
    } else if other.is_known_to_include(one) {
        return other.clone();
    }
    *compared += 1;
    let (wide, narrow) = if one.width >= other.width { (one, other) } else { (other, one) };
    let mut width = wide.width;
    let entries = match (&wide.entries, &narrow.entries) {
        _ if !wide.spans(narrow.first) => {
            width = 2 << (one.first ^ other.first).ilog2();
            let in_order = if one.first < other.first { [one, other] } else { [other, one] };
            Entries::Halves(in_order.map(Arc::clone))
        }
        (Entries::Counts(these), Entries::Counts(those)) => {
            Entries::Counts(array::from_fn(|chain| these[chain].max(those[chain])))
        }
        (Entries::Halves(these), Entries::Halves(those)) if narrow.width == width => {
            Entries::Halves(array::from_fn(|half| merge(&these[half], &those[half], compared)))
        }
        (Entries::Halves(halves), _) => {
            let (mut halves, half) = (halves.clone(), wide.half_of(narrow.first));
            halves[half] = merge(&halves[half], narrow, compared);
            Entries::Halves(halves)
        }
        (Entries::Counts(_), Entries::Halves(_)) => unreachable!("leaves are the narrowest"),
    };
    let unchanged = [one, other].into_iter().find(|node| node.has(&entries));
    let merged = unchanged.cloned().unwrap_or_else(|| Node::new(wide.first, width, entries));
    merged.note_that_it_includes(one);
    merged.note_that_it_includes(other);
    merged
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_clock_knows_the_events_that_lead_to_it_and_no_others() {
        let (mut random, mut chains) = (fastrand::Rng::with_seed(1), Chains::default());
        let mut events: Vec<(EventId, Clock, BTreeSet<usize>)> = Vec::new();
        for index in 0..1000 {
            let (mut clock, mut past) = (Clock::default(), BTreeSet::from([index]));
            for _ in 0..random.usize(..4).min(index) {
                let (_, earlier_clock, earlier_past) = &events[random.usize(..index)];
                clock.join(earlier_clock);
                past.extend(earlier_past);
            }
            events.push((chains.extend(&mut clock), clock, past));
        }
        for (_, clock, past) in &events {
            for (index, (event, other, _)) in events.iter().enumerate() {
                assert_eq!(
                    [clock.knows(*event), clock.includes(other)],
                    [past.contains(&index); 2]
                );
            }
        }
    }

    #[test]
    fn rounds_of_independent_events_share_chains_and_are_cheap_to_join() {
        const EVENTS: usize = 20_000;
        let (mut chains, mut host, mut compared) = (Chains::default(), Clock::default(), 0);
        for _ in 0..3 {
            let mut clocks = vec![host.clone(); EVENTS];
            clocks.iter_mut().for_each(|clock| _ = chains.extend(clock));
            fastrand::Rng::with_seed(1).shuffle(&mut clocks);
            compared += clocks.iter().map(|clock| host.join(clock)).sum::<usize>();
        }
        assert_eq!(chains.lengths, [3; EVENTS]);
        assert!(compared < 3 * EVENTS * 40, "{compared}");
    }
}
