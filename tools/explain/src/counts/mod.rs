//! The counts of a whole launch, by line and by access. [`Stats`] is also their JSON form.

mod additions;
mod counter;
mod partings;
mod strays;
mod sub_groups;
mod table;

use std::collections::BTreeMap;

pub use counter::{AccessKey, Counter};
use refcl_checks::Item;
use serde::Serialize;
pub use strays::Strays;

use crate::model::{Cost, Model, Unit};
use crate::outline::Line;

#[derive(Debug, Serialize)]
pub struct Stats {
    #[serde(flatten)]
    pub summary: Summary,
    pub lines: Vec<LineStats>,
    pub accesses: Vec<AccessStats>,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    pub kernel: String,
    pub global: Vec<u64>,
    pub local: Vec<u64>,
    pub model: Model,
    pub totals: Totals,
}

#[derive(Debug, Default, Serialize)]
pub struct Totals {
    #[serde(flatten)]
    pub activity: Activity,
    pub transactions: Cost,
    pub passes: Cost,
    pub turns: Cost,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Activity {
    /// The times that a sub-group went through a segment.
    pub steps: u64,
    /// The lanes that took part in those steps.
    pub active_lanes: u64,
    /// The times that the lanes of a sub-group went different ways at a branch.
    pub splits: u64,
    /// The first lane of the first sub-group whose lanes did so.
    #[serde(skip)]
    pub first_split: Option<Item>,
    /// The lanes that those splits left idle in later steps, on whatever line.
    #[serde(skip)]
    pub kept_idle: u64,
    /// Floating-point additions and subtractions of two finite terms, neither of them zero.
    pub additions: u64,
    /// Those of them in which the smaller term was rounded away altogether.
    pub lost_additions: u64,
}

impl Activity {
    /// The lanes that the steps had room for.
    pub fn lane_slots(&self, model: &Model) -> u64 {
        self.steps * u64::from(model.sub_group_size)
    }
}

impl std::ops::AddAssign for Activity {
    fn add_assign(&mut self, other: Self) {
        self.steps += other.steps;
        self.active_lanes += other.active_lanes;
        self.splits += other.splits;
        self.first_split = self.first_split.into_iter().chain(other.first_split).min();
        self.kept_idle += other.kept_idle;
        self.additions += other.additions;
        self.lost_additions += other.lost_additions;
    }
}

#[derive(Debug, Serialize)]
pub struct LineStats {
    #[serde(flatten)]
    pub place: Line,
    #[serde(skip)]
    pub text: String,
    /// The times that a work-item ran the line, or its most frequent part.
    pub runs: u64,
    #[serde(flatten)]
    pub activity: Activity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AccessKind {
    Read,
    Write,
    Atomic,
}

impl AccessKind {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Atomic => "update",
        }
    }
}

#[derive(Debug, Serialize)]
pub struct AccessStats {
    #[serde(skip)]
    pub key: AccessKey,
    #[serde(flatten)]
    pub place: Line,
    pub column: u32,
    pub memory: String,
    pub space: &'static str,
    pub kind: AccessKind,
    /// The bytes that each subscript of the memory steps over, outermost first.
    pub strides: Vec<u64>,
    pub unit: Unit,
    #[serde(flatten)]
    pub traffic: Traffic,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Traffic {
    pub requests: u64,
    /// What the lanes asked for, summed.
    pub bytes: u64,
    pub cost: Cost,
    /// The first of the requests that cost the most over their ideal.
    pub worst: Example,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Example {
    pub group: u64,
    pub sub_group: usize,
    #[serde(flatten)]
    pub request: Request,
}

/// One access by one sub-group.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Request {
    /// For each lane up to the last that takes part.
    pub offsets: Vec<Option<u64>>,
    /// The offsets of the lanes that went out of bounds, which cost nothing.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub outside: BTreeMap<usize, i64>,
    /// For each lane.
    pub bytes: u64,
    pub cost: Cost,
}
