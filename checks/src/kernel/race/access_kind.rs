//! The ways to access memory, which of them conflict, and how they synchronise.
//!
//! Two accesses conflict if one writes, unless both are atomic with scopes that hold both
//! work-items. That is the specification's rule. It says nothing of the atomics of OpenCL 1.x,
//! which are read as GPUs run them: see [`Order::Legacy`] and [`AccessKind::Poll`].

use super::{KernelFacts, Order, Scope};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum AccessKind {
    Read,
    /// A volatile read in a kernel with 1.x atomics, which had no atomic load to use.
    Poll,
    AtomicRead(Scope),
    /// A write whose bytes are known.
    Store,
    /// A copy or a clearing, whose bytes are not.
    Fill,
    AtomicWrite(Scope),
    /// `atomic_xchg` or `atomic_cmpxchg`.
    LegacySwap,
}

/// Accesses of different classes are remembered apart, as one cannot stand for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Read,
    AtomicRead,
    Write,
    AtomicWrite,
}

impl Class {
    pub const ALL: [Self; 4] = [Self::Write, Self::AtomicWrite, Self::Read, Self::AtomicRead];

    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicWrite)
    }
}

impl AccessKind {
    pub fn class(self) -> Class {
        match self {
            Self::Read | Self::Poll => Class::Read,
            Self::AtomicRead(_) => Class::AtomicRead,
            Self::Store | Self::Fill => Class::Write,
            Self::AtomicWrite(_) | Self::LegacySwap => Class::AtomicWrite,
        }
    }

    pub fn writes(self) -> bool {
        self.class().writes()
    }

    /// None for a plain access.
    pub fn atomic_scope(self) -> Option<Scope> {
        match self {
            Self::AtomicRead(scope) | Self::AtomicWrite(scope) => Some(scope),
            Self::LegacySwap => Some(Scope::Device),
            Self::Read | Self::Poll | Self::Store | Self::Fill => None,
        }
    }

    /// Whether it conflicts with all that another of its class does.
    pub fn stands_for(self, other: Self) -> bool {
        match (self, other) {
            (Self::Poll, Self::Read) | (Self::LegacySwap, Self::AtomicWrite(_)) => false,
            _ => self.atomic_scope() <= other.atomic_scope(),
        }
    }

    /// Whether the two accesses race if nothing orders them, for work-items this far apart.
    pub fn conflicts(self, other: Self, distance: Scope) -> bool {
        let is_atomic_for_both = self.atomic_scope().min(other.atomic_scope()) >= Some(distance);
        let is_polled_swap = matches!(
            (self, other),
            (Self::Poll, Self::LegacySwap) | (Self::LegacySwap, Self::Poll)
        );
        (self.writes() || other.writes()) && !is_atomic_for_both && !is_polled_swap
    }
}

/// The part that an atomic operation plays in ordering other accesses.
#[derive(Clone, Copy, Debug)]
pub struct AtomicSync {
    pub order: Order,
    pub scope: Scope,
    pub reads: bool,
    pub writes: bool,
    /// Whether it is a store, which ends the release sequence that other writes continue.
    pub overwrites: bool,
}

impl AtomicSync {
    pub const POLL: Self = Self {
        order: Order::Legacy,
        scope: Scope::Device,
        reads: true,
        writes: false,
        overwrites: false,
    };

    /// What it does for the space that its object is not in: it can only connect two fences,
    /// unless it is sequentially consistent.
    pub fn in_other_space(self, facts: &KernelFacts) -> Option<Self> {
        match self.order {
            Order::SequentiallyConsistent => Some(self),
            _ if !facts.has_fences => None,
            Order::Legacy => Some(self),
            _ => Some(Self { order: Order::Relaxed, ..self }),
        }
    }
}
