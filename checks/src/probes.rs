//! The probes that a check has put in a kernel, each with what it is for.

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
    /// Every observer sees every probe, so the ids follow those that the kernel has already.
    pub fn new(kernel: &Function) -> Self {
        let taken = kernel.insts.values().filter_map(|inst| match inst.op {
            Op::Probe(id) => Some(id.as_u32()).filter(|&id| id < FIRST_COVERAGE_PROBE),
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
        let id = ProbeId::from_u32(self.first + self.roles.len() as u32);
        self.roles.push(role);
        Op::Probe(id)
    }

    /// None for a probe of someone else's.
    pub fn role(&self, id: ProbeId) -> Option<&Role> {
        self.roles.get(id.as_u32().checked_sub(self.first)? as usize)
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
