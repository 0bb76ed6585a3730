//! Arranges the private variables of a batch in memory.
//!
//! Private memory is interleaved, so that lanes that use one index of an array touch neighbouring
//! bytes. Each variable is cut into *cells* as wide as its widest access, and a *row* holds the
//! same cell of every lane. For `int a[2]` in a batch of three lanes:
//!
//! ```text
//!          lane 0   lane 1   lane 2
//! row 0  |  a[0]  |  a[0]  |  a[0]  |
//! row 1  |  a[1]  |  a[1]  |  a[1]  |
//! ```
//!
//! The variables of a call lie after those of its caller, as on a stack, so calls that follow each
//! other use the same rows. Lanes may be in different calls at once, and must then still keep to
//! their own cells, so there is one such stack for each width of cell.

use cranelift_entity::SecondaryMap;
use refcl_ir::analysis::{Origin, Pointers};
use refcl_ir::{CallSiteId, Function, Op, Slot};

use super::Control;

const CELL_WIDTHS: [u64; 4] = [1, 2, 4, 8];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PrivateSlot {
    /// The bytes that each lane has in the rows before this variable's.
    pub start: u64,
    pub cell_bytes: u64,
}

impl PrivateSlot {
    /// Where the first lane's byte at this offset lies, from the start of the variable's rows.
    #[inline(always)]
    pub fn position(self, offset: u64, capacity: usize) -> usize {
        let within = offset & (self.cell_bytes - 1);
        (offset - within) as usize * capacity + within as usize
    }
}

#[derive(Default)]
pub struct PrivateLayout {
    pub slots: SecondaryMap<Slot, PrivateSlot>,
    /// What each lane needs in all.
    pub bytes: u64,
}

impl PrivateLayout {
    pub fn new(function: &Function, control: &Control, pointers: &Pointers, used: &[Slot]) -> Self {
        let mut this = Self::default();
        for (_, inst) in control.insts(function) {
            if let Op::Load(access) | Op::Store(access) = inst.op
                && let Some(Origin::Slot(slot)) = pointers.of(inst.args[0]).only()
            {
                let width = &mut this.slots[slot].cell_bytes;
                *width = (*width).max(access.element.bytes() as u64);
            }
        }
        for &slot in used {
            if this.slots[slot].cell_bytes == 0 {
                this.slots[slot].cell_bytes = function.slots[slot].align.min(4).into();
            }
        }
        for width in CELL_WIDTHS {
            let slots = used.iter().copied().filter(|&slot| this.slots[slot].cell_bytes == width);
            this.add_stack(function, &slots.collect::<Vec<_>>());
        }
        this
    }

    fn add_stack(&mut self, function: &Function, slots: &[Slot]) {
        // The kernel's own frame comes first.
        let frame = |call: Option<CallSiteId>| call.map_or(0, |call| call.as_u32() as usize + 1);
        let mut sizes = vec![0u64; function.call_sites.len() + 1];
        for &slot in slots {
            let data = &function.slots[slot];
            let size = &mut sizes[frame(data.inlined_at)];
            self.slots[slot].start = *size;
            *size = size.saturating_add(data.size.checked_next_multiple_of(8).unwrap_or(u64::MAX));
        }
        // A call comes after the call that it lies in.
        let mut starts = vec![self.bytes; sizes.len()];
        for (call, data) in &function.call_sites {
            let caller = frame(data.site.inlined_at);
            starts[frame(Some(call))] = starts[caller].saturating_add(sizes[caller]);
        }
        for &slot in slots {
            let own = frame(function.slots[slot].inlined_at);
            self.slots[slot].start = self.slots[slot].start.saturating_add(starts[own]);
            self.bytes = self.bytes.max(starts[own].saturating_add(sizes[own]));
        }
    }
}
