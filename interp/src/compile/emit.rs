//! Writes the instructions for a listing whose registers have their places.
//!
//! Each step or stretch becomes one instruction, which already holds the loop that it will call. Jumps first name
//! segments, and get their labels when all the segments have been written.

use cranelift_entity::{EntityRef, SecondaryMap};
use refcl_builtins::atomic::AtomicOp;
use refcl_builtins::eval::Evaluator;
use refcl_builtins::op::ScalarOp;
use refcl_builtins::types::AddressSpace;
use refcl_ir::{Block, Inst, Op};
use refcl_simd::{CHUNK, Compute, Factor, LaneOp, Link, Products, ScalarStep, Stretch, Transfer};
use rustc_hash::FxHashMap;

use super::Stepping;
use super::allocate::Assignment;
use super::compaction::Compactions;
use super::family::BASE;
use super::graph::{Action, Pure, Reg, Step};
use super::listing::{Destination, Exit, Listing, Segment, SegmentId};
use super::products::Loads;
use super::stretch::{Joined, Stretches};
use crate::bytecode::*;
use crate::plan::Plan;
use crate::{AllocationId, Direction, Kernel};

struct Emitter<'a> {
    kernel: &'a Kernel,
    plan: &'a Plan,
    listing: &'a Listing,
    assignment: &'a Assignment,
    stepping: Stepping,
    /// Until the end, targets are segments rather than instructions.
    instructions: Vec<Instruction>,
    operations: FxHashMap<Label, (LaneOp, Location, Box<[Location]>)>,
    stretches: Stretches<'a>,
    links: FxHashMap<Label, Vec<Link>>,
    index_caches: FxHashMap<Reg, usize>,
    routes: usize,
    read_aheads: Vec<AllocationId>,
    /// The last [`Instruction::Products`].
    open_sum: usize,
    compactions: Option<Compactions<'a>>,
}

pub fn emit(
    kernel: &Kernel,
    plan: &Plan,
    stepping: Stepping,
    listing: &Listing,
    assignment: Assignment,
) -> Code {
    let analysis = kernel.analysis();
    let keeps_turn = analysis.waits.any_polls || plan.observed || plan.limits_steps;
    let may_move_lanes = stepping == Stepping::LockStep && !plan.observed && plan.lanes() > CHUNK;
    let (instructions, operations, index_caches, read_aheads) = Default::default();
    let mut emitter = Emitter {
        kernel,
        plan,
        listing,
        assignment: &assignment,
        stepping,
        instructions,
        operations,
        stretches: Stretches::new(listing, kernel, plan),
        links: FxHashMap::default(),
        index_caches,
        routes: 0,
        read_aheads,
        open_sum: 0,
        compactions: may_move_lanes.then(|| Compactions::new(kernel, plan, listing, &assignment)),
    };
    let mut starts: SecondaryMap<SegmentId, Label> = SecondaryMap::new();
    let mut past_turns = None;
    for (id, segment) in &listing.segments {
        starts[id] = Label(emitter.instructions.len() as u32);
        if segment.block.is_some_and(|block| analysis.ordering.past_the_last[block]) {
            past_turns.get_or_insert(starts[id]);
        }
        emitter.segment(id, segment);
    }
    let Emitter { mut instructions, operations, links, index_caches, routes, read_aheads, .. } =
        emitter;
    for label in instructions.iter_mut().flat_map(Instruction::labels) {
        *label = starts[SegmentId::new(label.0 as usize)];
    }

    Code {
        is_independent: stepping == Stepping::Independent,
        has_loops: instructions.iter().any(|each| matches!(each, Instruction::Repeat(_))),
        may_compact: instructions
            .iter()
            .any(|each| matches!(each, Instruction::Repeat(Repeat { compaction: Some(_), .. }))),
        has_thin_loops: instructions
            .iter()
            .any(|each| matches!(each, Instruction::EnterCompacting(_))),
        threaded: instructions.iter().map(|it| super::thread::step(it, plan)).collect(),
        instructions,
        operations,
        links,
        body: starts[SegmentId::new(1)],
        index_caches: index_caches.len(),
        routes,
        read_aheads,
        loop_state: super::loop_state::find(listing, &analysis.control, &assignment),
        scalars: assignment.scalars,
        register_bytes: assignment.register_bytes,
        takes_turns: analysis.ordering.takes_turns || keeps_turn,
        past_turns: past_turns.filter(|_| stepping == Stepping::LockStep && !keeps_turn),
    }
}

