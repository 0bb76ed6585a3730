//! Sorts races into classes, which say what is wrong and whether a device can get it wrong.
//!
//! Three idioms race on paper and give the same result on any device. Two of them are told by what
//! the kernel does with a value that it reads. That is worked out on the kernel with its variables
//! in registers, whatever form it runs in, so accesses are known here by their places in the source.

use std::hash::BuildHasher;

use cranelift_entity::SecondaryMap;
use refcl_builtins::atomic::AtomicOp;
use refcl_builtins::op::ScalarOp;
use refcl_ir::analysis::Cfg;
use refcl_ir::{Function, Inst, InstData, Op, Remark, Site, Terminator, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::cells::Side;
use super::{AccessKind, Scope};
use crate::RaceClass;

/// A place in the source, with the calls that lead there.
type Place = u64;

fn place(function: &Function, site: Site) -> Place {
    let calls: Vec<_> = function.calls_to(site).map(|call| call.site.span).collect();
    FxBuildHasher.hash_one((site.span, calls))
}

/// A point of the kernel, with its blocks in an order in which only loops lead backwards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Point {
    position: u32,
    /// The number of barriers before it.
    phase: u32,
}

/// Where a value, or one that is computed from it, first has each kind of effect.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Fate {
    any: Option<Point>,
    /// Other than a branch or a compare-and-swap.
    lasting: Option<Point>,
    /// Only for the value itself: it is what a compare-and-swap expects.
    expected: Option<Point>,
}

impl Fate {
    fn join(&mut self, other: Self) -> bool {
        let earlier = |a: Option<Point>, b: Option<Point>| a.into_iter().chain(b).min();
        let before = *self;
        *self = Self {
            any: earlier(self.any, other.any),
            lasting: earlier(self.lasting, other.lasting),
            expected: earlier(self.expected, other.expected),
        };
        *self != before
    }
}

/// What a kernel does around one of its accesses.
#[derive(Clone, Copy, Debug, Default)]
pub struct Surroundings {
    at: Point,
    fate: Fate,
}

/// For each access of `function`. `lifted` is the same kernel with its variables in registers.
pub fn surroundings(function: &Function, lifted: &Function) -> SecondaryMap<Inst, Surroundings> {
    let accesses = |inst: &InstData| {
        matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::Copy { .. } | Op::Clear { .. })
    };
    let (points, fates) = fates(lifted);
    let mut by_place = FxHashMap::<_, Surroundings>::default();
    let key = |function, inst: &InstData| (place(function, inst.site), inst.results.is_empty());
    for &(id, at) in points.iter().filter(|(id, _)| accesses(&lifted.insts[*id])) {
        let inst = &lifted.insts[id];
        let known =
            by_place.entry(key(lifted, inst)).or_insert(Surroundings { at, ..Default::default() });
        inst.results.iter().for_each(|&result| _ = known.fate.join(fates[result]));
    }
    let mut all = SecondaryMap::new();
    for (id, inst) in function.insts.iter().filter(|(_, inst)| accesses(inst)) {
        all[id] = by_place.get(&key(function, inst)).copied().unwrap_or_default();
    }
    all
}

