//! Limits on what a launch may cost, under the model of a GPU that the page's counts use.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub count: Count,
    pub limit: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Count {
    Transactions,
    Passes,
    Turns,
    /// The turns of atomics on global memory alone.
    GlobalTurns,
    Splits,
    Steps,
}

impl Count {
    fn nouns(self) -> [&'static str; 2] {
        match self {
            Self::Transactions => ["transaction", "transactions"],
            Self::Passes => ["pass of local memory", "passes of local memory"],
            Self::Turns => ["turn of an atomic", "turns of atomics"],
            Self::GlobalTurns => ["turn of a global atomic", "turns of global atomics"],
            Self::Splits => ["split of a sub-group", "splits of sub-groups"],
            Self::Steps => ["step", "steps"],
        }
    }

    pub fn plural(self) -> &'static str {
        self.nouns()[1]
    }

    /// `2500 transactions`
    pub fn amount(self, number: u64) -> String {
        format!("{number} {}", self.nouns()[usize::from(number != 1)])
    }

    /// What it measures, and so how to spend less.
    pub(crate) fn help(self) -> &'static str {
        match self {
            Self::Transactions => {
                "a sub-group pays a transaction for each cache line that an access to global memory \
                 touches: let neighbouring work-items use neighbouring elements, and read each only once"
            }
            Self::Passes => {
                "each access to local memory costs a sub-group a pass, and more if its lanes need \
                 different words of one bank: share the work among the lanes, and spread them over the banks"
            }
            Self::Turns | Self::GlobalTurns => {
                "the lanes of an atomic take turns at each address: combine the values of a work-group \
                 first, so that few atomics are left"
            }
            Self::Splits => {
                "a sub-group splits where its lanes go different ways: give neighbouring work-items \
                 work of the same kind"
            }
            Self::Steps => {
                "a step is one sub-group going through one line, however few of its lanes are active: \
                 share the work evenly among the work-items"
            }
        }
    }
}

/// As much of a launch's counts as budgets need. `docs/teaching.md` specifies their JSON.
#[derive(Deserialize)]
pub(crate) struct Counts {
    lines: Vec<LineCounts>,
    accesses: Vec<AccessCounts>,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Line {
    pub file: String,
    pub line: u32,
}

#[derive(Deserialize)]
struct LineCounts {
    #[serde(flatten)]
    place: Line,
    steps: u64,
    splits: u64,
}

#[derive(Deserialize)]
struct AccessCounts {
    #[serde(flatten)]
    place: Line,
    space: String,
    unit: Unit,
    cost: Cost,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Unit {
    Transaction,
    Pass,
    Turn,
}

#[derive(Deserialize)]
struct Cost {
    actual: u64,
}

impl Counts {
    /// What each line spends.
    pub fn by_line(&self, count: Count) -> BTreeMap<&Line, u64> {
        let of_accesses = self.accesses.iter().filter_map(|access| {
            let is_counted = match count {
                Count::Transactions => access.unit == Unit::Transaction,
                Count::Passes => access.unit == Unit::Pass,
                Count::Turns => access.unit == Unit::Turn,
                Count::GlobalTurns => access.unit == Unit::Turn && access.space != "local",
                Count::Splits | Count::Steps => false,
            };
            is_counted.then_some((&access.place, access.cost.actual))
        });
        let of_lines = self.lines.iter().filter_map(|line| match count {
            Count::Splits => Some((&line.place, line.splits)),
            Count::Steps => Some((&line.place, line.steps)),
            _ => None,
        });
        let mut spent = BTreeMap::new();
        for (line, amount) in of_accesses.chain(of_lines) {
            *spent.entry(line).or_default() += amount;
        }
        spent
    }
}
