//! The processor's own vectors, with the few operations that all links are made of.
//!
//! The loops of single operations leave vectorising to the compiler. In a stretch it does that badly, as
//! it rearranges the links lane by lane first.

use std::arch::x86_64::*;
use std::mem::transmute;

macro_rules! declare {
    ($($name:ident)*) => { $(unsafe fn $name(self, other: Self) -> Self;)* };
}

/// Every method needs the vector's instruction set. `min` and `max` are signed, and the count of a
/// shift must be below the width.
pub(super) trait Vector: Copy {
    /// Of a lane.
    const BITS: u64;
    const QUIET_NAN: u64;

    declare!(and or xor add sub mul shl shr sar min max fadd fsub fmul fdiv);
    unsafe fn repeat(bits: u64) -> Self;
    unsafe fn sqrt(self) -> Self;
    unsafe fn fma(self, factor: Self, term: Self) -> Self;
    unsafe fn replace_nans(self, with: Self) -> Self;
}

/// A function of two vectors that calls an intrinsic, whatever type of that size it takes.
macro_rules! binary {
    ($($name:ident = $intrinsic:expr),*) => {$(
        #[inline(always)]
        unsafe fn $name(self, other: Self) -> Self {
            // SAFETY: the caller promises the instructions, and any bits are a valid vector.
            unsafe { transmute($intrinsic(transmute(self), transmute(other))) }
        }
    )*};
}

macro_rules! vector {
    (
        $name:ident($inner:ty), $lane:ty, $quiet_nan:literal, $sqrt:ident, $fma:ident, $replace_nans:expr;
        $($operation:ident = $intrinsic:expr),* $(,)?
    ) => {
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub(super) struct $name($inner);

        #[allow(clippy::missing_transmute_annotations)]
        impl Vector for $name {
            const BITS: u64 = <$lane>::BITS as u64;
            const QUIET_NAN: u64 = $quiet_nan;

            binary!(replace_nans = $replace_nans, $($operation = $intrinsic),*);

            #[inline(always)]
            unsafe fn repeat(bits: u64) -> Self {
                // SAFETY: any bits are a valid vector.
                unsafe { transmute([bits as $lane; size_of::<$inner>() / size_of::<$lane>()]) }
            }

            #[inline(always)]
            unsafe fn sqrt(self) -> Self {
                // SAFETY: as in `binary`.
                unsafe { transmute($sqrt(transmute(self))) }
            }

            #[inline(always)]
            unsafe fn fma(self, factor: Self, term: Self) -> Self {
                // SAFETY: as in `binary`.
                unsafe { transmute($fma(transmute(self), transmute(factor), transmute(term))) }
            }
        }
    };
}

vector! {
    Avx2Words(__m256i), u32, 0x7FC0_0000, _mm256_sqrt_ps, _mm256_fmadd_ps, replace_nans_8x32;
    and = _mm256_and_si256, or = _mm256_or_si256, xor = _mm256_xor_si256,
    add = _mm256_add_epi32, sub = _mm256_sub_epi32, mul = _mm256_mullo_epi32,
    shl = _mm256_sllv_epi32, shr = _mm256_srlv_epi32, sar = _mm256_srav_epi32,
    min = _mm256_min_epi32, max = _mm256_max_epi32,
    fadd = _mm256_add_ps, fsub = _mm256_sub_ps, fmul = _mm256_mul_ps, fdiv = _mm256_div_ps,
}

vector! {
    Avx2Longs(__m256i), u64, 0x7FF8_0000_0000_0000, _mm256_sqrt_pd, _mm256_fmadd_pd, replace_nans_4x64;
    and = _mm256_and_si256, or = _mm256_or_si256, xor = _mm256_xor_si256,
    add = _mm256_add_epi64, sub = _mm256_sub_epi64, mul = mul_4x64,
    shl = _mm256_sllv_epi64, shr = _mm256_srlv_epi64, sar = sar_4x64,
    min = min_4x64, max = max_4x64,
    fadd = _mm256_add_pd, fsub = _mm256_sub_pd, fmul = _mm256_mul_pd, fdiv = _mm256_div_pd,
}

