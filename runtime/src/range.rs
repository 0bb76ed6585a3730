//! The work-items of a launch: the rules on their sizes, and the choice of a work-group size.

use refcl_interp::NdRange;
use refcl_ir::KernelInfo;

use crate::{Profile, Result, ensure};

/// The size of work-group to aim for when the host leaves the choice to us.
const PREFERRED_GROUP_SIZE: usize = 256;

/// The sizes of a launch, each with one to three dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Range<'a> {
    pub global: &'a [usize],
    /// The size of a work-group. With none, refcl picks one that divides `global`.
    pub local: Option<&'a [usize]>,
    pub offset: Option<&'a [usize]>,
}

impl<'a> Range<'a> {
    pub fn new(global: &'a [usize]) -> Self {
        Self { global, local: None, offset: None }
    }

    #[must_use]
    pub fn with_local(self, local: &'a [usize]) -> Self {
        Self { local: Some(local), ..self }
    }

    #[must_use]
    pub fn with_offset(self, offset: &'a [usize]) -> Self {
        Self { offset: Some(offset), ..self }
    }

    #[doc(hidden)]
    pub fn of(
        global: &'a [usize],
        local: Option<&'a [usize]>,
        offset: Option<&'a [usize]>,
    ) -> Self {
        Self { global, local, offset }
    }

    pub(crate) fn resolve(self, kernel: &KernelInfo, profile: &Profile) -> Result<NdRange> {
        self.resolve_with(kernel.required_group_size, kernel.uniform_groups, profile)
    }

    pub(crate) fn resolve_with(
        self,
        required_group_size: Option<[u32; 3]>,
        uniform_groups: bool,
        profile: &Profile,
    ) -> Result<NdRange> {
        let dimensions = self.global.len();
        let agree = [self.local, self.offset].iter().flatten().all(|it| it.len() == dimensions);
        ensure!(
            agree && (1..=3).contains(&dimensions),
            InvalidWorkDimension,
            "a launch's sizes must all have the same number of dimensions, from 1 to 3: the global \
             size has {dimensions}{}",
            self.local.map_or(String::new(), |it| format!(", and the work-group's {}", it.len()))
        );
        let global = padded(self.global, 1);
        let offset = padded(self.offset.unwrap_or(&[]), 0);
        ensure!(
            global.into_iter().try_fold(1, usize::checked_mul).is_some(),
            InvalidGlobalWorkSize,
            "the number of work-items overflows size_t"
        );
        ensure!(
            (0..3).all(|axis| global[axis].checked_add(offset[axis]).is_some()),
            InvalidGlobalOffset,
            "the global offset plus the global size overflows size_t"
        );
        let required = required_group_size.map(|size| size.map(|it| it as usize));
        let given = self.local.map(|local| padded(local, 1));
        let local = given.or(required).unwrap_or_else(|| suggested_group(global, profile));
        if let Some(required) = required {
            ensure!(
                local == required && local[dimensions..].iter().all(|&size| size == 1),
                InvalidWorkGroupSize,
                "the kernel requires work-groups of {required:?}"
            );
        }
        check_group(local, profile)?;
        let range = NdRange {
            dimensions: dimensions as u8,
            offset: offset.map(|it| it as u64),
            global: global.map(|it| it as u64),
            local: local.map(|it| it as u32),
        };
        ensure!(
            !uniform_groups || range.has_uniform_groups() || global.contains(&0),
            InvalidWorkGroupSize,
            "the work-group size {local:?} does not divide the global size {global:?}"
        );
        Ok(range)
    }
}

fn padded(sizes: &[usize], unused: usize) -> [usize; 3] {
    std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(unused))
}

fn check_group(local: [usize; 3], profile: &Profile) -> Result<()> {
    let most = profile.max_work_group_size;
    ensure!(
        (1..=most).contains(&local.into_iter().fold(1, usize::saturating_mul)),
        InvalidWorkGroupSize,
        "a work-group must have from 1 to {most} work-items, but its size is {local:?}"
    );
    let most = profile.max_work_item_sizes;
    ensure!(
        (0..3).all(|axis| local[axis] <= most[axis]),
        InvalidWorkItemSize,
        "the work-group size {local:?} is over the device's {most:?}"
    );
    Ok(())
}

/// The largest divisors that fit, favouring the first dimension, along which memory is contiguous.
fn suggested_group(global: [usize; 3], profile: &Profile) -> [usize; 3] {
    let mut room = PREFERRED_GROUP_SIZE.min(profile.max_work_group_size);
    std::array::from_fn(|axis| {
        let most = room.min(profile.max_work_item_sizes[axis]).min(global[axis]);
        let size = (1..=most).rev().find(|&size| global[axis].is_multiple_of(size)).unwrap_or(1);
        room /= size;
        size
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suggested_group_divides_the_global_size() {
        let suggest = |global| suggested_group(global, &Profile::default());
        assert_eq!(suggest([4096, 1, 1]), [256, 1, 1]);
        assert_eq!(suggest([1000, 7, 1]), [250, 1, 1]);
        assert_eq!(suggest([8, 6, 100]), [8, 6, 5]);
        assert_eq!(suggest([257, 0, 1]), [1, 1, 1]);
    }
}
