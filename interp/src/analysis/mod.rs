//! What can be known about a kernel before the shape of a launch is.

mod control;
mod layout;
mod ordering;
mod provenance;
mod waits;
mod writes;

pub use control::Control;
pub use layout::{Layout, PrivateSlot};
pub use ordering::Ordering;
pub use provenance::{Provenance, Target};
pub use waits::{Wait, Waits};

use refcl_ir::{Function, Module};

use crate::AllocationId;

pub struct Analysis {
    pub control: Control,
    pub layout: Layout,
    pub provenance: Provenance,
    pub waits: Waits,
    pub ordering: Ordering,
    /// The global allocations that the kernel may change, if they are known.
    pub written: Option<Vec<AllocationId>>,
}

impl Analysis {
    /// Also gives each back edge of the function a block of its own.
    pub fn new(module: &Module, function: &mut Function) -> Self {
        let control = Control::new(function);
        let mut layout = Layout::new(module, function, &control);
        let provenance = Provenance::new(function, &control, &layout);
        layout.arrange_private_memory(function, &control, &provenance);
        let waits = Waits::new(function, &control, &layout, &provenance);
        let ordering = Ordering::new(function, &control, &layout, &provenance);
        let written = writes::written_allocations(function, &control, &layout, &provenance);
        Self { control, layout, provenance, waits, ordering, written }
    }
}