vector! {
    Avx512Words(__m512i), u32, 0x7FC0_0000, _mm512_sqrt_ps, _mm512_fmadd_ps, replace_nans_16x32;
    and = _mm512_and_si512, or = _mm512_or_si512, xor = _mm512_xor_si512,
    add = _mm512_add_epi32, sub = _mm512_sub_epi32, mul = _mm512_mullo_epi32,
    shl = _mm512_sllv_epi32, shr = _mm512_srlv_epi32, sar = _mm512_srav_epi32,
    min = _mm512_min_epi32, max = _mm512_max_epi32,
    fadd = _mm512_add_ps, fsub = _mm512_sub_ps, fmul = _mm512_mul_ps, fdiv = _mm512_div_ps,
}

vector! {
    Avx512Longs(__m512i), u64, 0x7FF8_0000_0000_0000, _mm512_sqrt_pd, _mm512_fmadd_pd, replace_nans_8x64;
    and = _mm512_and_si512, or = _mm512_or_si512, xor = _mm512_xor_si512,
    add = _mm512_add_epi64, sub = _mm512_sub_epi64, mul = _mm512_mullo_epi64,
    shl = _mm512_sllv_epi64, shr = _mm512_srlv_epi64, sar = _mm512_srav_epi64,
    min = _mm512_min_epi64, max = _mm512_max_epi64,
    fadd = _mm512_add_pd, fsub = _mm512_sub_pd, fmul = _mm512_mul_pd, fdiv = _mm512_div_pd,
}

/// Defines the operations that are no single instruction.
macro_rules! composed {
    ($($feature:literal $name:ident($a:ident, $b:ident): $ty:ty = $value:expr;)*) => {$(
        #[inline]
        #[target_feature(enable = $feature)]
        fn $name($a: $ty, $b: $ty) -> $ty {
            $value
        }
    )*};
}

composed! {
    "avx2" replace_nans_8x32(a, b): __m256 = _mm256_blendv_ps(a, b, _mm256_cmp_ps::<_CMP_UNORD_Q>(a, a));
    "avx2" replace_nans_4x64(a, b): __m256d = _mm256_blendv_pd(a, b, _mm256_cmp_pd::<_CMP_UNORD_Q>(a, a));
    "avx512f" replace_nans_16x32(a, b): __m512 =
        _mm512_mask_blend_ps(_mm512_cmp_ps_mask::<_CMP_UNORD_Q>(a, a), a, b);
    "avx512f" replace_nans_8x64(a, b): __m512d =
        _mm512_mask_blend_pd(_mm512_cmp_pd_mask::<_CMP_UNORD_Q>(a, a), a, b);
    "avx2" min_4x64(a, b): __m256i = _mm256_blendv_epi8(a, b, _mm256_cmpgt_epi64(a, b));
    "avx2" max_4x64(a, b): __m256i = _mm256_blendv_epi8(b, a, _mm256_cmpgt_epi64(a, b));
    "avx2" sar_4x64(a, b): __m256i = {
        let sign = _mm256_cmpgt_epi64(_mm256_setzero_si256(), a);
        _mm256_xor_si256(_mm256_srlv_epi64(_mm256_xor_si256(a, sign), b), sign)
    };
    "avx2" mul_4x64(a, b): __m256i = {
        let (a_high, b_high) = (_mm256_srli_epi64::<32>(a), _mm256_srli_epi64::<32>(b));
        let middle = _mm256_add_epi64(_mm256_mul_epu32(a_high, b), _mm256_mul_epu32(a, b_high));
        _mm256_add_epi64(_mm256_mul_epu32(a, b), _mm256_slli_epi64::<32>(middle))
    };
}