/// Fates only get earlier, so passing them from results back to operands comes to an end.
fn fates(function: &Function) -> (Vec<(Inst, Point)>, SecondaryMap<Value, Fate>) {
    let (mut points, mut at) = (Vec::new(), Point::default());
    let mut pending = Vec::new();
    // What each value is made from, with whether it is only a copy of that.
    let mut sources = SecondaryMap::<Value, Vec<(Value, bool)>>::new();
    for &block in Cfg::new(function).reverse_postorder() {
        for &id in &function.blocks[block].insts {
            let InstData { op, args, results, .. } = &function.insts[id];
            at = Point {
                position: at.position + 1,
                phase: at.phase + u32::from(matches!(op, Op::Barrier(_))),
            };
            points.push((id, at));
            let passing = Fate { any: Some(at), ..Fate::default() };
            match op {
                Op::Probe(_) | Op::Alarm(_) | Op::Assert(_) | Op::Remark(Remark::Requires(_)) => {}
                Op::Atomic(AtomicOp::CompareExchange) => {
                    pending.extend([
                        (args[1], Fate { expected: Some(at), ..passing }),
                        (args[2], passing),
                    ]);
                }
                _ if op.is_pure() => {
                    let copies = matches!(
                        op,
                        Op::Select | Op::Scalar(ScalarOp::Bitcast { .. }) | Op::Remark(_)
                    );
                    sources[results[0]] = args.iter().map(|&arg| (arg, copies)).collect();
                }
                _ => pending
                    .extend(args.iter().map(|&it| (it, Fate { lasting: Some(at), ..passing }))),
            }
        }
        let terminator = &function.blocks[block].terminator;
        if let Terminator::Branch { condition, .. } = *terminator {
            pending.push((condition, Fate { any: Some(at), ..Fate::default() }));
        }
        for edge in terminator.edges() {
            let pairs = edge.args.iter().zip(&function.blocks[edge.target].params);
            pairs.for_each(|(&arg, &param)| sources[param].push((arg, true)));
        }
    }
    // The earliest go first, so that few values are visited again.
    pending.reverse();
    let mut fates = SecondaryMap::<Value, Fate>::new();
    while let Some((value, fate)) = pending.pop() {
        if fates[value].join(fate) {
            let of_source =
                |copies: bool| Fate { expected: fate.expected.filter(|_| copies), ..fate };
            pending
                .extend(sources[value].iter().map(|&(source, copies)| (source, of_source(copies))));
        }
    }
    (points, fates)
}

impl Surroundings {
    /// Whether the value is only a first guess, which a compare-and-swap confirms or corrects.
    fn seeds_exchange(self) -> bool {
        self.fate.expected.is_some_and(|swap| self.fate.lasting.is_none_or(|effect| effect > swap))
    }

    /// Whether the read must have its value by a barrier that lies between it and `write`.
    fn has_ended_before(self, write: Self) -> bool {
        self.fate.any.is_none_or(|used| used.phase <= self.at.phase || used.phase < write.at.phase)
    }
}

/// Two accesses that race, as the detector found them.
pub struct Pair {
    pub insts: [Inst; 2],
    pub sides: [Side; 2],
    pub distance: Scope,
    pub same_value: bool,
    /// Whether both work-items came to a barrier in between, whose flags left this space out.
    pub have_met: bool,
    pub has_copy: bool,
}

impl Pair {
    pub fn class(&self, surroundings: &SecondaryMap<Inst, Surroundings>) -> RaceClass {
        let [earlier, later] = self.insts.map(|inst| surroundings[inst]);
        let kinds = self.sides.map(|side| side.kind);
        let atomics = kinds.iter().filter_map(|kind| kind.atomic_scope()).count();
        let seeds = |at: usize, it: Surroundings| !kinds[at].writes() && it.seeds_exchange();
        let is_read_first = matches!(kinds[0], AccessKind::Read | AccessKind::Poll);
        let is_one_instruction = self.insts[0] == self.insts[1];
        match self.distance {
            _ if self.has_copy => RaceClass::AsyncCopy,
            _ if atomics == 2 => RaceClass::NarrowScope,
            _ if self.same_value => RaceClass::SameValue,
            _ if atomics == 1 && (seeds(0, earlier) || seeds(1, later)) => RaceClass::SeedsExchange,
            _ if self.have_met && is_read_first && earlier.has_ended_before(later) => {
                RaceClass::ReadBeforeBarrier
            }
            _ if self.have_met => RaceClass::MissingFence,
            _ if is_one_instruction => RaceClass::SharedElement,
            Scope::Device if atomics == 1 => RaceClass::PlainAndAtomic,
            Scope::Device => RaceClass::BetweenGroups,
            Scope::SubGroup => RaceClass::LockStep,
            _ => RaceClass::MissingBarrier,
        }
    }

    /// Whether the write comes earlier in a loop than the read that it overtakes.
    pub fn is_next_iteration(&self, surroundings: &SecondaryMap<Inst, Surroundings>) -> bool {
        let [read, write] = self.insts.map(|inst| surroundings[inst].at);
        self.sides[0].kind == AccessKind::Read
            && self.sides[1].kind.atomic_scope().is_none()
            && write.phase < read.phase
    }
}
