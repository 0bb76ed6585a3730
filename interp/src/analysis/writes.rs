//! Finds the allocations outside a batch's own memory that a kernel may change.

use cranelift_entity::EntitySet;
use refcl_builtins::types::AddressSpace;
use refcl_ir::{Function, Op};

use super::{Control, Layout, Provenance, Target};
use crate::AllocationId;

/// None if it could be any of them.
pub fn written_allocations(
    function: &Function,
    control: &Control,
    layout: &Layout,
    provenance: &Provenance,
) -> Option<Vec<AllocationId>> {
    let mut written = EntitySet::new();
    for (_, inst) in control.insts(function) {
        let target = match inst.op {
            Op::Store(_) | Op::Copy { .. } | Op::Clear { .. } | Op::Atomic(_) => {
                provenance.of(inst.args[0])
            }
            // An image may lie in a buffer.
            Op::ImageWrite(_) => return None,
            _ => continue,
        };
        match target {
            _ if !layout.may_reach(target, AddressSpace::Global) => {}
            Target::One(allocation) => _ = written.insert(allocation),
            _ => return None,
        }
    }
    Some(written.iter().collect())
}
