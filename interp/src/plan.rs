//! Decides how a launch is cut into batches. The plan never depends on the number of threads.
//!
//! A batch holds whole work-groups, so barriers never cross one. Wider batches spend less on dispatch, and
//! narrower ones keep their registers in cache and leave work for every core. A plan is also the key
//! under which a kernel keeps its bytecode, so it holds all that the bytecode relies on.

use refcl_builtins::eval::Backend;
use refcl_simd::{CHUNK, Isa, NARROW_LANES};

use crate::{Argument, BatchShape, Kernel, NdRange, Settings};

/// Enough lanes to hide the cost of dispatch, few enough that registers stay in the first cache.
const PREFERRED_LANES: usize = 256;
/// A large launch gets wider batches while their registers and memory stay under this.
const CACHED_BATCH_BYTES: usize = 48 << 10;
const FEWEST_WIDE_BATCHES: u64 = 64;
/// A loop that few lanes enter costs as much in a narrow batch as in a wide one, and uses little of its registers.
/// So its batches may be this many times as large, and half as many.
const THIN_LOOP_FACTOR: usize = 4;
/// Small launches get narrower batches, down to this, so that there are some for every core.
const FEWEST_PREFERRED_LANES: usize = 64;
const PREFERRED_BATCHES: u64 = 16;
/// Up to this many groups of one work-item run faster one by one, on scalars.
const MOST_SCALAR_GROUPS: u64 = 4;
/// A batch holds several groups only while their local and private memory stays under this.
const PREFERRED_BATCH_BYTES: u64 = 512 << 10;
/// Bytecode is specialised for ids of up to this many bits, so that it computes them in 32.
const ID_WIDTHS: [u8; 3] = [15, 24, 30];

/// How the groups of one batch lie in the index space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Grouping {
    Single,
    /// They differ only in their first coordinate.
    Row,
    Scattered,
}

/// Everything about a launch that its bytecode depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Plan {
    pub local: [u32; 3],
    pub uniform_groups: bool,
    pub groups_per_batch: usize,
    pub grouping: Grouping,
    /// Along each axis, no global id or size is above 2 to this power.
    pub id_bits: [Option<u8>; 3],
    /// Whether some pointer argument is not at the start of its allocation.
    pub offset_pointers: bool,
    pub sub_group_size: u32,
    pub isa: Isa,
    pub backend: Backend,
    pub seeded: bool,
    pub observed: bool,
    pub limits_steps: bool,
}

impl Plan {
    /// `lanes` is the width to aim for, if it is not left to the size of the launch.
    pub fn new(
        kernel: &Kernel,
        range: &NdRange,
        settings: &Settings,
        local_bytes: u64,
        lanes: Option<usize>,
    ) -> Self {
        let uniform_groups = range.has_uniform_groups();
        let seeded = settings.seed.is_some();
        let mut groups_per_batch = 1;
        if uniform_groups && !seeded {
            let private = kernel.private_bytes().saturating_mul(range.group_size() as u64);
            let fitting = PREFERRED_BATCH_BYTES / private.saturating_add(local_bytes).max(1);
            groups_per_batch = preferred_groups(range, lanes).min(fitting).max(1);
        }

        let [row, columns, layers] = range.group_counts();
        let dividing = (groups_per_batch.div_ceil(2)..=groups_per_batch)
            .rfind(|&groups| groups > 1 && row.is_multiple_of(groups));
        let grouping = match dividing {
            _ if groups_per_batch == 1 => Grouping::Single,
            _ if columns == 1 && layers == 1 => Grouping::Row,
            Some(groups) => {
                groups_per_batch = groups;
                Grouping::Row
            }
            None => Grouping::Scattered,
        };
        Self {
            local: range.local,
            uniform_groups,
            groups_per_batch: groups_per_batch as usize,
            grouping,
            id_bits: std::array::from_fn(|axis| {
                let end = range.offset[axis].saturating_add(range.global[axis]);
                ID_WIDTHS.into_iter().find(|&bits| end <= 1 << bits)
            }),
            offset_pointers: false,
            sub_group_size: settings.sub_group_size,
            isa: settings.isa,
            backend: settings.backend,
            seeded,
            observed: false,
            limits_steps: settings.step_limit.is_some(),
        }
    }

    /// A better width for a launch whose batches, as planned, take up `batch_bytes`.
    pub fn wider_lanes(
        &self,
        range: &NdRange,
        batch_bytes: usize,
        has_thin_loops: bool,
    ) -> Option<usize> {
        let (fewest, most_bytes) = match has_thin_loops {
            true => (FEWEST_WIDE_BATCHES / 2, CACHED_BATCH_BYTES * THIN_LOOP_FACTOR),
            false => (FEWEST_WIDE_BATCHES, CACHED_BATCH_BYTES),
        };
        let by_count = usize::try_from(self.batch_count(range) / fewest).ok()?;
        let by_size = most_bytes / batch_bytes.max(1);
        let factor = by_count.min(by_size).min(NARROW_LANES / self.lanes());
        (factor > 1).then(|| self.lanes() << factor.ilog2())
    }

    pub fn group_size(&self) -> usize {
        self.local.iter().product::<u32>() as usize
    }

    pub fn lanes(&self) -> usize {
        self.groups_per_batch * self.group_size()
    }

    /// With one lane, every value is uniform and no register has lanes.
    pub fn is_scalar(&self) -> bool {
        self.lanes() == 1
    }

    /// The lanes that registers and private memory have room for.
    pub fn capacity(&self) -> usize {
        if self.is_scalar() { 1 } else { self.lanes().next_multiple_of(CHUNK) }
    }

    pub fn batch_count(&self, range: &NdRange) -> u64 {
        range.group_count().div_ceil(self.groups_per_batch as u64)
    }

    pub fn batch(&self, range: &NdRange, group_count: u64, index: u64) -> BatchShape {
        let first_group = index * self.groups_per_batch as u64;
        let local = match self.uniform_groups {
            true => self.local,
            false => range.local_size(range.group_id(first_group)),
        };
        BatchShape {
            first_group,
            groups: (group_count - first_group).min(self.groups_per_batch as u64) as usize,
            group_size: local.iter().product::<u32>() as usize,
        }
    }
}

fn preferred_groups(range: &NdRange, chosen_lanes: Option<usize>) -> u64 {
    let (groups, size) = (range.group_count(), range.group_size() as u64);
    let lanes = match chosen_lanes {
        Some(lanes) => lanes.min(NARROW_LANES) as u64,
        None if size == 1 && groups <= MOST_SCALAR_GROUPS => 1,
        None => (groups.saturating_mul(size) / PREFERRED_BATCHES)
            .clamp(FEWEST_PREFERRED_LANES as u64, PREFERRED_LANES as u64)
            .next_power_of_two(),
    };
    (lanes / size).min(groups)
}

impl Argument {
    /// Where in its allocation a pointer argument points.
    pub(crate) fn pointer_offset(&self) -> u64 {
        match *self {
            Self::Buffer { offset, .. } => offset as u64,
            Self::Address(address) => address,
            _ => 0,
        }
    }
}
