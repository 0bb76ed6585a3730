//! The probes that a check has put in a kernel, each with what it is for.

use std::ops::Range;

use cranelift_entity::EntityRef;
use refcl_interp::{AllocationId, Column, Memory};
use refcl_ir::{Block, Function, InstData, Op, ProbeId, Values};
use smallvec::SmallVec;

/// The ids from here on are those of coverage, which are put in before a kernel is prepared.
pub const FIRST_COVERAGE_PROBE: u32 = 1 << 31;

#[derive(Debug)]
pub struct Probes<Role> {
    first: u32,
    roles: Vec<Role>,
}

impl<Role> Probes<Role> {
    /// The ids follow those that the kernel has already.
    pub fn new(kernel: &Function) -> Self {
        let taken = kernel.insts.values().filter_map(|inst| match inst.op {
            Op::Probe(id) | Op::Alarm(id) => {
                Some(id.as_u32()).filter(|&id| id < FIRST_COVERAGE_PROBE)
            }
            _ => None,
        });
        Self { first: taken.max().map_or(0, |last| last + 1), roles: Vec::new() }
    }

    /// Follows each instruction with the probes that `wanted` gives for it, with their operands.
    pub fn after_each(
        kernel: &mut Function,
        blocks: &[Block],
        wanted: impl Fn(&Function, &InstData) -> SmallVec<[(Role, Values); 1]>,
    ) -> Self {
        let mut probes = Self::new(kernel);
        for &block in blocks {
            for inst in std::mem::take(&mut kernel.blocks[block].insts) {
                kernel.blocks[block].insts.push(inst);
                for (role, operands) in wanted(kernel, &kernel.insts[inst]) {
                    let site = kernel.insts[inst].site;
                    let probe = kernel.add_inst(probes.add(role), &operands, &[], site);
                    kernel.blocks[block].insts.push(probe);
                }
            }
        }
        probes
    }

    pub fn add(&mut self, role: Role) -> Op {
        Op::Probe(self.new_id(role))
    }

    pub fn add_alarm(&mut self, role: Role) -> Op {
        Op::Alarm(self.new_id(role))
    }

    fn new_id(&mut self, role: Role) -> ProbeId {
        self.roles.push(role);
        ProbeId::from_u32(self.ids().end - 1)
    }

    /// None for a probe of someone else's.
    pub fn role(&self, id: ProbeId) -> Option<&Role> {
        self.roles.get(id.as_u32().checked_sub(self.first)? as usize)
    }

    pub fn ids(&self) -> Range<u32> {
        self.first..self.first + self.roles.len() as u32
    }

    pub fn is_empty(&self) -> bool {
        self.roles.is_empty()
    }
}

/// Where the pointer leads that is first among these operands of a probe.
pub fn pointed_to(operands: &[Column], lane: usize, memory: &dyn Memory) -> (AllocationId, u64) {
    match (AllocationId::new(operands[0].get(lane) as usize), operands[1].get(lane)) {
        (AllocationId::NOWHERE, address) => memory.locate(address),
        known => known,
    }
}
