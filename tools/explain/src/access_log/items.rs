//! The work-items that a trace follows.

use std::collections::BTreeSet;
use std::str::FromStr;

const MAX_ITEMS: usize = 4096;

/// Work-items by their linear global ids.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChosenItems(pub(super) BTreeSet<u64>);

impl Default for ChosenItems {
    fn default() -> Self {
        Self([0].into())
    }
}

impl FromStr for ChosenItems {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut ids = BTreeSet::new();
        for part in list.split(',') {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let range = first.trim().parse::<u64>().ok().zip(last.trim().parse().ok());
            let (first, last) = (range.filter(|(first, last)| first <= last))
                .ok_or("expected linear global ids and ranges of them, such as 0,32-63")?;
            ids.extend((first..=last).take(MAX_ITEMS + 1));
            if ids.len() > MAX_ITEMS {
                return Err(format!("at most {MAX_ITEMS} work-items can be traced"));
            }
        }
        Ok(Self(ids))
    }
}
