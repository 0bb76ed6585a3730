//! What can be known about a kernel before the shape of a launch is.
//!
//! Each analysis errs on the side that is slower but right: a pointer may lead to more places, and a
//! loop may wait, than any run will show.

mod control;
mod layout;
mod ordering;
mod private;
mod tables;
mod waits;

pub use control::Control;
pub use layout::Layout;
pub use ordering::Ordering;
pub use private::{PrivateLayout, PrivateSlot};
pub use waits::Waits;

use cranelift_entity::EntitySet;
use refcl_ir::analysis::Pointers;
use refcl_ir::{Function, Module, Op, Slot, Value};

use crate::AllocationId;

pub struct Analysis {
    pub control: Control,
    pub pointers: Pointers,
    pub layout: Layout,
    pub private: PrivateLayout,
    pub tables: EntitySet<Slot>,
    pub waits: Waits,
    pub ordering: Ordering,
    pub has_barriers: bool,
    pub has_collectives: bool,
}

impl Analysis {
    /// Also gives each back edge of the function a block of its own.
    pub fn new(module: &Module, function: &mut Function) -> Self {
        let control = Control::new(function);
        let pointers = Pointers::new(module, function, control.layout());
        let layout = Layout::new(module, function, &control);
        let has = |test: fn(&Op) -> bool| control.insts(function).any(|(_, inst)| test(&inst.op));
        Self {
            private: PrivateLayout::new(function, &control, &pointers, &layout.slots()),
            tables: tables::find(function, &control, &pointers),
            waits: Waits::new(function, &control, &pointers),
            ordering: Ordering::new(function, &control, &pointers),
            has_barriers: has(|op| matches!(op, Op::Barrier(_))),
            has_collectives: has(|op| matches!(op, Op::Collective { .. })),
            control,
            pointers,
            layout,
        }
    }

    /// The allocation that a pointer belongs to, if it is always the same.
    pub fn allocation_of(&self, pointer: Value) -> Option<AllocationId> {
        Some(self.layout.of(self.pointers.of(pointer).only()?))
    }
}
