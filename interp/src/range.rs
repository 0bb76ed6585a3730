//! The index space of a launch.
//!
//! Groups and their work-items are numbered with the first dimension running fastest. A batch is a run
//! of whole groups in that order, so a lane's number is enough to tell all its ids.

/// Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NdRange {
    pub dimensions: u8,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    /// Need not divide `global`: the last group along a dimension is then smaller.
    pub local: [u32; 3],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct WorkItem {
    pub global: [u64; 3],
    pub local: [u32; 3],
    pub group: [u64; 3],
}

/// The position of the `linear`th point of a grid, whose first dimension varies fastest.
pub(crate) fn coordinates(linear: u64, extent: [u64; 3]) -> [u64; 3] {
    if linear < extent[0] {
        return [linear, 0, 0];
    }
    let row = linear / extent[0];
    [linear % extent[0], row % extent[1], row / extent[1]]
}

impl NdRange {
    pub fn group_counts(&self) -> [u64; 3] {
        std::array::from_fn(|axis| self.global[axis].div_ceil(self.local[axis].into()))
    }

    pub fn group_count(&self) -> u64 {
        self.group_counts().into_iter().fold(1, u64::saturating_mul)
    }

    /// The number of work-items in a whole group.
    pub fn group_size(&self) -> usize {
        self.local.iter().map(|&size| size as usize).fold(1, usize::saturating_mul)
    }

    pub fn has_uniform_groups(&self) -> bool {
        (0..3).all(|axis| self.global[axis].is_multiple_of(self.local[axis].into()))
    }

    pub fn group_id(&self, linear_group: u64) -> [u64; 3] {
        coordinates(linear_group, self.group_counts())
    }

    /// The size of one group, which at the far edges may be less than `local`.
    pub fn local_size(&self, group: [u64; 3]) -> [u32; 3] {
        std::array::from_fn(|axis| {
            let whole = u64::from(self.local[axis]);
            whole.min(self.global[axis] - group[axis] * whole) as u32
        })
    }

    pub fn work_item(&self, linear_group: u64, linear_local: usize) -> WorkItem {
        let group = self.group_id(linear_group);
        let local = coordinates(linear_local as u64, self.local_size(group).map(u64::from));
        let global = std::array::from_fn(|axis| {
            self.offset[axis].wrapping_add(group[axis] * u64::from(self.local[axis]) + local[axis])
        });
        WorkItem { global, local: local.map(|id| id as u32), group }
    }
}

/// Which work-items the lanes of a batch are. A batch holds whole, consecutive work-groups, each
/// in the order of its linear local ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BatchShape {
    /// The linear id of the first group.
    pub first_group: u64,
    pub groups: usize,
    /// The number of work-items in each group of this batch.
    pub group_size: usize,
}

impl BatchShape {
    #[inline]
    pub fn lanes(&self) -> usize {
        self.groups * self.group_size
    }

    #[inline]
    pub fn linear_group(&self, lane: usize) -> u64 {
        self.first_group + (lane / self.group_size) as u64
    }

    pub fn work_item(&self, range: &NdRange, lane: usize) -> WorkItem {
        range.work_item(self.linear_group(lane), lane % self.group_size)
    }
}
