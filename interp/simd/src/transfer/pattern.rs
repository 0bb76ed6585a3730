//! Turns the indices of a chunk into offsets, and finds the pattern in them.
//!
//! A lane's *step* is its index less the lowest that is in bounds, wrapping, so one unsigned comparison
//! with the span checks both ends. Steps are clamped to the span before they are scaled, which makes
//! every offset safe to use whatever the indices were.

use crate::registers::low_bits;
use crate::{CHUNK, MAX_LANES};

pub(super) const ROW: usize = 8;
/// The bit of each row's first lane.
pub(super) const ALL_ROWS: u32 = 0x0101_0101;
/// Leaves room for a chunk of the widest vectors, so that no run of offsets can wrap round.
pub(super) const HIGHEST_OFFSET: u32 = u32::MAX - CHUNK as u32 * 128;

pub(super) type Offsets = [u32; CHUNK];

/// How the lanes of a chunk lie in memory. A row is named by the bit of its first lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pattern {
    /// Whether each lane's bytes follow those of the lane before.
    pub is_block: bool,
    /// The rows within which they do.
    pub runs: u32,
    /// The rows whose lanes all have one offset.
    pub same: u32,
}

impl Pattern {
    pub const SCATTERED: Self = Self { is_block: false, runs: 0, same: 0 };
    const BLOCK: Self = Self { is_block: true, runs: ALL_ROWS, same: 0 };

    #[inline(always)]
    pub fn is_scattered(self) -> bool {
        self.runs | self.same == 0
    }
}

/// Where each lane's own part of a region starts.
pub struct LaneBases {
    bases: [u32; MAX_LANES],
    highest: u32,
}

impl LaneBases {
    const ZERO: Self = Self { bases: [0; MAX_LANES], highest: 0 };

    /// For memory that all lanes share.
    #[inline(always)]
    pub fn zero() -> &'static Self {
        static SHARED: LaneBases = LaneBases::ZERO;
        &SHARED
    }

    /// Each run of `run` lanes, of `lanes` in all, starts `stride` bytes after the one before.
    pub fn new(lanes: usize, run: usize, stride: u32) -> Box<Self> {
        let mut this = Box::new(Self::ZERO);
        for (index, run) in this.bases[..lanes].chunks_mut(run).enumerate() {
            this.highest = stride.saturating_mul(index as u32);
            run.fill(this.highest);
        }
        this
    }

    #[inline(always)]
    pub fn of_chunk(&self, chunk: usize) -> &[u32; CHUNK] {
        &self.bases.as_chunks().0[chunk]
    }

    #[inline(always)]
    pub(super) fn highest(&self) -> u32 {
        self.highest
    }
}

/// How indices become offsets, and how many bytes each lane accesses.
#[derive(Clone, Copy)]
pub(super) struct Scaling {
    pub lowest: u32,
    pub span: u32,
    /// A step with one of these bits is misaligned.
    pub odd_bits: u32,
    pub scale: u32,
    pub bytes: u32,
}

/// The pattern of a chunk, and a bit for each lane that is out of bounds or misaligned. Such a lane gets an
/// offset that is neither.
pub(super) type Findings = (Pattern, u32);

impl Scaling {
    /// A step that is fine: the index's own, if that is.
    #[inline(always)]
    pub fn step(self, index: u32) -> u32 {
        index.wrapping_sub(self.lowest).min(self.span) & !self.odd_bits
    }

    #[inline(always)]
    pub fn admits(self, index: u32) -> bool {
        self.step(index) == index.wrapping_sub(self.lowest)
    }

    /// Looks for a block, and for patterns in `ROWS` only if asked to.
    #[inline(always)]
    pub fn portable<const ROWS: bool>(
        self,
        indices: &Offsets,
        bases: &Offsets,
        offsets: &mut Offsets,
    ) -> Findings {
        let mut is_refused = [0; CHUNK];
        for lane in 0..CHUNK {
            is_refused[lane] = u8::from(!self.admits(indices[lane]));
            offsets[lane] =
                self.step(indices[lane]).wrapping_mul(self.scale).wrapping_add(bases[lane]);
        }
        let go_by = |lanes: &[u32], bytes: u32| {
            let gap = |(lane, offset): (u32, &u32)| offset ^ lanes[0].wrapping_add(lane * bytes);
            (0..).zip(lanes).map(gap).fold(0, |any, gap| any | gap) == 0
        };
        if go_by(offsets, self.bytes) {
            return (Pattern::BLOCK, low_bits(&is_refused));
        }
        let mut pattern = Pattern::SCATTERED;
        for (row, lanes) in offsets.as_chunks::<ROW>().0.iter().enumerate().filter(|_| ROWS) {
            pattern.runs |= u32::from(go_by(lanes, self.bytes)) << (row * ROW);
            pattern.same |= u32::from(go_by(lanes, 0)) << (row * ROW);
        }
        (pattern, low_bits(&is_refused))
    }

