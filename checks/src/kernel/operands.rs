//! Finds operands that the specification forbids: flags, orders, scopes and ids that are illegal or
//! that differ within a team, indices past an inner dimension, and casts to the wrong space.
//!
//! An operand that is a legal constant gets no probe, so most kernels pay only for their indices.

use std::ops::{ControlFlow, Range};

use refcl_builtins::atomic::{AtomicOp, FenceFlags, MemoryOrder, MemoryScope};
use refcl_builtins::collective::{CollectiveOp, Team};
use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::{AddressSpace, ScalarType, Sign};
use refcl_interp::{AllocationId, BatchObserver, Column, Direction, Mask, Memory, Origin, Probe};
use refcl_ir::analysis::Pointers;
use refcl_ir::{Block, Function, InstData, Op, Remark, Requirement, Type, Value, ValueDef};
use smallvec::{SmallVec, smallvec};

use super::inspect::{Inspector, Rule, Scene, inspect, lanes_where};
use super::{Check, Watch};
use crate::Kind;
use crate::describe::memory;
use crate::finding::counted;
use crate::lanes::all_clear;
use crate::live::Audience;
use crate::probes::{Probes, pointed_to};

/// What a probe's last operand is.
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    /// One that a whole team must agree on, with what messages call it.
    Shared(Team, &'static str),
    FenceFlags,
    Scope,
    /// With whether the operation may acquire, and whether it may release.
    Order(&'static str, [bool; 2]),
    Cluster,
    InnerIndex(u64),
    Cast(AddressSpace),
    AtomicObject,
}

const DIFFERS: Rule = Rule::new(Kind::BarrierDivergence, "pass the same value in every work-item");
const fn invalid(help: &'static str) -> Rule {
    Rule::new(Kind::InvalidOperand, help)
}

/// The probes come after their instructions, where the lanes of a team are together.
pub fn instrument(
    function: &mut Function,
    blocks: &[Block],
    pointers: &Pointers,
) -> Probes<Operand> {
    let mut probes = Probes::after_each(function, blocks, |function, inst| {
        let needs_probe = |&(operand, value): &(Operand, Value)| match operand {
            Operand::AtomicObject => pointers.of(value).may_reach(AddressSpace::Private),
            Operand::Cast(_) | Operand::Cluster => true,
            _ => function.constant_bits(value).is_none_or(|bits| !operand.admits(bits)),
        };
        let operands = operands_of(inst).into_iter().filter(needs_probe);
        operands.map(|(operand, value)| (operand, smallvec![value])).collect()
    });
    blocks.iter().for_each(|&block| watch_indices(function, block, &mut probes));
    probes
}

/// Indices are many and seldom wrong, so the kernel compares them itself.
fn watch_indices(function: &mut Function, block: Block, probes: &mut Probes<Operand>) {
    for id in std::mem::take(&mut function.blocks[block].insts) {
        function.blocks[block].insts.push(id);
        let InstData { op, args, site, .. } = function.insts[id].clone();
        let Op::Remark(Remark::Requires(Requirement::InnerIndex { length })) = op else { continue };
        for index in args {
            if function.constant_bits(index).is_some_and(|bits| bits < length) {
                continue;
            }
            let limit = function.add_value(Type::I64, ValueDef::Constant(length));
            let compare = Op::Scalar(ScalarOp::Int(IntOp::Le(Sign::Unsigned), ScalarType::I64));
            let test = function.add_inst(compare, &[limit, index], &[Type::BOOL], site);
            let operands = [function.insts[test].results[0], index];
            let alarm = function.add_inst(
                probes.add_alarm(Operand::InnerIndex(length)),
                &operands,
                &[],
                site,
            );
            function.blocks[block].insts.extend([test, alarm]);
        }
    }
}

fn operands_of(inst: &InstData) -> SmallVec<[(Operand, Value); 4]> {
    match (&inst.op, &inst.args[..]) {
        (&Op::Barrier(team), &[flags, scope]) => smallvec![
            (Operand::FenceFlags, flags),
            (Operand::Scope, scope),
            (Operand::Shared(team, "barrier other flags"), flags),
            (Operand::Shared(team, "barrier another scope"), scope),
        ],
        (Op::Fence, &[flags, order, scope]) => smallvec![
            (Operand::FenceFlags, flags),
            (Operand::Order("a fence", [true; 2]), order),
            (Operand::Scope, scope),
        ],
        (Op::Atomic(op), &[object, .., order, scope]) => {
            let kind = match op {
                AtomicOp::Load => Operand::Order("an atomic load", [true, false]),
                AtomicOp::Store => Operand::Order("an atomic store", [false, true]),
                _ => Operand::Order("an atomic operation", [true; 2]),
            };
            smallvec![(kind, order), (Operand::Scope, scope), (Operand::AtomicObject, object)]
        }
        (Op::Collective { op: CollectiveOp::ClusteredReduce(_), .. }, &[_, size])
        | (Op::Remark(Remark::Requires(Requirement::Cluster)), &[size]) => smallvec![
            (Operand::Cluster, size),
            (Operand::Shared(Team::SubGroup, "function another size of cluster"), size),
        ],
        (&Op::Remark(Remark::Requires(requirement)), values) => {
            let operand = match requirement {
                Requirement::InnerIndex { .. } => return SmallVec::new(),
                Requirement::Broadcast(team) => Operand::Shared(team, "broadcast another id"),
                Requirement::FailureOrder => {
                    Operand::Order("a compare-exchange that fails", [true, false])
                }
                Requirement::Space(space) => Operand::Cast(space),
                Requirement::Cluster => Operand::Cluster,
            };
            values.iter().map(|&value| (operand, value)).collect()
        }
        _ => SmallVec::new(),
    }
}

impl Operand {
    /// Whether a number is legal, as far as it alone can tell.
    fn admits(self, bits: u64) -> bool {
        let is = |order: MemoryOrder| bits == order as u64;
        match self {
            Self::FenceFlags => FenceFlags::from_bits(bits as u32).is_some(),
            Self::Scope => bits <= MemoryScope::SubGroup as u64,
            Self::Order(_, [acquires, releases]) => {
                let both = is(MemoryOrder::AcquireRelease);
                bits <= MemoryOrder::SequentiallyConsistent as u64
                    && (acquires || !both && !is(MemoryOrder::Acquire))
                    && (releases || !both && !is(MemoryOrder::Release))
            }
            Self::Cluster => bits.is_power_of_two(),
            Self::InnerIndex(length) => bits < length,
            Self::Shared(..) | Self::Cast(_) | Self::AtomicObject => true,
        }
    }
}

impl Check for Probes<Operand> {
    fn watch<'a>(&'a self, audience: Audience<'a>) -> Option<Box<dyn Watch + 'a>> {
        (!self.is_empty()).then(|| inspect(audience, self))
    }
}

impl Inspector for &Probes<Operand> {
    fn batch<'b>(&'b self, scene: Scene<'b>) -> Box<dyn BatchObserver + 'b> {
        Box::new(Batch { probes: self, scene })
    }
}

struct Batch<'a> {
    probes: &'a Probes<Operand>,
    scene: Scene<'a>,
}

