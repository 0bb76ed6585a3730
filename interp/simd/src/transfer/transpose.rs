//! Turns a row of vectors into a row of each component, and back.
//!
//! Zipping the two halves of an array rotates the bits of every element's index by one place. A
//! transposition is such a rotation, by the logarithm of the number of rows, so it is that many
//! zips. It works on as many lanes at a time as fill a 16-byte register.

use super::pattern::ROW;

pub const PIECE: usize = 16;

/// Up to eight pieces, which stay in registers.
type Block = [Piece; 8];
#[cfg(target_arch = "x86_64")]
type Piece = std::arch::x86_64::__m128i;
#[cfg(target_arch = "aarch64")]
type Piece = std::arch::aarch64::uint8x16_t;
#[cfg(target_family = "wasm")]
type Piece = [u8; PIECE];

/// Copies a row between `vectors` and `components`: to the former if `STORE`.
///
/// # Safety
/// Each pointer must have a row behind it, and `T` must be plain data of up to 8 bytes.
/// `N` is at most 4, or as many as fill a piece.
#[inline(always)]
pub unsafe fn move_row<T, const N: usize, const STORE: bool>(
    vectors: *mut [[T; N]; ROW],
    components: [*mut T; N],
) {
    let lanes = ROW.min(PIECE / size_of::<T>());
    let pieces = N * lanes * size_of::<T>() / PIECE;
    // SAFETY: every access is to the lanes `first..first + lanes` of one of the rows.
    unsafe {
        if N == 1 {
            return exchange::<[T; ROW], STORE>(vectors.cast(), components[0].cast());
        }
        for first in (0..ROW / lanes).map(|part| part * lanes) {
            let (mut block, together): (Block, *mut Piece) =
                (std::mem::zeroed(), vectors.cast::<[T; N]>().add(first).cast());
            if !STORE {
                (0..pieces).for_each(|n| block[n] = together.add(n).read_unaligned());
                (0..lanes.ilog2()).for_each(|_| block = zip::<T>(block, pieces));
            }
            for (n, component) in components.iter().enumerate() {
                let (apart, block) = (component.add(first), &raw mut block);
                // Eight bytes fill only half a piece.
                match size_of::<T>() {
                    1 => exchange::<u64, STORE>(block.cast::<u64>().add(n), apart.cast()),
                    _ => exchange::<Piece, STORE>(block.cast::<Piece>().add(n), apart.cast()),
                }
            }
            if STORE {
                (0..N.ilog2()).for_each(|_| block = zip::<T>(block, pieces));
                (0..pieces).for_each(|n| together.add(n).write_unaligned(block[n]));
            }
        }
    }
}

#[inline(always)]
unsafe fn exchange<T, const STORE: bool>(vectors: *mut T, component: *mut T) {
    let (to, from) = if STORE { (vectors, component) } else { (component, vectors) };
    // SAFETY: the caller promises both places.
    unsafe { to.write_unaligned(from.read_unaligned()) }
}

/// Takes elements in turn from the two halves of the first `pieces`.
#[inline(always)]
fn zip<T>(block: Block, pieces: usize) -> Block {
    let mut zipped = block;
    if pieces == 1 {
        [zipped[0], _] = zip_pair::<T>(block[0], zip_pair::<u64>(block[0], block[0])[1]);
    }
    for n in 0..pieces / 2 {
        [zipped[2 * n], zipped[2 * n + 1]] = zip_pair::<T>(block[n], block[pieces / 2 + n]);
    }
    zipped
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn zip_pair<T>(a: Piece, b: Piece) -> [Piece; 2] {
    use std::arch::x86_64::*;
    // SAFETY: every x86-64 processor has SSE2.
    unsafe {
        match size_of::<T>() {
            1 => [_mm_unpacklo_epi8(a, b), _mm_unpackhi_epi8(a, b)],
            2 => [_mm_unpacklo_epi16(a, b), _mm_unpackhi_epi16(a, b)],
            4 => [_mm_unpacklo_epi32(a, b), _mm_unpackhi_epi32(a, b)],
            _ => [_mm_unpacklo_epi64(a, b), _mm_unpackhi_epi64(a, b)],
        }
    }
}

#[cfg(target_arch = "aarch64")]
#[inline(always)]
fn zip_pair<T>(a: Piece, b: Piece) -> [Piece; 2] {
    use std::arch::aarch64::*;

    use bytemuck::cast;
    // SAFETY: every aarch64 processor has NEON.
    unsafe {
        match size_of::<T>() {
            1 => [vzip1q_u8(a, b), vzip2q_u8(a, b)],
            2 => cast([vzip1q_u16(cast(a), cast(b)), vzip2q_u16(cast(a), cast(b))]),
            4 => cast([vzip1q_u32(cast(a), cast(b)), vzip2q_u32(cast(a), cast(b))]),
            _ => cast([vzip1q_u64(cast(a), cast(b)), vzip2q_u64(cast(a), cast(b))]),
        }
    }
}

#[cfg(target_family = "wasm")]
#[inline(always)]
fn zip_pair<T>(a: Piece, b: Piece) -> [Piece; 2] {
    let (mut zipped, size) = ([[0; PIECE]; 2], size_of::<T>());
    for (index, element) in zipped.as_flattened_mut().chunks_mut(size).enumerate() {
        element.copy_from_slice(&[a, b][index % 2][index / 2 * size..][..size]);
    }
    zipped
}
