//! Counts the floating-point additions of a probe, and those that lose their smaller term.
//!
//! Without its sign, the bits of a float are ordered as its magnitude is. So this compares integers,
//! a chunk of lanes at a time and with no branch, which compiles to vector code.

use std::ops::BitAnd;

use bytemuck::Pod;
use refcl_builtins::types::ScalarType;
use refcl_interp::{CHUNK, Column, Probe};

use super::Activity;

#[inline(always)]
pub fn count_additions(probe: &Probe, ty: ScalarType, activity: &mut Activity) {
    const HALF_INFINITY: i16 = 0x7C00;
    match ty {
        ScalarType::F64 => count(probe, i64::MAX, f64::INFINITY.to_bits() as i64, activity),
        ScalarType::F32 => count(probe, i32::MAX, f32::INFINITY.to_bits() as i32, activity),
        _ => count(probe, i16::MAX, HALF_INFINITY, activity),
    }
}

#[inline(always)]
fn count<T: Pod + Ord + BitAnd<Output = T>>(
    probe: &Probe,
    all_but_sign: T,
    infinity: T,
    activity: &mut Activity,
) {
    let is_term = |term: T| (term > T::zeroed()) & (term < infinity);
    // For each place in a chunk, the additions in the low half and the lost ones in the high half.
    let mut tallies = [0u32; CHUNK];
    for (chunk, active) in probe.mask.chunks() {
        let lefts = chunk_of::<T>(&probe.operands[0], chunk);
        let rights = chunk_of::<T>(&probe.operands[1], chunk);
        let results = chunk_of::<T>(&probe.operands[2], chunk);
        for lane in 0..CHUNK {
            let (left, right) = (lefts[lane] & all_but_sign, rights[lane] & all_but_sign);
            let counts = is_term(left) & is_term(right) & (active & 1 << lane != 0);
            let is_larger = (results[lane] & all_but_sign == left.max(right)) & (left != right);
            tallies[lane] += u32::from(counts) | u32::from(counts & is_larger) << 16;
        }
    }
    let sum: u32 = tallies.iter().sum();
    activity.additions += u64::from(sum & 0xFFFF);
    activity.lost_additions += u64::from(sum >> 16);
}

/// `T` must have the size of the column's values.
#[inline(always)]
fn chunk_of<T: Pod>(column: &Column, chunk: usize) -> [T; CHUNK] {
    let lanes: &[T] = match *column {
        Column::Same(bits) => {
            return [bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<T>()]); CHUNK];
        }
        Column::Bits8(lanes) => bytemuck::cast_slice(lanes),
        Column::Bits16(lanes) => bytemuck::cast_slice(lanes),
        Column::Bits32(lanes) => bytemuck::cast_slice(lanes),
        Column::Bits64(lanes) => bytemuck::cast_slice(lanes),
    };
    lanes.as_chunks().0[chunk]
}
