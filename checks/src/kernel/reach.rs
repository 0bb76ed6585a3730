//! Finds accesses to memory that is there, but that the kernel has no right to: a variable whose
//! function has returned, and shared memory that the host has not declared for the launch.

use refcl_builtins::types::AddressSpace;
use refcl_interp::{
    AllocationId, AtomicAccess, BatchObserver, Direction, Launch, Memory, MemoryAccess, Origin,
};
use refcl_ir::analysis::Pointers;
use refcl_ir::{Block, Function, InstData, Op};

use super::inspect::{Breach, Inspector, Rule, Scene, inspect};
use super::{Check, Watch};
use crate::Kind;
use crate::describe::verb;
use crate::live::Audience;

const RETURNED: Rule =
    Rule::new(Kind::InvalidPointer, "declare the variable in the caller, and pass its address in");
const UNDECLARED: Rule = Rule::new(
    Kind::InvalidPointer,
    "declare it with clSetKernelExecInfo: in CL_KERNEL_EXEC_INFO_SVM_PTRS, USM_PTRS_INTEL or \
     DEVICE_PTRS_EXT, or with a flag for indirect access",
);

#[derive(Debug)]
pub struct Reach {
    /// Whether some access cannot be shown to be to a variable that is alive.
    may_dangle: bool,
}

impl Reach {
    pub fn new(function: &Function, blocks: &[Block], pointers: &Pointers) -> Self {
        let may_dangle = |inst: &InstData| {
            let count = match inst.op {
                Op::Load(_) | Op::Store(_) | Op::Clear { .. } | Op::Atomic(_) => 1,
                Op::Copy { .. } => 2,
                _ => 0,
            };
            inst.args[..count].iter().map(|&it| pointers.of(it)).any(|targets| {
                match targets.only() {
                    Some(Origin::Slot(slot)) => !function.is_alive(slot, inst.site),
                    _ => targets.may_reach(AddressSpace::Private),
                }
            })
        };
        Self {
            may_dangle: blocks.iter().flat_map(|&block| function.insts_of(block)).any(may_dangle),
        }
    }
}

impl Check for Reach {
    fn watch<'a>(&'a self, audience: Audience<'a>) -> Option<Box<dyn Watch + 'a>> {
        let Launch { shared, kernel, .. } = audience.describer.launch;
        let [reads, writes] = [Pointers::may_read, Pointers::may_write]
            .map(|may| may(kernel.pointers(), Origin::Indirect));
        (self.may_dangle || (reads || writes) && !shared.is_empty())
            .then(|| inspect(audience, self))
    }
}

impl Inspector for &Reach {
    fn batch<'b>(&'b self, scene: Scene<'b>) -> Box<dyn BatchObserver + 'b> {
        Box::new(Batch { may_dangle: self.may_dangle, scene })
    }
}

struct Batch<'a> {
    may_dangle: bool,
    scene: Scene<'a>,
}

impl Batch<'_> {
    fn is_undeclared(&self, id: AllocationId) -> bool {
        let Launch { allocations, shared, .. } = self.scene.launch;
        let allocation = &allocations[id];
        allocation.origin == Origin::Indirect
            && allocation.view.as_ref().is_some_and(|it| !shared.is_declared(it.address()))
    }

    fn note(&self, access: &MemoryAccess) {
        let Scene { describer, launch, .. } = self.scene;
        let (origin, verb) = (launch.allocations[access.allocation].origin, verb(access.direction));
        match origin {
            Origin::Slot(slot)
                if self.may_dangle && !describer.function.is_alive(slot, access.site) =>
            {
                self.scene.complain(RETURNED, access.site, access.mask, |_| {
                    let (name, variable) = (describer.memory(origin), describer.variable(origin));
                    Breach {
                        action: format!("{verb} {name} after its function has returned"),
                        note: variable.map(|it| (it.declared, format!("{name} is declared here"))),
                    }
                });
            }
            _ if self.is_undeclared(access.allocation) => {
                self.scene.complain(UNDECLARED, access.site, access.mask, |_| {
                    format!("{verb} shared memory that is no argument, and was not declared")
                });
            }
            _ => {}
        }
    }
}

impl BatchObserver for Batch<'_> {
    fn watches(&self, allocation: AllocationId, _direction: Direction) -> bool {
        match self.scene.launch.allocations[allocation].origin {
            Origin::Slot(slot) => {
                self.may_dangle && self.scene.describer.function.slots[slot].inlined_at.is_some()
            }
            _ => self.is_undeclared(allocation),
        }
    }

    fn access(&mut self, access: &MemoryAccess, _memory: &dyn Memory) {
        self.note(access);
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        self.note(&atomic.access);
    }
}
