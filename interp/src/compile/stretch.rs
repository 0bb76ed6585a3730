//! Joins neighbouring steps of arithmetic into stretches, which keep their running value in machine
//! registers. A result is stored unless the next step is all that reads it.
//!
//! Arithmetic on NaNs gives NaNs whatever their bits are, so those bits need only be made canonical
//! where something else can see them.

use cranelift_entity::{EntitySet, SecondaryMap};
use refcl_builtins::op::{FloatOp, ScalarOp};
use refcl_simd::{CHUNK, LaneOp, Link, Register, Stretch};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::graph::{Action, Pure, Reg, Regs, Shape, Step};
use super::listing::Listing;
use crate::Kernel;
use crate::bytecode::AccessKind;
use crate::plan::Plan;

type Links = SmallVec<[Link; 3]>;

/// A step has up to five links: a load, two operations, one for its NaNs and a store.
const MOST_STEPS: usize = Stretch::MOST_LINKS / 5;
/// Each load that moves up keeps one more register in use.
const MOST_LOADS_MOVED: usize = 8;

/// Moves uniform steps and a few loads up past arithmetic, so that they do not cut it into short stretches.
pub fn gather(listing: &mut Listing, kernel: &Kernel, plan: &Plan) {
    for id in listing.segments.keys() {
        let (mut steps, mut pending) = (Vec::new(), Pending::default());
        let mut rest = &std::mem::take(&mut listing.segments[id].steps)[..];
        while let Some(first) = rest.first() {
            let members = if let Action::Neighbours(count) = first.action { count } else { 0 };
            let group;
            (group, rest) = rest.split_at(1 + usize::from(members));
            if element_bytes(listing, kernel, plan, first).is_some() {
                pending.read.extend(&first.args);
                pending.written.extend(&first.results);
                pending.steps.push(first.clone());
                continue;
            }
            if !group.iter().all(|step| pending.lets_pass(listing, step)) {
                steps.extend(std::mem::take(&mut pending).steps);
            }
            steps.extend_from_slice(group);
        }
        steps.extend(pending.steps);
        listing.segments[id].steps = steps;
    }
}

/// Arithmetic that is held back, in case more follows.
#[derive(Default)]
struct Pending {
    steps: Vec<Step>,
    read: FxHashSet<Reg>,
    written: FxHashSet<Reg>,
    loads_moved: usize,
}

impl Pending {
    fn lets_pass(&mut self, listing: &Listing, step: &Step) -> bool {
        let varies = step.results.iter().any(|&reg| listing.regs[reg].shape == Shape::Varying);
        let is_light = match step.action {
            Action::Pure(_) | Action::Move { .. } => !varies,
            Action::Access { form, .. } => {
                self.loads_moved +=
                    if varies && !self.steps.is_empty() { step.results.len() } else { 0 };
                form.kind == AccessKind::Load && self.loads_moved <= MOST_LOADS_MOVED
            }
            Action::Neighbours(_) => true,
            Action::Products | Action::EndOfProducts | Action::Effect(_) => false,
        };
        is_light
            && !step.args.iter().chain(&step.results).any(|reg| self.written.contains(reg))
            && !step.results.iter().any(|reg| self.read.contains(reg))
    }
}

/// None if the step cannot be in a stretch.
fn element_bytes(listing: &Listing, kernel: &Kernel, plan: &Plan, step: &Step) -> Option<usize> {
    let result = &listing.regs[*step.results.first()?];
    let bytes = match step.action {
        _ if result.shape != Shape::Varying => None,
        _ if copies(step) => Some(result.ty.bytes()),
        Action::Pure(Pure::Lane(op @ LaneOp::Scalar(scalar))) => {
            Link::element_bytes(scalar).filter(|_| kernel.has_loop_for(plan, op))
        }
        Action::Pure(Pure::Lane(LaneOp::Fused { inner, outer, .. })) => {
            Link::element_bytes(inner).and(Link::element_bytes(outer))
        }
        _ => None,
    };
    bytes.filter(|&bytes| Stretch::is_available(plan.isa, bytes))
}

fn copies(step: &Step) -> bool {
    matches!(
        step.action,
        Action::Move { masked: false }
            | Action::Pure(Pure::Lane(LaneOp::Copy(_) | LaneOp::Scalar(ScalarOp::Bitcast { .. })))
    )
}

/// The operation of a step on floats. Of a fused pair, it is the outer one.
fn float_op(step: &Step) -> Option<FloatOp> {
    match step.action {
        Action::Pure(Pure::Lane(
            LaneOp::Scalar(ScalarOp::Float(op, _))
            | LaneOp::Fused { outer: ScalarOp::Float(op, _), .. },
        )) => Some(op),
        _ => None,
    }
}

fn is_arithmetic(op: FloatOp) -> bool {
    use FloatOp::{Add, Div, Fma, Mul, Sqrt, Sub};
    matches!(op, Add | Sub | Mul | Div | Sqrt | Fma)
}