impl Batch<'_> {
    /// The lanes whose value is not that of the first lane of their team.
    fn dissenters(&self, team: Team, mask: &Mask, values: Column) -> Mask {
        let team_of = |lane| match team {
            Team::WorkGroup => self.scene.group_of(lane),
            Team::SubGroup => self.scene.sub_group_of(lane),
        };
        let mut first = (usize::MAX, 0);
        let dissents = |&lane: &usize| {
            if first.0 != team_of(lane) {
                first = (team_of(lane), values.get(lane));
            }
            first.1 != values.get(lane)
        };
        mask.lanes().filter(dissents).collect()
    }

    fn check_number(&self, operand: Operand, probe: &Probe) {
        let values = probe.operands[probe.operands.len() - 1];
        let widest = self.scene.launch.settings.sub_group_size;
        let most = if let Operand::Cluster = operand { widest.into() } else { u64::MAX };
        let is_illegal = |bits| !operand.admits(bits) || bits > most;
        if all_clear(&values, probe.mask, |bits| is_illegal(bits).into()) {
            return;
        }
        let lanes = lanes_where(probe.mask, |lane| is_illegal(values.get(lane)));
        let Some(bits) = lanes.first().map(|lane| values.get(lane)) else { return };
        let (rule, action) = match operand {
            Operand::FenceFlags => (
                invalid(
                    "combine CLK_LOCAL_MEM_FENCE, CLK_GLOBAL_MEM_FENCE and CLK_IMAGE_MEM_FENCE",
                ),
                format!("gives a barrier or a fence the flags {bits:#x}"),
            ),
            Operand::Order(operation, _) => (
                invalid("a load cannot release, and a store cannot acquire"),
                format!("gives {operation} a memory order that it cannot have"),
            ),
            Operand::Cluster => (
                invalid("use a power of two that is no more than the size of a sub-group"),
                format!("asks for clusters of {bits}, in sub-groups of {widest}"),
            ),
            Operand::InnerIndex(length) => (
                Rule::new(
                    Kind::OutOfBounds,
                    "keep each index inside its own dimension: what lies past it is another row",
                ),
                format!(
                    "uses the index {} in a row of {}",
                    bits as i64,
                    counted(length, "element")
                ),
            ),
            _ => (
                invalid("use one of the memory_scope constants"),
                format!("gives {bits} as a memory scope"),
            ),
        };
        self.scene.complain(rule, probe.site, &lanes, |_| action);
    }
}

