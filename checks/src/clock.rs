//! Vector clocks over chains of events, since one entry for each work-item or command would be
//! too many.
//!
//! A chain is a sequence of events in which each happens after the one before, such as the
//! releases of one lock or the commands of one queue. A clock holds the latest event that is known
//! of each chain. A new event extends a chain whose end it knows, so most clocks have one entry.

use std::sync::Arc;

/// Past this a clock is taken to know everything: faults may be missed, but none invented.
const MAX_CHAINS_IN_CLOCK: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub chain: u32,
    position: u32,
}

#[derive(Clone, Debug, Default)]
pub enum Clock {
    #[default]
    Empty,
    /// Sorted by chain.
    Links(Arc<Vec<Link>>),
    Everything,
}

impl Clock {
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Empty)
    }

    pub fn knows(&self, link: Link) -> bool {
        match self {
            Self::Empty => false,
            Self::Links(links) => links
                .binary_search_by_key(&link.chain, |known| known.chain)
                .is_ok_and(|index| links[index].position >= link.position),
            Self::Everything => true,
        }
    }

    pub fn join(&mut self, other: &Self) {
        match (&*self, other) {
            (Self::Everything, _) | (_, Self::Empty) => {}
            (Self::Empty, _) | (_, Self::Everything) => *self = other.clone(),
            (Self::Links(own), Self::Links(others)) if Arc::ptr_eq(own, others) => {}
            (_, Self::Links(others)) => others.iter().for_each(|&link| self.learn(link)),
        }
    }

    fn learn(&mut self, link: Link) {
        if self.knows(link) {
            return;
        }
        match self {
            Self::Links(links) if links.len() == MAX_CHAINS_IN_CLOCK => *self = Self::Everything,
            Self::Links(links) => {
                match links.binary_search_by_key(&link.chain, |known| known.chain) {
                    Ok(index) => Arc::make_mut(links)[index] = link,
                    Err(index) => Arc::make_mut(links).insert(index, link),
                }
            }
            _ => *self = Self::Links(Arc::new(vec![link])),
        }
    }
}

#[derive(Debug, Default)]
pub struct Chains {
    /// The position of each chain's last event.
    ends: Vec<u32>,
}

impl Chains {
    /// Adds to `clock` a new event, which follows all that the clock knows. None if that is
    /// everything.
    pub fn extend(&mut self, clock: &mut Clock) -> Option<Link> {
        let known_end = match &*clock {
            Clock::Everything => return None,
            Clock::Empty => None,
            Clock::Links(links) => links.iter().find(|link| {
                self.ends[link.chain as usize] == link.position && link.position < u32::MAX
            }),
        };
        let link = match known_end {
            Some(end) => Link { position: end.position + 1, ..*end },
            None => {
                self.ends.push(0);
                Link { chain: self.ends.len() as u32 - 1, position: 0 }
            }
        };
        self.ends[link.chain as usize] = link.position;
        clock.learn(link);
        Some(link)
    }
}
