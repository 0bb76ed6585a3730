//! Gives each register a place, by linear scan, reusing the place that was freed last.
//!
//! In lock-step, segments run in their order, so a register is live from its first write to its
//! last read, and through any loop that it must survive.

use cranelift_entity::SecondaryMap;
use refcl_simd::{CHUNK, Register};
use rustc_hash::FxHashMap;

use super::Stepping;
use super::graph::{Action, Reg, Shape};
use super::listing::{Listing, SegmentId};
use crate::bytecode::{Location, Place, ScalarId};
use crate::plan::Plan;

pub struct Assignment {
    pub locations: SecondaryMap<Reg, Option<Location>>,
    /// What each scalar holds at the start.
    pub scalars: Vec<u64>,
    pub register_bytes: usize,
}

/// Each step has two moments: it reads at an even one, and writes at the next.
#[derive(Clone, Copy)]
struct Lifetime {
    first: usize,
    last: usize,
}

fn lifetimes(listing: &Listing, stepping: Stepping) -> SecondaryMap<Reg, Option<Lifetime>> {
    let mut spans: SecondaryMap<SegmentId, (usize, usize)> = SecondaryMap::new();
    let mut moment = 0;
    for (id, segment) in &listing.segments {
        spans[id] = (moment, moment + 2 * segment.steps.len() + 1);
        moment = spans[id].1 + 1;
    }
    let prologue_end = spans[Listing::prologue()].1;

    let mut lifetimes: SecondaryMap<Reg, Option<Lifetime>> = SecondaryMap::new();
    let mut touch = |reg: Reg, segment: SegmentId, now: usize| {
        let life = lifetimes[reg].get_or_insert(Lifetime { first: now, last: now });
        life.last = life.last.max(now);
        if life.first < spans[segment].0 {
            if stepping == Stepping::Independent {
                life.first = 0;
            }
            if life.first <= prologue_end {
                life.last = usize::MAX;
            }
        }
        let entered =
            listing.loops_around(segment).take_while(|each| life.first < spans[*each.start()].0);
        life.last = entered.fold(life.last, |last, each| last.max(spans[*each.end()].1));
    };
    for (id, segment) in &listing.segments {
        for (index, step) in segment.steps.iter().enumerate() {
            let now = spans[id].0 + 2 * index;
            step.args
                .iter()
                .for_each(|&arg| touch(arg, id, now + usize::from(!step.works_in_place())));
            step.results.iter().for_each(|&result| touch(result, id, now + 1));
        }
        if let Some(condition) = segment.condition() {
            touch(condition, id, spans[id].1);
        }
    }

    // What lanes keep from a loop must survive the iterations that the others go on with.
    for (id, segment) in &listing.segments {
        for step in
            segment.steps.iter().filter(|step| matches!(step.action, Action::Move { masked: true }))
        {
            if let Some(life) = &mut lifetimes[step.results[0]] {
                let left =
                    listing.loops_around(id).take_while(|each| spans[*each.end()].1 < life.last);
                life.first = left.fold(life.first, |first, each| first.min(spans[*each.start()].0));
            }
        }
    }
    lifetimes
}

/// None if the registers outgrow their 32-bit offsets.
pub fn allocate(listing: &Listing, plan: &Plan, stepping: Stepping) -> Option<Assignment> {
    let mut assignment =
        Assignment { locations: SecondaryMap::new(), scalars: Vec::new(), register_bytes: 0 };
    let mut events = Vec::new();
    for (reg, life) in lifetimes(listing, stepping).iter() {
        let (Some(life), data) = (life, &listing.regs[reg]) else { continue };
        if data.shape == Shape::Uniform {
            let place = Place::Scalar(ScalarId(assignment.scalars.len().try_into().ok()?));
            assignment.scalars.push(data.constant().unwrap_or(0));
            assignment.locations[reg] = Some(Location { ty: data.ty, place });
        } else {
            events.extend([(life.first, false, reg), (life.last, true, reg)]);
        }
    }
    events.sort_unstable();

    let mut free: FxHashMap<(usize, bool), Vec<Register>> = FxHashMap::default();
    for (_, ends, reg) in events {
        let (ty, repeats) = (listing.regs[reg].ty, listing.regs[reg].shape == Shape::Splat);
        let pool = free.entry((ty.bytes(), repeats)).or_default();
        if let (true, Some(Location { place: Place::Lanes(register), .. })) =
            (ends, assignment.locations[reg])
        {
            pool.push(register);
            continue;
        }
        let register = match pool.pop() {
            Some(register) => register,
            None => {
                let register = Register::at(assignment.register_bytes, repeats)?;
                let lanes = if repeats { CHUNK } else { plan.capacity() };
                assignment.register_bytes +=
                    (lanes * ty.bytes()).next_multiple_of(Register::ALIGNMENT);
                register
            }
        };
        assignment.locations[reg] = Some(Location { ty, place: Place::Lanes(register) });
    }
    u32::try_from(assignment.register_bytes).is_ok().then_some(assignment)
}
