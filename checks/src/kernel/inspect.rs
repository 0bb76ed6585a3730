//! All that a simple check needs: it looks at a batch's events, and complains.

use refcl_interp::{BatchObserver, BatchShape, Launch, Mask, Observer};
use refcl_ir::Site;

use super::Watch;
use crate::describe::Describer;
use crate::lanes::Item;
use crate::live::Audience;
use crate::tally::{Sighting, Tally};
use crate::{Finding, Kind, Severity};

/// What the batches of one launch share.
pub trait Inspector: Sync {
    fn batch<'b>(&'b self, scene: Scene<'b>) -> Box<dyn BatchObserver + 'b>;
}

/// Something that a kernel must not do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rule {
    pub kind: Kind,
    pub severity: Severity,
    /// The usual fix.
    pub help: &'static str,
}

impl Rule {
    pub const fn new(kind: Kind, help: &'static str) -> Self {
        Self { kind, severity: kind.severity(), help }
    }
}

/// A breach of a rule, in words.
pub struct Breach {
    /// What the work-item does.
    pub action: String,
    pub note: Option<(Site, String)>,
}

impl From<String> for Breach {
    fn from(action: String) -> Self {
        Self { action, note: None }
    }
}

/// One batch, and where its complaints go.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub launch: &'a Launch<'a>,
    pub describer: Describer<'a>,
    pub shape: BatchShape,
    pub turn: u64,
    tally: &'a Tally<'a, (Site, Rule), Breach>,
}

impl Scene<'_> {
    /// Does nothing if there are no such lanes. `breach` is given the first of them.
    pub fn complain<B: Into<Breach>>(
        &self,
        rule: Rule,
        site: Site,
        lanes: &Mask,
        breach: impl FnOnce(usize) -> B,
    ) {
        if let Some(lane) = lanes.first() {
            let (item, count) = (Item::of_lane(self.shape, lane), lanes.count() as u64);
            self.tally.audience.point_at(rule.kind, site, self.shape, lanes);
            self.tally.add_with((site, rule), item, count, || breach(lane).into());
        }
    }

    /// For a work-item that may be another batch's.
    pub fn complain_of(&self, rule: Rule, site: Site, item: Item, detail: Breach) {
        self.tally.add((site, rule), Sighting { item, count: 1, detail });
    }

    pub fn group_of(&self, lane: usize) -> usize {
        lane / self.shape.group_size
    }

    /// The first lane of a lane's sub-group.
    pub fn sub_group_of(&self, lane: usize) -> usize {
        lane - lane % self.shape.group_size % self.launch.settings.sub_group_size as usize
    }
}

struct Inspection<'a, I> {
    inspector: I,
    describer: Describer<'a>,
    tally: Tally<'a, (Site, Rule), Breach>,
}

pub fn inspect<'a>(audience: Audience<'a>, inspector: impl Inspector + 'a) -> Box<dyn Watch + 'a> {
    let tally = Tally::new(audience, |describer, (site, rule): (Site, Rule), item, it: &Breach| {
        let message = format!("{} {}", describer.item(item), it.action);
        let mut finding = describer.finding(rule.kind, site, message, rule.help);
        let notes = it.note.iter().flat_map(|(site, text)| describer.note(*site, text.clone()));
        finding.related.extend(notes);
        Finding { severity: rule.severity, ..finding }
    });
    Box::new(Inspection { inspector, describer: audience.describer, tally })
}

impl<I: Inspector> Observer for Inspection<'_, I> {
    fn batch(&self, shape: BatchShape, turn: u64) -> Box<dyn BatchObserver + '_> {
        let Self { describer, ref tally, .. } = *self;
        self.inspector.batch(Scene { launch: describer.launch, describer, shape, turn, tally })
    }
}

impl<I: Inspector> Watch for Inspection<'_, I> {
    fn findings(self: Box<Self>) -> Vec<Finding> {
        self.tally.findings()
    }
}

/// The lanes of `mask` for which something holds.
pub fn lanes_where(mask: &Mask, holds: impl Fn(usize) -> bool) -> Mask {
    mask.lanes().filter(|&lane| holds(lane)).collect()
}
