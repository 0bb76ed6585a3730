//! Words for a race, and for an access that could not be checked. The advice goes by its class.

use refcl_builtins::types::AddressSpace;
use refcl_ir::Inst;

use super::cells::Side;
use super::{AccessKind, Gap, KernelFacts, Race, RaceKey};
use crate::describe::Describer;
use crate::lanes::Item;
use crate::{Finding, Kind, RaceClass, RaceSide, Severity, Witness};

pub fn describe(describer: &Describer, facts: &KernelFacts, key: RaceKey, race: &Race) -> Finding {
    // Whichever came first, the race is placed at the access that is the likelier to need a change.
    let mut sides = [(key.earlier, race.earlier), (key.later, race.later)]
        .map(|(inst, side)| (describer.function.insts[inst].site, side));
    sides.sort_by_key(|(site, side)| {
        (side.kind.atomic_scope().is_none(), side.kind.writes(), site.span)
    });
    let [(other_site, other), (site, own)] = sides;

    let offset = |allocation| {
        let start = |id| {
            describer.launch.allocations[id].view.as_ref().map(|view| view.host_pointer().addr())
        };
        let shift =
            start(race.later.allocation).unwrap_or(0).wrapping_sub(start(allocation).unwrap_or(0));
        race.offset.wrapping_add(shift as u64)
    };
    let element = |allocation| describer.element(allocation, offset(allocation) as i64, race.bytes);
    let same_value = key.class == RaceClass::SameValue;
    let who = |side: Side, site| {
        let is_copy =
            key.class == RaceClass::AsyncCopy && site == describer.function.insts[key.later].site;
        if is_copy { "an async copy".into() } else { describer.item(side.item) }
    };
    let what_else = match same_value {
        true => "writes the same value to",
        false => verb(other.kind),
    };
    let message = format!(
        "{} {} {}, and {} {what_else} it, in no defined order ({})",
        who(own, site),
        verb(own.kind),
        element(own.allocation),
        who(other, other_site),
        key.class,
    );
    let space = describer.launch.allocations[own.allocation].space;
    let help = help(facts, key, race, space);
    let mut finding = describer.finding(Kind::DataRace, site, message, help);
    let whose = if key.class == RaceClass::AsyncCopy { "side" } else { "work-item" };
    let remark =
        format!("the other {whose} {} {} here", verb(other.kind), element(other.allocation));
    if key.earlier != key.later {
        finding.related.extend(describer.note(other_site, remark));
    }
    let is_harmless =
        key.class.is_harmless() || key.class == RaceClass::LockStep && facts.lock_step;
    let severity = if is_harmless { Severity::Warning } else { Severity::Error };
    let side = |inst, Side { item, kind, allocation }| RaceSide {
        item,
        inst,
        allocation,
        offset: offset(allocation),
        verb: verb(kind),
        element: element(allocation),
    };
    // A copy is not the work-item that happens to carry it out.
    let witness = (key.class != RaceClass::AsyncCopy).then(|| {
        Witness::Race([side(key.earlier, race.earlier), side(key.later, race.later)]).into()
    });
    Finding { severity, class: Some(key.class), same_value, witness, ..finding }
}

pub fn describe_gap(describer: &Describer, inst: Inst, gap: Gap, item: Item) -> Finding {
    let cause = match gap {
        Gap::Accesses => "the launch has too many earlier accesses to compare it with",
        Gap::Releases => "the launch has too many releases and acquires to follow",
    };
    let message =
        format!("{} makes an access that is not checked for races: {cause}", describer.item(item));
    let site = describer.function.insts[inst].site;
    describer.finding(Kind::Unchecked, site, message, "check a smaller launch of the kernel")
}

fn verb(kind: AccessKind) -> &'static str {
    match (kind.atomic_scope().is_some(), kind.writes()) {
        (false, false) => "reads",
        (false, true) => "writes",
        (true, false) => "atomically reads",
        (true, true) => "atomically writes",
    }
}

fn help(facts: &KernelFacts, key: RaceKey, race: &Race, space: AddressSpace) -> &'static str {
    let is_local = space == AddressSpace::Local;
    match key.class {
        RaceClass::NarrowScope => "give both atomic operations a scope that holds both work-items",
        RaceClass::SameValue => "no device gets this wrong, but one work-item could do the write",
        RaceClass::SeedsExchange => {
            "the compare-and-swap corrects a stale value; an atomic load would make that official"
        }
        RaceClass::ReadBeforeBarrier => {
            "the read is over by the barrier between them; to make that official, add this \
             memory's fence to the barrier's flags"
        }
        RaceClass::MissingFence if is_local => {
            "add CLK_LOCAL_MEM_FENCE to the barrier between them"
        }
        RaceClass::MissingFence => "add CLK_GLOBAL_MEM_FENCE to the barrier between them",
        RaceClass::AsyncCopy => "put a barrier that fences this memory before the copy",
        RaceClass::SharedElement => {
            "give each work-item an element of its own, or use an atomic operation"
        }
        RaceClass::PlainAndAtomic => {
            "make this access atomic too, or move it to a later kernel: no barrier orders work-groups"
        }
        RaceClass::BetweenGroups if facts.synchronises && facts.has_legacy_atomics => {
            "if a lock or a flag is to order them, put mem_fence(CLK_GLOBAL_MEM_FENCE) before the \
             atomic operation that releases it"
        }
        RaceClass::BetweenGroups if facts.synchronises => {
            "if an atomic object is to order them, release and acquire it with memory_scope_device"
        }
        RaceClass::BetweenGroups => {
            "no barrier orders different work-groups: write to another buffer, use atomic \
             operations, or split the kernel in two"
        }
        RaceClass::LockStep | RaceClass::MissingBarrier if race.is_next_iteration => {
            "the next iteration's write overtakes the read: put a barrier at the end of the loop"
        }
        RaceClass::LockStep | RaceClass::MissingBarrier if is_local => {
            "put barrier(CLK_LOCAL_MEM_FENCE) between the two accesses"
        }
        RaceClass::LockStep | RaceClass::MissingBarrier => {
            "if several work-items update the element, use an atomic operation; otherwise put \
             barrier(CLK_GLOBAL_MEM_FENCE) between the two accesses"
        }
    }
}
