//! Copies of all the memory that a launch can reach, on which it can be run a second time.
//!
//! The copies have the addresses of their originals, and views of one storage stay views of one.
//! So the second run does what the first did, and nothing outside the snapshot can tell that it ran.

use std::collections::BTreeMap;

use crate::{
    Allocation, Allocations, Argument, Launch, Origin, STORAGE_ALIGNMENT, SharedMemory, View,
};

pub struct Snapshot {
    arguments: Vec<Argument>,
    allocations: Vec<Allocation>,
    shared: SharedMemory,
}

impl Launch<'_> {
    /// To be taken before the launch runs. None if it would take more than `max_bytes`, or if copies
    /// would not behave as the originals do: the host may write fine-grained memory meanwhile, and
    /// may have given the same bytes twice.
    pub fn snapshot(&self, max_bytes: usize) -> Option<Snapshot> {
        let key = |view: &View| (view.whole().host_pointer().addr(), view.whole().address());
        let allocated = self.allocations.iter().filter_map(|(_, it)| it.view.as_ref());
        let (mut storages, mut room) = (BTreeMap::new(), max_bytes);
        for view in allocated.chain(self.shared.views()) {
            let whole = view.whole();
            let bytes = whole.len();
            match storages.insert(key(view), whole) {
                Some(known) if known.len() != bytes => return None,
                Some(_) => {}
                None => room = room.checked_sub(bytes + STORAGE_ALIGNMENT)?,
            }
        }
        let mut end_of_last = 0;
        for (&(start, _), whole) in &mut storages {
            if start < end_of_last || whole.is_fine_grained() {
                return None;
            }
            end_of_last = start + whole.len();
            *whole = whole.copy_of_whole().ok()?;
        }

        let copy = |view: &View| view.within(&storages[&key(view)]);
        let mut arguments = self.arguments.to_vec();
        let mut allocations = Vec::from_iter(self.allocations.iter().map(|(_, it)| it.clone()));
        for Allocation { origin, view, .. } in &mut allocations {
            let Some(view) = view else { continue };
            *view = copy(view);
            if let Origin::Parameter(index) = *origin
                && let Argument::Buffer { view: given, .. } | Argument::Image { view: given, .. } =
                    &mut arguments[index]
            {
                *given = view.clone();
            }
        }
        Some(Snapshot { arguments, allocations, shared: self.shared.map_views(copy) })
    }
}

impl Snapshot {
    /// The launch that it was taken of, on the copies.
    pub fn launch<'a>(&'a self, original: &Launch<'a>) -> Launch<'a> {
        let allocations = Allocations::new(self.allocations.clone());
        Launch { arguments: &self.arguments, allocations, shared: &self.shared, ..*original }
    }
}
