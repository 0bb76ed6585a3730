//! Brings together the terms of a sum of products and the loads of their factors, so that one instruction can
//! do for them all without copying the factors to registers.
//!
//! A term adds a product to the term before, whose result nothing else reads. So all can move down to the last,
//! and so can the loads that only they read, as long as they pass nothing that writes. The single steps stay in
//! the code, and run if a load turns out to be irregular or has a fault.

use cranelift_entity::SecondaryMap;
use refcl_builtins::op::{FloatOp, IntOp, ScalarOp};
use refcl_simd::{Factor, LaneOp, Products};
use rustc_hash::FxHashMap;

use super::family::{Family, Place};
use super::graph::{Action, Pure, Reg, Regs, Shape, Step};
use super::listing::Listing;
use crate::Kernel;
use crate::bytecode::{AccessKind, Address};
use crate::plan::Plan;

/// Keeps the search for families linear.
const MOST_TERMS: usize = 64;
/// The most bytes between two loads that are checked as one.
const FURTHEST_APART: i64 = 1 << 24;

/// The steps of one sum, by their places in a segment.
struct Sum {
    op: LaneOp,
    terms: usize,
    /// Each term follows the loads of its factors.
    members: Vec<usize>,
}

/// Puts the members of each sum between two steps that mark them.
pub fn join(listing: &mut Listing, kernel: &Kernel, plan: &Plan) {
    let reads = listing.read_counts();
    for id in listing.segments.keys() {
        let mut sums = find(listing, &listing.segments[id].steps, &reads, |op| {
            Products::takes(plan.isa, op) && kernel.has_loop_for(plan, op)
        });
        // With fewer loads, the arithmetic is better left in its stretch.
        sums.retain(|sum| sum.members.len() - sum.terms >= sum.terms.max(2));
        if sums.is_empty() {
            continue;
        }
        let steps = &mut listing.segments[id].steps;
        let mut places: Vec<Vec<Step>> = steps.drain(..).map(|step| vec![step]).collect();
        let mark = |action| Step { action, args: Regs::new(), results: Regs::new() };
        for Sum { members, .. } in sums {
            let mut joined = vec![mark(Action::Products)];
            joined.extend(members.iter().filter_map(|&member| places[member].pop()));
            joined.push(mark(Action::EndOfProducts));
            places[members[members.len() - 1]] = joined;
        }
        steps.extend(places.into_iter().flatten());
    }
}

fn find(
    listing: &Listing,
    steps: &[Step],
    reads: &SecondaryMap<Reg, u32>,
    is_term: impl Fn(LaneOp) -> bool,
) -> Vec<Sum> {
    // Both by their results, since the last step that may have written.
    let (mut loads, mut open) =
        (FxHashMap::<Reg, usize>::default(), FxHashMap::<Reg, Sum>::default());
    let mut sums = Vec::new();
    for (index, Step { action, args, results }) in steps.iter().enumerate() {
        match *action {
            Action::Pure(Pure::Lane(op))
                if listing.regs[results[0]].shape == Shape::Varying && is_term(op) =>
            {
                let op = in_either_order(op);
                let goes_on = |sum: &Sum| sum.op == op && sum.terms < MOST_TERMS;
                let is_next = reads[args[2]] == 1 && open.get(&args[2]).is_some_and(goes_on);
                let earlier = is_next.then(|| open.remove(&args[2])).flatten();
                let mut sum = earlier.unwrap_or(Sum { op, terms: 0, members: Vec::new() });
                sum.members.extend(args[..2].iter().filter_map(|factor| loads.remove(factor)));
                sum.members.push(index);
                sum.terms += 1;
                open.insert(results[0], sum);
            }
            Action::Pure(_) => {}
            Action::Access { form, .. }
                if form.kind == AccessKind::Load && !form.access.volatile =>
            {
                let is_cached = listing.regs[args[Address::REGISTERS - 1]].is_index_cache();
                if is_cached && results.len() == 1 && reads[results[0]] == 1 {
                    loads.insert(results[0], index);
                }
            }
            _ => {
                loads = FxHashMap::default();
                sums.extend(std::mem::take(&mut open).into_values());
            }
        }
    }
    sums.extend(open.into_values());
    sums
}

/// Makes additions equal that differ only in the order of their operands.
fn in_either_order(op: LaneOp) -> LaneOp {
    match op {
        LaneOp::Fused {
            inner,
            outer: outer @ (ScalarOp::Int(IntOp::Add, _) | ScalarOp::Float(FloatOp::Add, _)),
            ..
        } => LaneOp::Fused { inner, outer, swapped: false },
        _ => op,
    }
}

/// The loads of a sum, in families that are checked as one.
#[derive(Default)]
pub struct Loads<'a> {
    /// The first load of each family, and the bytes from its start to the end of the last.
    pub families: Vec<(&'a Step, u64)>,
    /// By the register that each loads.
    pub factors: FxHashMap<Reg, Factor>,
}

impl<'a> Loads<'a> {
    pub fn new(listing: &Listing, members: impl Iterator<Item = &'a Step>) -> Self {
        let of_load = |step: &'a Step| match step.action {
            Action::Access { form, .. } => {
                let (family, place) =
                    Family::of(listing, &step.args, form).expect("its index is cached");
                Some((step, form.access, family, place))
            }
            _ => None,
        };
        let mut loads = Vec::from_iter(members.filter_map(of_load));
        loads.sort_by_key(|&(.., place)| place.position);
        let (mut this, mut firsts) = (Self::default(), Vec::<(Family, Place, u32)>::new());
        for (step, access, own, place) in loads {
            // The check of the first leaves room for an index that is higher by as much as the distance.
            let distance_from = |&(family, first, align): &(Family, Place, u32)| {
                let distance = place.position.checked_sub(first.position)?;
                let rise = i64::from(place.bias) - i64::from(first.bias);
                let is_aligned = align == access.align && distance % i64::from(align) == 0;
                (family == own
                    && is_aligned
                    && distance <= FURTHEST_APART
                    && (0..=distance).contains(&rise))
                .then_some(distance as u32)
            };
            let known =
                firsts.iter().enumerate().find_map(|(at, it)| Some((at, distance_from(it)?)));
            let (family, distance) = known.unwrap_or_else(|| {
                firsts.push((own, place, access.align));
                this.families.push((step, 0));
                (firsts.len() - 1, 0)
            });
            this.families[family].1 = u64::from(distance) + access.bytes() as u64;
            this.factors.insert(step.results[0], Factor::Load { family, distance });
        }
        this
    }
}