    /// As [`Self::portable`].
    ///
    /// # Safety
    /// The processor must have AVX2. This is only fast in a caller that is compiled for it.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub unsafe fn avx2<const ROWS: bool>(
        self,
        indices: &Offsets,
        bases: &Offsets,
        offsets: &mut Offsets,
    ) -> Findings {
        use std::arch::x86_64::*;
        const COUNT: usize = CHUNK / ROW;
        let [mut rows, bases]: [[__m256i; COUNT]; 2] = bytemuck::cast([*indices, *bases]);
        let each = |value: u32| -> __m256i { bytemuck::cast([value; ROW]) };
        // SAFETY: the caller promises the instructions.
        unsafe {
            let mut changes = [each(0); COUNT];
            for row in 0..COUNT {
                let wanted = _mm256_sub_epi32(rows[row], each(self.lowest));
                let steps = _mm256_min_epu32(wanted, each(self.span));
                let steps = _mm256_andnot_si256(each(self.odd_bits), steps);
                changes[row] = _mm256_xor_si256(wanted, steps);
                rows[row] =
                    _mm256_add_epi32(_mm256_mullo_epi32(steps, each(self.scale)), bases[row]);
            }
            *offsets = bytemuck::cast(rows);

            macro_rules! are_zero {
                ($rows:expr) => {{
                    let [a, b, c, d] = $rows;
                    let any = _mm256_or_si256(_mm256_or_si256(a, b), _mm256_or_si256(c, d));
                    _mm256_testz_si256(any, any) == 1
                }};
            }
            let mut refused = 0;
            if !are_zero!(changes) {
                for (row, changes) in changes.into_iter().enumerate() {
                    let is_kept = _mm256_castsi256_ps(_mm256_cmpeq_epi32(changes, each(0)));
                    refused |= (_mm256_movemask_ps(is_kept) as u32 ^ 0xFF) << (row * ROW);
                }
            }

            let run =
                _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), each(self.bytes));
            let first = _mm256_broadcastd_epi32(_mm256_castsi256_si128(rows[0]));
            let (mut gaps, mut expected) = (rows, _mm256_add_epi32(first, run));
            for gaps in &mut gaps {
                *gaps = _mm256_xor_si256(*gaps, expected);
                expected = _mm256_add_epi32(expected, each(ROW as u32 * self.bytes));
            }
            if are_zero!(gaps) {
                return (Pattern::BLOCK, refused);
            }
            let mut pattern = Pattern::SCATTERED;
            for (row, offsets) in rows.into_iter().enumerate().filter(|_| ROWS) {
                let first = _mm256_broadcastd_epi32(_mm256_castsi256_si128(offsets));
                let distances = _mm256_sub_epi32(offsets, first);
                let gaps = _mm256_xor_si256(distances, run);
                pattern.runs |= (_mm256_testz_si256(gaps, gaps) as u32) << (row * ROW);
                pattern.same |= (_mm256_testz_si256(distances, distances) as u32) << (row * ROW);
            }
            (pattern, refused)
        }
    }

    /// As [`Self::portable`].
    ///
    /// # Safety
    /// The processor must have AVX-512. This is only fast in a caller that is compiled for it.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub unsafe fn avx512<const ROWS: bool>(
        self,
        indices: &Offsets,
        bases: &Offsets,
        offsets: &mut Offsets,
    ) -> Findings {
        use std::arch::x86_64::*;
        const HALF: usize = CHUNK / 2;
        let [mut halves, bases]: [[__m512i; 2]; 2] = bytemuck::cast([*indices, *bases]);
        let each = |value: u32| -> __m512i { bytemuck::cast([value; HALF]) };
        let lanes: __m512i =
            bytemuck::cast(std::array::from_fn::<u32, HALF, _>(|lane| lane as u32));
        let whole_rows = |lanes: u32| {
            let halves = lanes & lanes >> 4;
            let quarters = halves & halves >> 2;
            quarters & quarters >> 1 & ALL_ROWS
        };
        // SAFETY: the caller promises the instructions.
        unsafe {
            let mut refused = 0;
            for half in 0..2 {
                let wanted = _mm512_sub_epi32(halves[half], each(self.lowest));
                let steps = _mm512_min_epu32(wanted, each(self.span));
                let steps = _mm512_andnot_si512(each(self.odd_bits), steps);
                refused |= u32::from(_mm512_cmpneq_epi32_mask(wanted, steps)) << (half * HALF);
                halves[half] =
                    _mm512_add_epi32(_mm512_mullo_epi32(steps, each(self.scale)), bases[half]);
            }
            *offsets = bytemuck::cast(halves);

            let run = _mm512_mullo_epi32(lanes, each(self.bytes));
            let lower =
                _mm512_add_epi32(_mm512_broadcastd_epi32(_mm512_castsi512_si128(halves[0])), run);
            let upper = _mm512_add_epi32(lower, each(HALF as u32 * self.bytes));
            if _mm512_cmpneq_epi32_mask(halves[0], lower)
                | _mm512_cmpneq_epi32_mask(halves[1], upper)
                == 0
            {
                return (Pattern::BLOCK, refused);
            }
            if !ROWS {
                return (Pattern::SCATTERED, refused);
            }
            let row_starts = _mm512_and_si512(lanes, each(ROW as u32));
            let run = _mm512_sub_epi32(run, _mm512_permutexvar_epi32(row_starts, run));
            let (mut in_run, mut as_first) = (0, 0);
            for (half, offsets) in halves.into_iter().enumerate() {
                let firsts = _mm512_permutexvar_epi32(row_starts, offsets);
                let expected = _mm512_add_epi32(firsts, run);
                in_run |= u32::from(_mm512_cmpeq_epi32_mask(offsets, expected)) << (half * HALF);
                as_first |= u32::from(_mm512_cmpeq_epi32_mask(offsets, firsts)) << (half * HALF);
            }
            let (runs, same) = (whole_rows(in_run), whole_rows(as_first));
            (Pattern { is_block: false, runs, same }, refused)
        }
    }
}
