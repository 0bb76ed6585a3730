//! Words for an undefined value that has an effect.

use refcl_interp::{AllocationId, Origin};
use refcl_ir::{Inst, Site};

use super::cause::{Cause, Source};
use super::latitude;
use crate::describe::Describer;
use crate::lanes::Item;
use crate::{Finding, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Branch,
    Address,
    Image,
    /// The channels of a pixel that is written.
    Pixel,
    Print,
    /// An operand of a call on device queues.
    Enqueue,
    GlobalWrite,
    /// An atomic operation on global memory that computes from what is there.
    Update,
}

pub struct Misuse {
    pub site: Site,
    pub effect: Effect,
    pub cause: Cause,
    /// The allocation, offset and size of the element that it was written to.
    pub written: Option<(AllocationId, u64, u64)>,
}

/// What makes one finding. The fault of an operation is its own, wherever its result is used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Use(Site, Effect),
    Operation(Inst),
}

impl Misuse {
    pub fn key(&self) -> Key {
        match self.cause.source() {
            Source::Operation(inst) => Key::Operation(inst),
            _ => Key::Use(self.site, self.effect),
        }
    }

    /// The kind and the site of its finding.
    pub fn finding(&self, describer: &Describer) -> (Kind, Site) {
        match self.key() {
            Key::Use(site, _) => (Kind::Uninitialized, site),
            Key::Operation(inst) => {
                let operation = &describer.function.insts[inst];
                (latitude::wording(&operation.op).0, operation.site)
            }
        }
    }

    fn action(&self, describer: &Describer, value: &str) -> String {
        let element =
            |(allocation, offset, bytes)| describer.element(allocation, offset as i64, bytes);
        match (self.effect, self.written.map(element)) {
            (Effect::Update, Some(element)) => format!("updates {element}, which holds {value}"),
            (_, Some(element)) => format!("writes {value} to {element}"),
            (Effect::Branch, _) => format!("branches on {value}"),
            (Effect::Address, _) => format!("uses an address that depends on {value}"),
            (Effect::Enqueue, _) => format!("gives a function of device queues {value}"),
            (Effect::Print, _) => format!("prints {value}"),
            _ => format!("gives an image function {value}"),
        }
    }
}

pub fn describe(describer: &Describer, _key: Key, item: Item, misuse: &Misuse) -> Finding {
    let (origin, help) = match misuse.cause.source() {
        Source::Operation(inst) => {
            let operation = &describer.function.insts[inst];
            let (kind, action, help) = latitude::wording(&operation.op);
            let message = format!("this {action}, and {} uses the result", describer.item(item));
            let mut finding = describer.finding(kind, operation.site, message, help);
            let remark = format!("the work-item {}", misuse.action(describer, "that result"));
            finding.related.extend(describer.note(misuse.site, remark));
            return finding;
        }
        Source::Unwritten(allocation) => (
            Some(describer.launch.allocations[allocation].origin),
            "nothing has written that memory: fill it, or give it data when it is created",
        ),
        Source::Variable(origin @ Some(Origin::Slot(_))) => (
            origin,
            "give it a value on every path before it is read; each work-item has its own, unless \
             it is declared local",
        ),
        Source::Variable(None) => {
            (None, "check that every path through a function returns a value")
        }
        Source::Variable(origin) => (
            origin,
            "local memory starts undefined: write each element, then a barrier, then read it",
        ),
    };
    let value = match origin {
        Some(origin) => format!("an uninitialized value from {}", describer.memory(origin)),
        None => "an uninitialized value".into(),
    };
    let message = format!("{} {}", describer.item(item), misuse.action(describer, &value));
    let mut finding = describer.finding(Kind::Uninitialized, misuse.site, message, help);
    finding.related.extend(origin.and_then(|origin| describer.declaration(origin)));
    finding
}
