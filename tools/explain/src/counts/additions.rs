//! Counts the floating-point additions of a probe, and those that lose their smaller term.
//!
//! Without its sign, the bits of a float are ordered as its magnitude is. So this compares integers,
//! a chunk of lanes at a time and with no branch, which compiles to vector code.

use std::ops::BitAnd;

use refcl_builtins::types::ScalarType;
use refcl_interp::{CHUNK, Column, Probe};

use super::Activity;

#[inline(always)]
pub fn count_additions(probe: &Probe, ty: ScalarType, activity: &mut Activity) {
    const HALF_INFINITY: i32 = 0x7C00;
    let narrow = |bits: u64| bits as i32;
    match ty {
        ScalarType::F64 => {
            count(probe, u64::cast_signed, i64::MAX, f64::INFINITY.to_bits() as i64, activity)
        }
        ScalarType::F32 => count(probe, narrow, i32::MAX, f32::INFINITY.to_bits() as i32, activity),
        _ => count(probe, narrow, i16::MAX.into(), HALF_INFINITY, activity),
    }
}

#[inline(always)]
fn count<T: Copy + Ord + Default + BitAnd<Output = T>>(
    probe: &Probe,
    cast: impl Fn(u64) -> T,
    all_but_sign: T,
    infinity: T,
    activity: &mut Activity,
) {
    let magnitude = |bits: u64| cast(bits) & all_but_sign;
    let is_term = |term: T| (term > T::default()) & (term < infinity);
    // For each place in a chunk, the additions in the low half and the lost ones in the high half.
    let mut tallies = [0u32; CHUNK];
    for (chunk, active) in probe.mask.chunks() {
        let mut operands = [[T::default(); CHUNK]; 3];
        for (to, column) in operands.iter_mut().zip(probe.operands) {
            match column {
                Column::Bits32(lanes) => {
                    let pairs = to.iter_mut().zip(&lanes.as_chunks::<CHUNK>().0[chunk]);
                    pairs.for_each(|(to, &bits)| *to = magnitude(bits.into()));
                }
                _ => *to = std::array::from_fn(|lane| magnitude(column.get(chunk * CHUNK + lane))),
            }
        }
        let [left, right, result] = &mut operands;
        if active != u32::MAX {
            (0..CHUNK)
                .filter(|lane| active >> lane & 1 == 0)
                .for_each(|it| left[it] = T::default());
        }
        for lane in 0..CHUNK {
            let (left, right, result) = (left[lane], right[lane], result[lane]);
            let is_larger = (result == left.max(right)) & (left != right);
            tallies[lane] +=
                if is_term(left) & is_term(right) { 1 | u32::from(is_larger) << 16 } else { 0 };
        }
    }
    let sum: u32 = tallies.iter().sum();
    activity.additions += u64::from(sum & 0xFFFF);
    activity.lost_additions += u64::from(sum >> 16);
}
