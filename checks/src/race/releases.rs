//! The releases that have been made, and the accesses that happen before each.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::history::Time;
use super::scope::Circle;
use crate::clock::{Chains, Clock, Link};

/// Later releases are taken to follow everything, so that memory stays bounded.
const MAX_RELEASES: usize = 1 << 20;

/// A release, as it bears on the accesses of one circle of work-items.
struct Release {
    link: Link,
    made_at: Time,
    /// The circle's accesses before this time happen before the release.
    until: Time,
}

#[derive(Default)]
pub struct Releases {
    chains: Chains,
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
        let Some(link) = self.chains.extend(clock) else { return };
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
