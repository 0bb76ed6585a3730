//! The steps that load or store one number, if it is in bounds, aligned and permitted.
//!
//! Anything else is left to the caller, who reports it.

use super::{Code, Context, ScalarStep, Surroundings, go_to};
use crate::Region;

/// An allocation, as steps see it. Offsets into it are aligned if they are multiples of the size.
#[derive(Clone, Copy)]
pub enum Area<'a> {
    /// Every access is left to the caller.
    Closed,
    Shared {
        readable: Region<'a>,
        writable: Region<'a>,
    },
    Local {
        start: usize,
        len: usize,
    },
    Private {
        start: usize,
        len: usize,
    },
}

/// An access at `base + displacement + index * scale`. The first four are indices of values.
#[derive(Clone, Copy, Debug)]
pub struct ScalarAccess {
    pub value: u32,
    pub area: u32,
    pub base: u32,
    pub index: u32,
    /// Whether the index is a signed number of 32 bits.
    pub extends_sign: bool,
    pub scale: u32,
    pub displacement: i32,
    pub bytes: usize,
    pub stores: bool,
}

impl From<ScalarAccess> for ScalarStep {
    fn from(access: ScalarAccess) -> Self {
        fn of_size<const BYTES: usize>(access: ScalarAccess) -> Code {
            match (access.stores, access.extends_sign) {
                (false, false) => load_or_store::<BYTES, false, false>,
                (false, true) => load_or_store::<BYTES, false, true>,
                (true, false) => load_or_store::<BYTES, true, false>,
                (true, true) => load_or_store::<BYTES, true, true>,
            }
        }
        Self {
            code: match access.bytes {
                1 => of_size::<1>(access),
                2 => of_size::<2>(access),
                4 => of_size::<4>(access),
                8 => of_size::<8>(access),
                _ => Self::LEAVE.code,
            },
            operands: [access.value, access.area, access.base, access.index],
            immediates: [access.scale, access.displacement.cast_unsigned()],
        }
    }
}

impl Surroundings<'_> {
    #[inline(always)]
    fn region(&mut self, area: u64, stores: bool) -> Option<Region<'_>> {
        Some(match *self.areas.get(area as usize)? {
            Area::Shared { readable, writable } => *if stores { &writable } else { &readable },
            Area::Local { start, len } => self.local.get_mut(start..)?.get_mut(..len)?.into(),
            Area::Private { start, len } => self.private.get_mut(start..)?.get_mut(..len)?.into(),
            Area::Closed => return None,
        })
    }
}

unsafe fn load_or_store<const BYTES: usize, const STORES: bool, const EXTENDS_SIGN: bool>(
    step: *const ScalarStep,
    values: *mut u64,
    context: &mut Context,
    steps_left: u32,
) -> *const ScalarStep {
    // SAFETY: the operands have been checked, and another step follows this one.
    unsafe {
        let ScalarStep { operands: [value, area, base, index], immediates, .. } = *step;
        let at = |operand: u32| values.add(operand as usize);
        let index = if EXTENDS_SIGN { *at(index) as i32 as u64 } else { *at(index) };
        let start = (*at(base)).wrapping_add_signed(immediates[1].cast_signed().into());
        let offset = start.wrapping_add(index.wrapping_mul(immediates[0].into())) as usize;
        let Some(region) = context.around.region(*at(area), STORES) else { return step };
        if !offset.is_multiple_of(BYTES) || offset > region.len() || BYTES > region.len() - offset {
            return step;
        }
        if STORES {
            region.store(offset, BYTES, *at(value));
            let is_shared = matches!(context.around.areas[*at(area) as usize], Area::Shared { .. });
            *context.around.stores += u64::from(is_shared);
        } else {
            *at(value) = region.load(offset, BYTES);
        }
        go_to(step.add(1), values, context, steps_left)
    }
}