impl BatchObserver for Batch<'_> {
    fn watches(&self, _allocation: AllocationId, _direction: Direction) -> bool {
        false
    }

    fn probes(&self) -> Range<u32> {
        self.probes.ids()
    }

    fn probe(&mut self, probe: &mut Probe, reach: &dyn Memory) -> ControlFlow<()> {
        probe.is_news = false;
        let (scene, Probe { site, mask, operands, .. }) = (&self.scene, &*probe);
        let space = |lane| {
            let allocation = &scene.launch.allocations[pointed_to(operands, lane, reach).0];
            (allocation.origin != Origin::Nowhere).then_some(allocation.space)
        };
        match self.probes.role(probe.id).copied() {
            Some(Operand::Shared(team, what)) => {
                let lanes = self.dissenters(team, mask, operands[0]);
                let team = if team == Team::WorkGroup { "work-group" } else { "sub-group" };
                let action =
                    |_| format!("gives this {what} than the first work-item of its {team}");
                scene.complain(DIFFERS, *site, &lanes, action);
            }
            Some(Operand::Cast(to)) => {
                let rule = Rule::new(
                    Kind::InvalidPointer,
                    "use to_global, to_local or to_private, which give null for another space",
                );
                let lanes = lanes_where(mask, |lane| space(lane).is_some_and(|from| from != to));
                scene.complain(rule, *site, &lanes, |lane| {
                    let from = memory(space(lane).unwrap_or(to));
                    format!("casts a pointer into {from} to one into {}", memory(to))
                });
            }
            Some(Operand::AtomicObject) => {
                let lanes = lanes_where(mask, |lane| space(lane) == Some(AddressSpace::Private));
                let rule = invalid("keep atomic objects in global or local memory");
                let action = |_| "applies an atomic function to private memory".to_owned();
                scene.complain(rule, *site, &lanes, action);
            }
            Some(operand) => self.check_number(operand, probe),
            None => {}
        }
        ControlFlow::Continue(())
    }
}
