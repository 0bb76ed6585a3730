//! Vector clocks over chains of releases, since one entry for each work-item would be too many.
//!
//! A chain is a sequence of releases in which each happens after the one before, such as those of
//! one lock or one counter. A clock holds the latest release that is known of each chain. A new
//! release extends a chain whose end it knows, so most clocks have a single entry.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::history::Time;
use super::scope::Circle;

/// Past either limit a clock is taken to know everything: races may be missed, but none invented.
const MAX_CHAINS_IN_CLOCK: usize = 1024;
const MAX_RELEASES: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Link {
    chain: u32,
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

    fn knows(&self, link: Link) -> bool {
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

/// A release, as it bears on the accesses of one circle of work-items.
struct Release {
    link: Link,
    made_at: Time,
    /// The circle's accesses before this time happen before the release.
    until: Time,
}

#[derive(Default)]
pub struct Releases {
    /// The position of each chain's last release.
    ends: Vec<u32>,
    /// Each list is in the order of time.
    by_circle: FxHashMap<Circle, SmallVec<[Release; 1]>>,
    count: usize,
}

impl Releases {
    /// Adds to `clock` a new release, which follows all that the clock knows and the accesses of
    /// each circle until its time.
    pub fn add(
        &mut self,
        clock: &mut Clock,
        now: Time,
        covered: impl Iterator<Item = (Circle, Time)>,
    ) {
        self.count += 1;
        if self.count > MAX_RELEASES {
            *clock = Clock::Everything;
        }
        let known_end = match &*clock {
            Clock::Everything => return,
            Clock::Empty => None,
            Clock::Links(links) => {
                links.iter().find(|link| self.ends[link.chain as usize] == link.position)
            }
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
        for (circle, until) in covered.filter(|&(_, until)| until > 0) {
            let releases = self.by_circle.entry(circle).or_default();
            let is_implied = |last: &Release| last.link.chain == link.chain && last.until >= until;
            if !releases.last().is_some_and(is_implied) {
                releases.push(Release { link, made_at: now, until });
            }
        }
    }

    /// Whether the clock knows a release that follows what a circle did at this time.
    pub fn covers(&self, clock: &Clock, circle: Circle, time: Time) -> bool {
        matches!(clock, Clock::Everything)
            || self.by_circle.get(&circle).is_some_and(|releases| {
                let later =
                    &releases[releases.partition_point(|release| release.made_at <= time)..];
                later.iter().any(|release| release.until > time && clock.knows(release.link))
            })
    }
}
