//! The register file of a batch. A register holds one value for each lane, side by side.
//!
//! A loop reads whole machine vectors without checking each. That is sound because a register can only
//! be made at an aligned offset, and the file has room for the widest one after its last.

use bytemuck::Pod;
use refcl_builtins::types::ScalarType;

use crate::{CHUNK, MAX_LANES, Mask};

/// The size of the widest register. The file has this much to spare after its last register, so
/// one comparison shows that a loop stays inside it, whatever the lanes and the type.
const WIDEST: usize = MAX_LANES * 8;

/// The place of a register in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register {
    /// In bytes, from the start of the file. The loops rely on its being aligned.
    pub(crate) offset: u32,
    repeats: bool,
}

impl Register {
    /// Every register starts a cache line.
    pub const ALIGNMENT: usize = 64;

    /// None if the offset is not aligned, or the widest register there would not end within 32 bits.
    pub fn at(offset: usize, repeats: bool) -> Option<Self> {
        let is_aligned = offset.is_multiple_of(Self::ALIGNMENT);
        let fits = offset <= u32::MAX as usize - WIDEST;
        (is_aligned && fits).then_some(Self { offset: offset as u32, repeats })
    }

    /// Whether it holds a single chunk, which stands for every chunk.
    #[inline(always)]
    pub fn repeats(self) -> bool {
        self.repeats
    }

    #[inline(always)]
    pub(crate) fn chunk_mask(self) -> u8 {
        if self.repeats { 0 } else { u8::MAX }
    }
}

pub struct Registers {
    words: Vec<u64>,
    /// The first word of a cache line.
    first: usize,
    bytes: usize,
}

impl Clone for Registers {
    /// The copy may lie differently in its cache lines.
    fn clone(&self) -> Self {
        let (mut copy, words) = (Self::new(self.bytes), self.bytes.div_ceil(8));
        copy.words[copy.first..][..words].copy_from_slice(&self.words[self.first..][..words]);
        copy
    }
}

impl Registers {
    pub fn new(bytes: usize) -> Self {
        let bytes = bytes.next_multiple_of(Register::ALIGNMENT);
        assert!(u32::try_from(bytes).is_ok(), "registers beyond their offsets");
        let words = vec![0u64; (bytes + WIDEST).div_ceil(8) + 8];
        Self { first: words.as_ptr().addr().wrapping_neg() % 64 / 8, words, bytes }
    }

    /// The start of the file, for a loop whose registers start at `highest` or below.
    #[inline(always)]
    pub(crate) fn base(&mut self, highest: u32) -> *mut u8 {
        assert!(highest as usize <= self.bytes, "a register outside the file");
        self.words.as_mut_ptr().wrapping_add(self.first).cast()
    }

    /// A register after all the others, for values that nobody wants.
    #[inline(always)]
    pub(crate) fn spare(&self) -> Register {
        Register { offset: self.bytes as u32, repeats: false }
    }

    /// The lanes of a register, followed by whatever lies after it.
    #[inline(always)]
    pub fn lanes<T: Pod>(&self, register: Register) -> &[T] {
        let start = self.first + register.offset as usize / 8;
        bytemuck::cast_slice(&self.words[start..start + MAX_LANES * size_of::<T>() / 8])
    }

    #[inline(always)]
    pub fn lanes_mut<T: Pod>(&mut self, register: Register) -> &mut [T] {
        let start = self.first + register.offset as usize / 8;
        bytemuck::cast_slice_mut(&mut self.words[start..start + MAX_LANES * size_of::<T>() / 8])
    }

    #[inline(always)]
    pub fn set(&mut self, register: Register, ty: ScalarType, lane: usize, bits: u64) {
        match ty.bytes() {
            1 => self.lanes_mut(register)[lane] = bits as u8,
            2 => self.lanes_mut(register)[lane] = bits as u16,
            4 => self.lanes_mut(register)[lane] = bits as u32,
            _ => self.lanes_mut(register)[lane] = bits,
        }
    }

