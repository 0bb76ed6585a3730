//! The work-items that the page must follow to show what its advice speaks of.

use refcl_checks::{Finding, Item, RaceSide, Witness, coordinates};
use refcl_interp::Launch;
use serde::Serialize;

use crate::advice::{Advice, Evidence, by_urgency};
use crate::counts::Stats;
use crate::ids::locate;
use crate::outline::Line;

/// Each may need two more work-groups to be followed.
const MAX_FOLLOWED_FINDINGS: usize = 6;

#[derive(Default)]
pub struct Focus<'a> {
    /// Each with the index of the finding that names it, if one does.
    pub items: Vec<(Item, Option<usize>)>,
    /// Each with the index of its finding.
    pub races: Vec<(usize, &'a [RaceSide; 2])>,
}

impl<'a> Focus<'a> {
    pub fn new(launch: &Launch, stats: &Stats, findings: &'a [Finding], advice: &[Advice]) -> Self {
        let mut focus = Self::default();
        for (index, finding) in by_urgency(findings).into_iter().take(MAX_FOLLOWED_FINDINGS) {
            focus.items.extend(items(launch, finding).into_iter().map(|it| (it, Some(index))));
            if let Some(Witness::Race(sides)) = finding.witness.as_deref() {
                focus.races.push((index, sides));
            }
        }
        for advice in advice.iter().filter(|it| matches!(it.evidence, Evidence::Lanes)) {
            let line = stats.lines.iter().find(|line| line.place == advice.place);
            focus.items.extend(line.and_then(|it| Some((it.activity.first_split?, None))));
        }
        focus
    }
}

fn items(launch: &Launch, finding: &Finding) -> Vec<Item> {
    match finding.witness.as_deref() {
        None => Vec::new(),
        Some(Witness::One(item)) => Vec::from_iter(locate(&launch.range, item.global)),
        Some(Witness::Race(sides)) => sides.iter().map(|side| side.item).collect(),
    }
}

/// A work-item that a finding names, for the page.
#[derive(Debug, Serialize)]
pub struct Party {
    /// Its global id.
    work_item: String,
    /// Linear ids.
    group: u64,
    local: usize,
    #[serde(flatten)]
    access: Option<RacingAccess>,
}

#[derive(Debug, Serialize)]
struct RacingAccess {
    #[serde(flatten)]
    place: Line,
    verb: &'static str,
    element: String,
    space: &'static str,
}

impl Party {
    /// Two for a race between work-items, else one or none.
    pub fn all_of(launch: &Launch, finding: &Finding) -> Vec<Self> {
        let access = |side: &RaceSide| RacingAccess {
            place: Line::of(
                &launch.kernel.program().module().source,
                launch.kernel.function().insts[side.inst].site.span,
            ),
            verb: side.verb,
            element: side.element.clone(),
            space: launch.allocations[side.allocation].space.name(),
        };
        let party = |(index, item): (usize, Item)| Self {
            work_item: coordinates(
                &item.in_range(&launch.range).global[..launch.range.dimensions.into()],
            ),
            group: item.group,
            local: item.local,
            access: match finding.witness.as_deref() {
                Some(Witness::Race(sides)) => Some(access(&sides[index])),
                _ => None,
            },
        };
        items(launch, finding).into_iter().enumerate().map(party).collect()
    }
}
