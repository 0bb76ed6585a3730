//! Words for a race, and for an access that could not be checked. The advice goes by what the two
//! accesses are and how far apart their work-items are.

use refcl_builtins::types::AddressSpace;
use refcl_ir::Inst;

use super::{AccessKind, Gap, KernelFacts, Race, RaceKey, Scope};
use crate::describe::Describer;
use crate::lanes::Item;
use crate::{Finding, Kind};

pub fn describe(describer: &Describer, facts: &KernelFacts, key: RaceKey, race: &Race) -> Finding {
    // Whichever came first, the race is placed at the access that is the likelier to need a change.
    let mut sides = [(key.earlier, race.earlier), (key.later, race.later)]
        .map(|(inst, side)| (describer.function.insts[inst].site, side));
    sides.sort_by_key(|(site, side)| {
        (side.kind.atomic_scope().is_none(), side.kind.writes(), site.span)
    });
    let [(other_site, other), (site, own)] = sides;

    let element = |allocation| {
        let start = |id| {
            describer.launch.allocations[id].view.as_ref().map(|view| view.host_pointer().addr())
        };
        let shift =
            start(race.later.allocation).unwrap_or(0).wrapping_sub(start(allocation).unwrap_or(0));
        describer.element(allocation, race.offset.wrapping_add(shift as u64) as i64, race.bytes)
    };
    let what_else = match key.same_value {
        true => "writes the same value to",
        false => verb(other.kind),
    };
    let message = format!(
        "{} {} {}, and {} {what_else} it, in no defined order",
        describer.item(own.item),
        verb(own.kind),
        element(own.allocation),
        describer.item(other.item),
    );
    let space = describer.launch.allocations[own.allocation].space;
    let help = help(facts, key, race, space);
    let mut finding = describer.finding(Kind::DataRace, site, message, help);
    let remark =
        format!("the other work-item {} {} here", verb(other.kind), element(other.allocation));
    if key.earlier != key.later {
        finding.related.extend(describer.note(other_site, remark));
    }
    Finding { same_value: key.same_value, ..finding }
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
    let atomics =
        [race.earlier, race.later].iter().filter_map(|side| side.kind.atomic_scope()).count();
    match race.distance {
        _ if atomics == 2 => "give both atomic operations a scope that holds both work-items",
        _ if key.same_value => {
            "let one work-item do the write; if the race is meant, suppress it with same_value = true"
        }
        _ if key.earlier == key.later => {
            "give each work-item an element of its own, or use an atomic operation"
        }
        Scope::Device if atomics == 1 => {
            "make this access atomic too, or move it to a later kernel: no barrier orders work-groups"
        }
        Scope::Device if facts.synchronises && facts.has_legacy_atomics => {
            "if a lock or a flag is to order them, put mem_fence(CLK_GLOBAL_MEM_FENCE) before the \
             atomic operation that releases it"
        }
        Scope::Device if facts.synchronises => {
            "if an atomic object is to order them, release and acquire it with memory_scope_device"
        }
        Scope::Device => {
            "no barrier orders different work-groups: write to another buffer, use atomic \
             operations, or split the kernel in two"
        }
        _ if space == AddressSpace::Local => {
            "put barrier(CLK_LOCAL_MEM_FENCE) between the two accesses"
        }
        _ => {
            "if several work-items update the element, use an atomic operation; otherwise put \
             barrier(CLK_GLOBAL_MEM_FENCE) between the two accesses"
        }
    }
}