    /// Fills a register that repeats.
    #[inline(always)]
    pub fn splat(&mut self, register: Register, ty: ScalarType, bits: u64) {
        match ty.bytes() {
            1 => self.lanes_mut(register)[..CHUNK].fill(bits as u8),
            2 => self.lanes_mut(register)[..CHUNK].fill(bits as u16),
            4 => self.lanes_mut(register)[..CHUNK].fill(bits as u32),
            _ => self.lanes_mut(register)[..CHUNK].fill(bits),
        }
    }

    /// Moves the lanes in which a `Bool` register equals `value` to `to`, in place of its own.
    #[inline(always)]
    pub fn move_lanes(&self, condition: Register, value: bool, from: &mut Mask, to: &mut Mask) {
        let (chunks, _) = self.lanes::<u8>(condition).as_chunks::<CHUNK>();
        let flip = if value { 0 } else { u32::MAX };
        from.move_to(to, |chunk| low_bits(&chunks[chunk]) ^ flip);
    }

    /// Whether a `Bool` register is true in some lane of `mask`.
    #[inline(always)]
    pub fn holds_in_any(&self, condition: Register, mask: &Mask) -> bool {
        let (chunks, _) = self.lanes::<u8>(condition).as_chunks::<CHUNK>();
        mask.chunks().fold(0, |any, (chunk, active)| any | low_bits(&chunks[chunk]) & active) != 0
    }

    /// The lanes of `mask` in which a floating-point register is NaN.
    #[inline(always)]
    pub fn nan_lanes(&self, register: Register, ty: ScalarType, mask: &Mask) -> Mask {
        match ty {
            ScalarType::F16 => self.lanes_where(register, mask, |bits: u16| bits & 0x7FFF > 0x7C00),
            ScalarType::F32 => self.lanes_where(register, mask, f32::is_nan),
            _ => self.lanes_where(register, mask, f64::is_nan),
        }
    }

    #[inline(always)]
    pub fn lanes_where<T: Pod>(
        &self,
        register: Register,
        mask: &Mask,
        test: impl Fn(T) -> bool,
    ) -> Mask {
        let (chunks, _) = self.lanes::<T>(register).as_chunks::<CHUNK>();
        let mut lanes = Mask::EMPTY;
        for (chunk, word) in mask.chunks() {
            let mut passes = [0; CHUNK];
            for (passes, &value) in passes.iter_mut().zip(&chunks[chunk]) {
                *passes = u8::from(test(value));
            }
            lanes.set_word(chunk, word & low_bits(&passes));
        }
        lanes
    }
}

/// Packs the lowest bit of each byte.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn low_bits(bytes: &[u8; CHUNK]) -> u32 {
    use std::arch::x86_64::{__m128i, _mm_movemask_epi8, _mm_slli_epi16};
    let halves: [__m128i; 2] = bytemuck::cast(*bytes);
    // SAFETY: every x86-64 processor has SSE2.
    let [low, high] = halves.map(|half| unsafe { _mm_movemask_epi8(_mm_slli_epi16(half, 7)) });
    (low | high << 16) as u32
}

#[cfg(target_arch = "aarch64")]
#[inline(always)]
pub(crate) fn low_bits(bytes: &[u8; CHUNK]) -> u32 {
    use std::arch::aarch64::{int8x8_t, uint8x8_t, vaddv_u8, vand_u8, vdup_n_u8, vshl_u8};
    let quarters: [uint8x8_t; 4] = bytemuck::cast(*bytes);
    let places: int8x8_t = bytemuck::cast([0i8, 1, 2, 3, 4, 5, 6, 7]);
    // SAFETY: every aarch64 processor has NEON.
    let pack = |quarter| unsafe { vaddv_u8(vshl_u8(vand_u8(quarter, vdup_n_u8(1)), places)) };
    u32::from_le_bytes(quarters.map(pack))
}

#[cfg(target_family = "wasm")]
#[inline(always)]
pub(crate) fn low_bits(bytes: &[u8; CHUNK]) -> u32 {
    bytes.iter().enumerate().fold(0, |bits, (lane, byte)| bits | u32::from(byte & 1) << lane)
}
