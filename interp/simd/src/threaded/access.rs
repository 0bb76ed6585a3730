//! The steps that load or store one number, if it is in bounds, aligned and permitted.
//!
//! Anything else is left to the caller, who reports it.

use super::{Code, Context, Kind, ScalarStep, Step, go_to};
use crate::Region;

/// An allocation, as steps see it. Offsets into it are aligned if they are multiples of the size.
#[derive(Clone, Copy)]
pub struct Area<'a> {
    /// Each is empty unless the memory is shared, and may be used in that way.
    pub readable: Region<'a>,
    pub writable: Region<'a>,
    pub unshared: Option<Unshared>,
}

/// A part of the local or the private memory in the [`Surroundings`](super::Surroundings).
#[derive(Clone, Copy)]
pub struct Unshared {
    pub is_private: bool,
    pub start: usize,
    pub len: usize,
}

impl Area<'_> {
    /// Every access is left to the caller.
    pub const CLOSED: Self =
        Self { readable: Region::EMPTY, writable: Region::EMPTY, unshared: None };
}

/// An access at `base + displacement + index * scale`. The first four are indices of values.
#[derive(Clone, Copy, Debug)]
pub struct ScalarAccess {
    pub value: u32,
    pub area: u32,
    pub base: u32,
    pub base_is_zero: bool,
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
            macro_rules! indexed {
                ($is_element:literal) => {
                    match (access.stores, access.extends_sign) {
                        (false, false) => load_or_store::<BYTES, false, false, $is_element>,
                        (false, true) => load_or_store::<BYTES, false, true, $is_element>,
                        (true, false) => load_or_store::<BYTES, true, false, $is_element>,
                        (true, true) => load_or_store::<BYTES, true, true, $is_element>,
                    }
                };
            }
            match (access.base_is_zero, access.displacement, access.scale as usize == BYTES) {
                (true, 0, true) => indexed!(true),
                _ => indexed!(false),
            }
        }
        let code = match access.bytes {
            1 => of_size::<1>(access),
            2 => of_size::<2>(access),
            4 => of_size::<4>(access),
            8 => of_size::<8>(access),
            _ => return Self::LEAVE,
        };
        Self::new(
            if access.stores { Kind::Other } else { Kind::Load },
            code,
            [access.value, access.area, access.base, access.index],
            [access.scale, access.displacement.cast_unsigned()],
        )
    }
}

/// Shared memory has code of its own, which needs so few machine registers that it saves none.
unsafe fn load_or_store<
    const BYTES: usize,
    const STORES: bool,
    const EXTENDS_SIGN: bool,
    const IS_ELEMENT: bool,
>(
    step: *const Step,
    values: *mut u64,
    context: &mut Context,
    at_hand: u64,
    jumps_left: u32,
) -> *const Step {
    // SAFETY: the operands have been checked, and another step follows this one.
    unsafe {
        let Some(area) = context.areas.get(*operand(step, values, 1) as usize) else { return step };
        let region = if STORES { area.writable } else { area.readable };
        let Some(at_hand) = access::<BYTES, STORES, EXTENDS_SIGN, IS_ELEMENT>(step, values, region)
        else {
            return in_unshared::<BYTES, STORES, EXTENDS_SIGN, IS_ELEMENT>(
                step, values, context, at_hand, jumps_left,
            );
        };
        *context.around.stores += u64::from(STORES);
        go_to(step.add(1), values, context, at_hand, jumps_left)
    }
}

#[inline(never)]
unsafe fn in_unshared<
    const BYTES: usize,
    const STORES: bool,
    const EXTENDS_SIGN: bool,
    const IS_ELEMENT: bool,
>(
    step: *const Step,
    values: *mut u64,
    context: &mut Context,
    _at_hand: u64,
    jumps_left: u32,
) -> *const Step {
    // SAFETY: the operands have been checked, and another step follows this one.
    unsafe {
        let area = context.areas.get(*operand(step, values, 1) as usize);
        let Some(Unshared { is_private, start, len }) = area.and_then(|it| it.unshared) else {
            return step;
        };
        let memory =
            if is_private { &mut *context.around.private } else { &mut *context.around.local };
        let Some(bytes) = memory.get_mut(start..).and_then(|rest| rest.get_mut(..len)) else {
            return step;
        };
        let Some(at_hand) =
            access::<BYTES, STORES, EXTENDS_SIGN, IS_ELEMENT>(step, values, bytes.into())
        else {
            return step;
        };
        go_to(step.add(1), values, context, at_hand, jumps_left)
    }
}

/// Gives the value, unless the access is out of bounds or misaligned. `IS_ELEMENT` says that the index alone
/// counts, in elements.
#[inline(always)]
unsafe fn access<
    const BYTES: usize,
    const STORES: bool,
    const EXTENDS_SIGN: bool,
    const IS_ELEMENT: bool,
>(
    step: *const Step,
    values: *mut u64,
    region: Region,
) -> Option<u64> {
    // SAFETY: the caller promises the step, and the bytes are checked to be in the region.
    unsafe {
        let (at, [scale, displacement]) =
            (|index| operand(step, values, index), (*step).immediates);
        let index = if EXTENDS_SIGN { *at(3) as i32 as u64 } else { *at(3) };
        let start = (*at(2)).wrapping_add_signed(displacement.cast_signed().into());
        let offset = start.wrapping_add(index.wrapping_mul(scale.into()));
        // Turning an offset brings the bits of a misalignment to its top.
        let element = if IS_ELEMENT { index } else { offset.rotate_right(BYTES.ilog2()) };
        (element < (region.len() / BYTES) as u64).then_some(())?;
        let (place, mut bytes) = (region.as_ptr().add(element as usize * BYTES), [0; 8]);
        if STORES {
            place.copy_from_nonoverlapping((*at(0)).to_le_bytes().as_ptr(), BYTES);
        } else {
            place.copy_to_nonoverlapping(bytes.as_mut_ptr(), BYTES);
            *at(0) = u64::from_le_bytes(bytes);
        }
        Some(u64::from_le_bytes(bytes))
    }
}

#[inline(always)]
unsafe fn operand(step: *const Step, values: *mut u64, index: usize) -> *mut u64 {
    // SAFETY: the caller promises the step, whose operands have been checked.
    unsafe { values.add((*step).operands[index] as usize) }
}
