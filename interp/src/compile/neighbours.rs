//! Brings together the loads, or the stores, of neighbouring elements such as a struct's fields,
//! so that one transfer can do for them all.
//!
//! Accesses are neighbours if their addresses differ only by a constant. A load moves up to the first of
//! its run and a store down to the last, and never past an access that may touch the same memory. The
//! single accesses stay in the code, and run if the joint one meets a fault, so faults keep their places.

use cranelift_entity::EntitySet;
use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::AddressSpace;
use refcl_ir::Access;
use rustc_hash::FxHashMap;

use super::algebra::SEARCH_DEPTH;
use super::family::{BIAS, Family, INDEX, Place};
use super::graph::{Action, Reg, Regs, Shape, Step};
use super::listing::Listing;
use crate::bytecode::{AccessKind, AddressForm};
use crate::{Kernel, Origin};

const MOST_MEMBERS: usize = Access::MAX_COUNT as usize;
/// Keeps the search linear.
const MOST_FAMILIES: usize = 32;

/// An access of one element.
#[derive(Clone, Copy)]
struct Member {
    step: usize,
    place: Place,
}

struct Finder<'a> {
    kernel: &'a Kernel,
    listing: &'a Listing,
    read: &'a EntitySet<Reg>,
    /// The accesses that no step since may depend on, or be depended on by.
    open: FxHashMap<Family, Vec<Member>>,
    /// The steps of each run, by rising address.
    runs: Vec<(AccessKind, Vec<usize>)>,
}

/// Puts the members of each run behind a step that announces them.
pub fn join(listing: &mut Listing, kernel: &Kernel) {
    let mut read = EntitySet::new();
    listing.segments.values().flat_map(|it| it.reads()).for_each(|reg| _ = read.insert(reg));
    for id in listing.segments.keys() {
        let (open, runs) = Default::default();
        let runs =
            Finder { kernel, listing, read: &read, open, runs }.find(&listing.segments[id].steps);
        if runs.is_empty() {
            continue;
        }
        let steps = &mut listing.segments[id].steps;
        // Only pure steps may move. A move at the end gives a loop's parameter its value for the next trip.
        let pure = steps.iter().enumerate().filter(|(_, it)| matches!(it.action, Action::Pure(_)));
        let computed_at: FxHashMap<Reg, usize> =
            pure.map(|(index, step)| (step.results[0], index)).collect();
        let mut places: Vec<Vec<Step>> = steps.drain(..).map(|step| vec![step]).collect();
        let mut joined_runs = Vec::new();
        for (kind, run) in runs {
            // A load can be made earlier, and a store later.
            let place = if kind == AccessKind::Load { run.iter().min() } else { run.iter().max() };
            let members: Vec<Step> = run.iter().filter_map(|&step| places[step].pop()).collect();
            joined_runs.push((*place.expect("a run has members"), members));
        }
        joined_runs.sort_unstable_by_key(|&(place, _)| place);
        for (place, members) in joined_runs {
            // Members differ in a constant that is added to their bias, perhaps only further on.
            let biases = members.iter().filter_map(|member| computed_at.get(&member.args[BIAS]));
            let mut joined: Vec<Step> = biases
                .filter(|&&step| step > place)
                .filter_map(|&step| places[step].pop())
                .collect();
            let action = Action::Neighbours(members.len() as u8);
            joined.push(Step { action, args: Regs::new(), results: Regs::new() });
            joined.extend(members);
            places[place] = joined;
        }
        steps.extend(places.into_iter().flatten());
    }
}

impl Finder<'_> {
    fn find(mut self, steps: &[Step]) -> Vec<(AccessKind, Vec<usize>)> {
        for (index, step) in steps.iter().enumerate() {
            match step.action {
                Action::Pure(_) => {}
                Action::Access { form, .. } if !form.access.volatile => self.add(index, step, form),
                _ => self.close(|_| true),
            }
        }
        self.close(|_| true);
        self.runs
    }

    fn add(&mut self, step: usize, Step { args, results, .. }: &Step, form: AddressForm) {
        let Some((family, place)) = Family::of(self.listing, args, form) else {
            return self.close(|_| true);
        };
        let (layout, allocation) = (&self.kernel.analysis().layout, family.allocation);
        let can_join = form.access.count == 1
            && layout.space(allocation) != AddressSpace::Private
            && self.listing.regs[args[INDEX]].shape == Shape::Varying
            && results.iter().all(|&result| self.read.contains(result));
        // Elements that are also another lane's are better moved a row at a time.
        let room = self.spacing(args[INDEX], SEARCH_DEPTH).saturating_mul(form.scale);
        let is_beside = |other: &Member| {
            (form.access.bytes() as u64..room)
                .contains(&other.place.position.abs_diff(place.position))
        };
        let members = self.open.get(&family).map_or(&[][..], |members| members);
        let joins = can_join && members.len() < MOST_MEMBERS && members.iter().all(is_beside);

        // One buffer may be passed twice.
        let is_buffer = |id| matches!(layout.allocations[id], (Origin::Parameter(_), space) if space != AddressSpace::Local);
        let may_overlap = |id| id == allocation || is_buffer(id) && is_buffer(allocation);
        let is_crowded = self.open.len() >= MOST_FAMILIES;
        self.close(|other| match *other == family {
            true => !joins,
            false => {
                let both_load = [other.kind, form.kind] == [AccessKind::Load; 2];
                is_crowded || may_overlap(other.allocation) && !both_load
            }
        });
        if can_join {
            self.open.entry(family).or_default().push(Member { step, place });
        }
    }

    fn close(&mut self, mut is_closed: impl FnMut(&Family) -> bool) {
        for (family, mut members) in self.open.extract_if(|family, _| is_closed(family)) {
            members.sort_unstable_by_key(|member| member.place.position);
            let follows = |Member { place: a, .. }: &Member, Member { place: b, .. }: &Member| {
                a.position.abs_diff(b.position) == family.element.bytes() as u64
                    && (a.bias == b.bias || a.displacement == b.displacement)
            };
            let steps = |run: &[Member]| (family.kind, run.iter().map(|it| it.step).collect());
            self.runs.extend(members.chunk_by(follows).filter(|run| run.len() > 1).map(steps));
        }
    }

    fn constant(&self, reg: Reg) -> Option<u64> {
        self.listing.regs[reg].constant()
    }

    /// A guess at how far apart the different values of a varying index lie.
    fn spacing(&self, index: Reg, depth: u32) -> u64 {
        let varies = |reg: Reg| self.listing.regs[reg].shape == Shape::Varying;
        let of = |reg| if varies(reg) { self.spacing(reg, depth - 1) } else { u64::MAX };
        match self.listing.regs[index].operation().filter(|_| depth > 0) {
            Some((ScalarOp::IntToInt { .. }, &[a])) => of(a),
            Some((ScalarOp::Int(op, _), &[a, b])) => match (op, self.constant(b)) {
                (IntOp::Add | IntOp::Sub, _) => of(a).min(of(b)),
                (IntOp::Mul, Some(by)) => of(a).saturating_mul(by),
                (IntOp::Mul, None) if varies(a) != varies(b) => u64::MAX,
                (IntOp::Shl, Some(count)) => of(a).saturating_mul(1 << (count % 64)),
                _ => 1,
            },
            _ => 1,
        }
    }
}