impl Emitter<'_> {
    fn location(&self, reg: Reg) -> Location {
        self.assignment.locations[reg].expect("every register in the listing has a place")
    }

    fn locations(&self, regs: &[Reg]) -> Box<[Location]> {
        regs.iter().map(|&reg| self.location(reg)).collect()
    }

    /// Skips segments that only pass their lanes on.
    fn label(&self, mut destination: Destination) -> Label {
        loop {
            let id = match destination {
                Destination::Segment(id) => id,
                Destination::Block(block) => {
                    self.listing.first_of[block].expect("targets are reachable")
                }
            };
            match self.listing.segments[id] {
                Segment { exit: Exit::Jump(next), ref steps, .. }
                    if steps.is_empty() && !self.polls(next) =>
                {
                    destination = Destination::Block(next);
                }
                _ => return Label(id.index() as u32),
            }
        }
    }

    fn polls(&self, header: Block) -> bool {
        let analysis = self.kernel.analysis();
        analysis.waits.polls(&analysis.control, header)
    }

    fn segment(&mut self, id: SegmentId, segment: &Segment) {
        self.instructions.extend(segment.gathers.map(Instruction::Gather));
        let mut index = 0;
        while index < segment.steps.len() {
            let place = |reg| self.location(reg).register();
            let joined = self.stretches.join(&segment.steps[index..], place);
            let end = index + joined.as_ref().map_or(1, |joined| joined.steps);
            match joined.filter(|joined| joined.pays(self.plan)) {
                Some(joined) => self.stretch(joined),
                None => (index..end).for_each(|index| self.step(segment, index)),
            }
            index = end;
        }
        let analysis = self.kernel.analysis();
        let next = Label(id.index() as u32 + 1);
        let instruction = match segment.exit {
            Exit::End => Instruction::End,
            Exit::Next => Instruction::Jump(next),
            Exit::Jump(target) => {
                // A cycle with several ways in could be entered afresh in every iteration.
                if self.polls(target) && analysis.control.loops.is_reducible() {
                    self.instructions.push(Instruction::EnterPolling(target));
                }
                let loop_there = self.compactions.as_ref().zip(self.listing.first_of[target]);
                if let Some(end) = loop_there.and_then(|(all, header)| all.end_of_thin_loop(header))
                {
                    self.instructions.push(Instruction::EnterCompacting(Label(end.index() as u32)));
                }
                let label = self.label(Destination::Block(target));
                // No lanes can be waiting at a block that only this one jumps forward to.
                let sources = analysis.control.cfg.predecessors(target).iter();
                let mut forward =
                    sources.filter(|&&source| !analysis.control.goes_back(source, target));
                let is_alone = forward.nth(1).is_none() && !segment.steps.is_empty();
                if label == next && is_alone && self.stepping == Stepping::LockStep {
                    return;
                }
                Instruction::Jump(label)
            }
            Exit::Repeat(header) => {
                let first = self.listing.first_of[header].map(|id| Label(id.index() as u32));
                let (function, block) = (self.kernel.function(), segment.block.unwrap_or(header));
                let (waits, control) = (&analysis.waits, &analysis.control);
                let closed = waits.closed_around(function, control, block);
                Instruction::Repeat(Repeat {
                    target: first.expect("targets are reachable"),
                    header,
                    polls: self.polls(header),
                    site: function.blocks[block].site,
                    waiting_loop: closed.or_else(|| waits.around(function, control, block)),
                    is_closed: closed.is_some(),
                    compaction: self.compactions.as_ref().and_then(|all| all.at(id)).map(Box::new),
                })
            }
            Exit::Branch(condition, sides) => {
                let targets = sides.map(|side| self.label(side));
                match self.location(condition).place {
                    Place::Scalar(condition) => Instruction::Branch { condition, targets },
                    Place::Lanes(condition) => Instruction::Split { condition, targets },
                }
            }
        };
        self.instructions.push(instruction);
    }

    fn stretch(&mut self, Joined { element_bytes, links, .. }: Joined) {
        let stretch = Stretch::new(self.plan.isa, element_bytes, &links);
        self.links.insert(Label(self.instructions.len() as u32), links);
        self.instructions.push(Instruction::Stretch(stretch.expect("its links are supported")));
    }

    fn step(&mut self, segment: &Segment, index: usize) {
        let step = &segment.steps[index];
        let (args, results) = (self.locations(&step.args), self.locations(&step.results));
        let function = self.kernel.function();
        let instruction = match step.action {
            Action::Pure(Pure::Lane(op)) => return self.lane_op(op, args, results[0]),
            Action::Move { .. } if args[0].place == results[0].place => return,
            Action::Move { masked } => {
                let op = if masked { LaneOp::Blend } else { LaneOp::Copy };
                return self.lane_op(op(results[0].ty), args, results[0]);
            }
            Action::Pure(Pure::Splat) => Instruction::Splat {
                result: results[0].register(),
                ty: results[0].ty,
                source: args[0].scalar(),
            },
            Action::Pure(Pure::Lookup(lookup)) => {
                Instruction::Lookup(Box::new((lookup, args[0], results[0])))
            }
            Action::Pure(Pure::Input(input)) => Instruction::Input(Box::new((input, results[0]))),
            Action::Pure(Pure::CacheIndex(form)) => {
                let index_cache = self.index_caches.len();
                self.index_caches.insert(step.results[0], index_cache);
                Instruction::CacheIndex(Box::new((index_cache, form, args[0].register())))
            }
            Action::Effect(inst) => {
                let data = &function.insts[inst];
                let combine = match data.op {
                    Op::Collective { op, .. } => op.combiner().map(|op| self.evaluator(op)),
                    _ => None,
                };
                Instruction::Effect(Box::new(Effect {
                    inst,
                    site: data.site,
                    op: data.op.clone(),
                    args,
                    results,
                    combine,
                }))
            }
            Action::Neighbours(count) => {
                let members = &segment.steps[index + 1..][..count.into()];
                Instruction::Neighbours(Box::new(self.neighbours(segment, members)))
            }
            Action::Products => {
                self.open_sum = self.instructions.len();
                Instruction::Products(Box::new(self.products(segment, &segment.steps[index + 1..])))
            }
            Action::EndOfProducts => {
                let end = Label(self.instructions.len() as u32);
                if let Instruction::Products(sum) = &mut self.instructions[self.open_sum] {
                    sum.end = end;
                }
                return;
            }
            Action::Access { inst, form } => {
                Instruction::Access(Box::new(self.access(segment, step, inst, form)))
            }
        };
        self.instructions.push(instruction);
    }

    fn access(
        &mut self,
        segment: &Segment,
        step: &Step,
        inst: Inst,
        form: AddressForm,
    ) -> MemoryInstruction {
        let (args, results) = (self.locations(&step.args), self.locations(&step.results));
        let element = form.access.element.storage();
        let (address, operands) = args.split_at(Address::REGISTERS);
        let values = if form.kind == AccessKind::Load { &results[..] } else { operands };
        let in_lanes = values.iter().filter(|value| matches!(value.place, Place::Lanes(_)));
        let registers: Vec<_> = in_lanes.map(|value| value.register()).collect();
        let (isa, access) = (self.plan.isa, form.access);
        let transfer = match form.kind {
            _ if registers.is_empty() => None,
            AccessKind::Atomic(_) => None,
            AccessKind::Load => Some(Transfer::load(isa, element, &registers)),
            AccessKind::Store => Some(Transfer::store(isa, element, &registers)),
        };
        let direction = match form.kind {
            AccessKind::Load | AccessKind::Atomic(AtomicOp::Load) => Direction::Read,
            _ => Direction::Write,
        };
        let data = &self.kernel.function().insts[inst];
        let reads_source = matches!(data.op, Op::Copy { .. }) && direction == Direction::Read;
        let pointer = self.kernel.analysis().pointers.of(data.args[usize::from(reads_source)]);
        let index_cache = self.index_caches.get(&step.args[Address::REGISTERS - 1]).copied();
        let address = Address::new(address, index_cache);
        let may_walk = form.kind == AccessKind::Load
            && access.count == 1
            && segment.innermost.is_some()
            && matches!(address.index.place, Place::Lanes(_));
        self.routes += 1;
        MemoryInstruction {
            request: Request {
                inst,
                site: data.site,
                direction,
                bytes: access.bytes() as u64,
                component_bytes: element.bytes() as u64,
                align: access.align,
                is_bare_address: pointer.is_bare_address(),
            },
            form,
            extension: Extension::new(address.index.ty, form.sign),
            element_bytes: element.bytes(),
            address,
            base_is_zero: self.listing.regs[step.args[BASE]].constant() == Some(0),
            values: values.into(),
            route: self.routes - 1,
            is_plain: !access.volatile && !self.plan.seeded,
            result: results.first().copied(),
            combine: match form.kind {
                AccessKind::Atomic(AtomicOp::Float(op)) => {
                    Some(self.evaluator(ScalarOp::Float(op, element)))
                }
                _ => None,
            },
            transfer,
            read_ahead: may_walk.then(|| self.read_ahead(step.args[0])).flatten(),
        }
    }

    fn neighbours(&mut self, segment: &Segment, members: &[Step]) -> MemoryInstruction {
        let mut whole = members[0].clone();
        let Action::Access { inst, mut form } = whole.action else {
            unreachable!("neighbours are accesses")
        };
        for member in &members[1..] {
            whole.args.extend_from_slice(&member.args[Address::REGISTERS..]);
            whole.results.extend_from_slice(&member.results);
        }
        form.access.count = members.len() as u8;
        let mut instruction = self.access(segment, &whole, inst, form);
        // The index cache has only looked for patterns of single elements.
        instruction.address.index_cache.take_if(|_| members.len().is_power_of_two());
        instruction
    }

    /// For the steps up to the next [`Action::EndOfProducts`].
    fn products<'s>(&mut self, segment: &Segment, steps: &'s [Step]) -> SumOfProducts {
        let members = steps.iter().take_while(|it| !matches!(it.action, Action::EndOfProducts));
        let Loads { families, factors } = Loads::new(self.listing, members.clone());
        let term = |step: &'s Step| match step.action {
            Action::Pure(Pure::Lane(op)) => Some((op, step)),
            _ => None,
        };
        let terms = Vec::from_iter(members.filter_map(term));
        let register = |reg| self.location(reg).register();
        let factor =
            |reg| factors.get(&reg).copied().unwrap_or_else(|| Factor::Register(register(reg)));
        let factors =
            Vec::from_iter(terms.iter().map(|(_, it)| [it.args[0], it.args[1]].map(factor)));
        let ((op, first), (_, last)) = (terms[0], terms[terms.len() - 1]);
        let ends = [first.args[2], last.results[0]].map(register);
        let products =
            Products::new(self.plan.isa, op, &factors, ends).expect("it takes these terms");
        let whole = |(step, bytes): (&Step, u64)| {
            let Action::Access { inst, form } = step.action else {
                unreachable!("families are of loads")
            };
            let first = self.access(segment, step, inst, form);
            MemoryInstruction { request: Request { bytes, ..first.request }, ..first }
        };
        SumOfProducts {
            products,
            families: families.into_iter().map(whole).collect(),
            end: Label(0),
        }
    }

    /// A kernel that takes turns may learn of changes that the host or another launch has made.
    fn read_ahead(&mut self, allocation: Reg) -> Option<usize> {
        let index = self.listing.regs[allocation].constant()?;
        let (allocation, analysis) = (AllocationId::new(index as usize), self.kernel.analysis());
        let (origin, space) = analysis.layout.allocations[allocation];
        (space == AddressSpace::Global
            && !analysis.ordering.takes_turns
            && !self.plan.observed
            && !analysis.pointers.may_write(origin))
        .then(|| {
            self.read_aheads.push(allocation);
            self.read_aheads.len() - 1
        })
    }

    fn evaluator(&self, op: ScalarOp) -> Evaluator {
        Evaluator::new(op, self.kernel.program().module().float_mode, self.plan.backend)
    }

    /// An operation that has no loop falls back on its evaluator, as do the doubtful lanes of an
    /// estimate.
    fn lane_op(&mut self, op: LaneOp, args: Box<[Location]>, result: Location) {
        let (isa, has_loop) = (self.plan.isa, self.kernel.has_loop_for(self.plan, op));
        let exact = match op {
            LaneOp::Estimate(function, ty) => Some(ScalarOp::Math(function, ty)),
            LaneOp::Scalar(op) if !has_loop => Some(op),
            _ => None,
        };
        let evaluator = exact.map(|op| self.evaluator(op));
        let instructions = if let Place::Scalar(result) = result.place {
            let args = std::array::from_fn(|n| args[n.min(args.len() - 1)].scalar());
            let step = || ScalarStep::operation(isa, op, result.0, args.map(|arg| arg.0));
            let evaluated =
                evaluator.map(|evaluator| Instruction::Scalar { result, args, evaluator });
            [evaluated.or_else(|| step().map(Instruction::Threaded)), None]
        } else {
            let registers = || Vec::from_iter(args.iter().map(|arg| arg.register()));
            let compute = has_loop.then(|| Compute::new(isa, op, result.register(), &registers()));
            let each = |evaluator| EachLane {
                evaluator,
                args: args.clone(),
                result,
                only_doubtful: has_loop,
            };
            let each = evaluator.map(|it| Instruction::EachLane(Box::new(each(it))));
            [compute.flatten().map(Instruction::Compute), each]
        };
        assert!(
            instructions.iter().any(Option::is_some),
            "{op:?} is only chosen where it has code"
        );
        for instruction in instructions.into_iter().flatten() {
            self.operations
                .insert(Label(self.instructions.len() as u32), (op, result, args.clone()));
            self.instructions.push(instruction);
        }
    }
}
