//! The memory model's scopes and orders, as the race check tells them apart.
//!
//! Scopes nest, so the least one that holds two work-items serves as the distance between them. A
//! barrier or an atomic operation bears on the two if its scope is at least that distance.

use refcl_builtins::atomic::{MemoryOrder, MemoryScope};
use refcl_builtins::collective::Team;

use crate::lanes::Item;

/// From the narrowest. Also the distance between two work-items: the least scope that has both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scope {
    WorkItem,
    SubGroup,
    WorkGroup,
    Device,
}

impl Scope {
    /// The scopes in which work-items can synchronise.
    pub const SHARED: [Self; 3] = [Self::SubGroup, Self::WorkGroup, Self::Device];
    /// The scopes whose accesses can be ordered as a whole, by program order or by a barrier.
    pub const WITHIN_GROUP: [Self; 3] = [Self::WorkItem, Self::SubGroup, Self::WorkGroup];

    pub fn between(one: Item, other: Item, sub_group_size: usize) -> Self {
        let around = |item, scope| ScopeInstance::around(item, scope, sub_group_size);
        let holds_both = |&scope: &Self| around(one, scope) == around(other, scope);
        Self::WITHIN_GROUP.into_iter().find(holds_both).unwrap_or(Self::Device)
    }

    pub fn from_bits(bits: u64) -> Self {
        let narrow = [MemoryScope::WorkItem, MemoryScope::SubGroup, MemoryScope::WorkGroup];
        let position = narrow.into_iter().position(|scope| scope as u64 == bits);
        position.map_or(Self::Device, |position| Self::WITHIN_GROUP[position])
    }
}

impl From<Team> for Scope {
    fn from(team: Team) -> Self {
        match team {
            Team::SubGroup => Self::SubGroup,
            Team::WorkGroup => Self::WorkGroup,
        }
    }
}

/// One work-item, one sub-group, one work-group, or all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScopeInstance {
    WorkItem { group: u64, local: u16 },
    SubGroup { group: u64, index: u16 },
    WorkGroup { group: u64 },
    Device,
}

impl ScopeInstance {
    pub fn around(Item { group, local }: Item, scope: Scope, sub_group_size: usize) -> Self {
        match scope {
            Scope::WorkItem => Self::WorkItem { group, local: local as u16 },
            Scope::SubGroup => Self::SubGroup { group, index: (local / sub_group_size) as u16 },
            Scope::WorkGroup => Self::WorkGroup { group },
            Scope::Device => Self::Device,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Relaxed,
    /// An OpenCL 1.x atomic. It acquires if its result is used, and it releases what came before
    /// the work-item's last fence or barrier, whatever their scope.
    Legacy,
    Acquire,
    Release,
    AcquireRelease,
    /// As `AcquireRelease`, but for both spaces.
    SequentiallyConsistent,
}

impl Order {
    pub fn from_bits(bits: u64) -> Self {
        let orders = [
            (MemoryOrder::Relaxed, Self::Relaxed),
            (MemoryOrder::Legacy, Self::Legacy),
            (MemoryOrder::Acquire, Self::Acquire),
            (MemoryOrder::Release, Self::Release),
            (MemoryOrder::AcquireRelease, Self::AcquireRelease),
        ];
        let found = orders.into_iter().find(|&(order, _)| order as u64 == bits);
        found.map_or(Self::SequentiallyConsistent, |(_, order)| order)
    }

    pub fn acquires(self) -> bool {
        !matches!(self, Self::Relaxed | Self::Release)
    }

    pub fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcquireRelease | Self::SequentiallyConsistent)
    }
}
