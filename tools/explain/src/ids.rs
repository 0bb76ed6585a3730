//! Between the coordinates of work-items and their linear ids.

use refcl_checks::Item;
use refcl_interp::{NdRange, WorkItem};

/// The first dimension varies fastest.
fn linear([x, y, z]: [u64; 3], extent: [u64; 3]) -> u64 {
    (z * extent[1] + y) * extent[0] + x
}

/// What `get_global_linear_id` gives.
pub fn linear_global_id(range: &NdRange, item: WorkItem) -> u64 {
    linear([0, 1, 2].map(|axis| item.global[axis].wrapping_sub(range.offset[axis])), range.global)
}

/// The work-item that has a global id.
pub fn locate(range: &NdRange, id: [u64; 3]) -> Option<Item> {
    let (mut group, mut local) = ([0; 3], [0; 3]);
    for axis in 0..3 {
        let index =
            id[axis].checked_sub(range.offset[axis]).filter(|&it| it < range.global[axis])?;
        let size = u64::from(range.local[axis]);
        (group[axis], local[axis]) = (index / size, index % size);
    }
    let local = linear(local, range.local_size(group).map(u64::from)) as usize;
    Some(Item { group: linear(group, range.group_counts()), local })
}

/// The global and the local size, in the dimensions that the launch has.
pub fn extents(range: &NdRange) -> [Vec<u64>; 2] {
    [range.global, range.local.map(u64::from)].map(|all| all[..range.dimensions.into()].into())
}
