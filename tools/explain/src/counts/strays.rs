//! The lanes that have just gone out of bounds. The engine tells of them as faults, and then leaves
//! them out of the access, so they are kept until that is told.

use std::collections::BTreeMap;
use std::ops::Range;

use refcl_interp::{AllocationId, Direction, Fault, FaultKind, Mask, MemoryAccess};
use refcl_ir::Site;

struct Stray {
    access: (Site, AllocationId, Direction),
    lane: usize,
    offset: i64,
}

#[derive(Default)]
pub struct Strays(Vec<Stray>);

impl Strays {
    pub fn note(&mut self, fault: &Fault, lanes: &Mask) {
        if let FaultKind::OutOfBounds { allocation, offset, direction, .. } = fault.kind {
            let access = (fault.site, allocation, direction);
            self.0.extend(lanes.lanes().map(|lane| Stray { access, lane, offset }));
        }
    }

    /// To be called as each segment begins.
    pub fn forget(&mut self) {
        self.0.clear();
    }

    /// The offsets of those of `lanes` that were left out of an access, by their place in `lanes`.
    pub fn of(&self, access: &MemoryAccess, lanes: Range<usize>) -> BTreeMap<usize, i64> {
        let wanted = (access.site, access.allocation, access.direction);
        let own = self.0.iter().filter(|it| it.access == wanted && lanes.contains(&it.lane));
        own.map(|it| (it.lane - lanes.start, it.offset)).collect()
    }
}