/// The registers in which the bits of a NaN can make a difference.
fn with_visible_nans(listing: &Listing) -> EntitySet<Reg> {
    use FloatOp::{Abs, Eq, Le, Lt, Ne, Neg};
    let mut sources: SecondaryMap<Reg, Regs> = SecondaryMap::new();
    let mut work: Vec<Reg> = Vec::new();
    for step in listing.segments.values().flat_map(|segment| &segment.steps) {
        let passes_bits_on = copies(step)
            || matches!(float_op(step), Some(Neg | Abs))
            || matches!(
                step.action,
                Action::Move { .. } | Action::Pure(Pure::Lane(LaneOp::Select(_)))
            );
        match float_op(step) {
            _ if passes_bits_on => sources[step.results[0]].extend_from_slice(&step.args),
            Some(op) if is_arithmetic(op) || matches!(op, Eq | Ne | Lt | Le) => {}
            _ => work.extend(&step.args),
        }
    }
    let mut visible = EntitySet::new();
    while let Some(reg) = work.pop() {
        if visible.insert(reg) {
            work.extend(&sources[reg]);
        }
    }
    visible
}

pub struct Stretches<'a> {
    listing: &'a Listing,
    kernel: &'a Kernel,
    plan: &'a Plan,
    /// How many steps read or write each register.
    users: SecondaryMap<Reg, u32>,
    visible_nans: EntitySet<Reg>,
}

/// A stretch that stands for some steps.
pub struct Joined {
    pub steps: usize,
    /// How many of them do more than copy a register to itself.
    working: usize,
    pub element_bytes: usize,
    pub links: Vec<Link>,
}

impl Joined {
    /// In many lanes, three links take about as long as the loop of a step. In few, a loop's start
    /// is most of its cost.
    pub fn pays(&self, plan: &Plan) -> bool {
        self.working > 1 && (plan.lanes() <= CHUNK || self.links.len() < 3 * self.working)
    }
}

impl<'a> Stretches<'a> {
    pub fn new(listing: &'a Listing, kernel: &'a Kernel, plan: &'a Plan) -> Self {
        let mut users: SecondaryMap<Reg, u32> = SecondaryMap::new();
        for segment in listing.segments.values() {
            for step in &segment.steps {
                let args = step.args.iter().enumerate();
                let distinct = args.filter(|&(at, arg)| at > 2 || !step.args[..at].contains(arg));
                distinct.map(|(_, arg)| arg).chain(&step.results).for_each(|&reg| users[reg] += 1);
            }
        }
        Self { listing, kernel, plan, users, visible_nans: with_visible_nans(listing) }
    }

    /// The stretch that these steps begin with.
    pub fn join(&self, steps: &[Step], place: impl Fn(Reg) -> Register) -> Option<Joined> {
        let bytes = |step| element_bytes(self.listing, self.kernel, self.plan, step);
        let element_bytes = bytes(steps.first()?)?;
        let count =
            steps.iter().take(MOST_STEPS).take_while(|it| bytes(it) == Some(element_bytes)).count();
        let (mut links, mut last, mut working) = (Vec::new(), None::<Reg>, 0);
        let does_work = |it: &&Step| !copies(it) || place(it.args[0]) != place(it.results[0]);
        for step in steps[..count].iter().filter(does_work) {
            working += 1;
            let own = links_of(step, last.map(&place), &place);
            if let Some(last) = last {
                let ends_here = self.users[last] == 2 && step.args.contains(&last);
                if !ends_here || own.iter().any(|link| link.reads(place(last))) {
                    links.push(Link::Store(place(last)));
                }
            }
            links.extend(own);
            let result = step.results[0];
            if float_op(step).is_some_and(is_arithmetic) && self.visible_nans.contains(result) {
                links.push(Link::Canonical);
            }
            last = Some(result);
        }
        links.extend(last.map(&place).map(Link::Store));
        Some(Joined { steps: count, working, element_bytes, links })
    }
}

/// `running` is the register whose value the stretch has at hand.
fn links_of(step: &Step, running: Option<Register>, place: impl Fn(Reg) -> Register) -> Links {
    let args: SmallVec<[Register; 3]> = step.args.iter().map(|&arg| place(arg)).collect();
    let load = |from| (running != Some(from)).then_some(Link::Load(from));
    match step.action {
        Action::Pure(Pure::Lane(LaneOp::Fused { inner, outer, swapped })) => {
            let (pair, other) = ([args[0], args[1]], args[2]);
            let accumulate = Link::Accumulate { inner, outer, swapped, operands: pair };
            if accumulate.is_supported() && running.is_none_or(|it| !pair.contains(&it)) {
                return load(other).into_iter().chain([accumulate]).collect();
            }
            let operands =
                if swapped { [Some(other), None, None] } else { [None, Some(other), None] };
            let mut links = applying(inner, &pair, running);
            links.push(Link::Apply { op: outer, operands });
            links
        }
        Action::Pure(Pure::Lane(LaneOp::Scalar(op))) if !copies(step) => {
            applying(op, &args, running)
        }
        _ => load(args[0]).into_iter().collect(),
    }
}

/// Uses the running value if it can, and else loads the first argument.
fn applying(op: ScalarOp, args: &[Register], running: Option<Register>) -> Links {
    let with = |running: Register| {
        let first = args.iter().position(|&arg| arg == running)?;
        let link = |only_first: bool| {
            let is_running = |at: usize| args[at] == running && (at == first || !only_first);
            let operand = |at: usize| args.get(at).copied().filter(|_| !is_running(at));
            Link::Apply { op, operands: std::array::from_fn(operand) }
        };
        [false, true].map(link).into_iter().find(|link| link.is_supported())
    };
    match running.and_then(with) {
        Some(link) => smallvec![link],
        None => [Link::Load(args[0])].into_iter().chain(with(args[0])).collect(),
    }
}
