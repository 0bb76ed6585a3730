//! The loops of [`super::products`], for each instruction set.

use super::operations::Operation;
use super::products::{Family, Member, Sum, Sums};
use super::tile::apply;
use super::vector::{Avx2Longs, Avx2Words, Avx512Longs, Avx512Words, Vector};
use crate::isa::Tier;
use crate::{CHUNK, Isa};

/// How many machine vectors are summed at once, if that many lanes are live side by side.
const TILE: usize = 8;

pub(super) fn code(isa: Isa, element_bytes: usize, operation: Operation) -> Option<Sums> {
    macro_rules! sum {
        ($function:ident, $vector:ty) => {
            sum!($function, $vector: AddProduct FloatAddProduct FloatSubProduct FmaAsTerm)
        };
        ($function:ident, $vector:ty: $($name:ident)*) => {
            match operation {
                $(Operation::$name => $function::<$vector, { Operation::$name as u8 }> as Sum,)*
                _ => return None,
            }
        };
    }
    let narrow = match (isa.0, element_bytes) {
        (Tier::Avx2 | Tier::Avx512, 4) => sum!(avx2, Avx2Words),
        (Tier::Avx2 | Tier::Avx512, 8) => sum!(avx2, Avx2Longs),
        _ => return None,
    };
    let wide = match (isa.0, element_bytes) {
        (Tier::Avx512, 4) => sum!(avx512, Avx512Words),
        (Tier::Avx512, _) => sum!(avx512, Avx512Longs),
        _ => narrow,
    };
    Some(Sums { wide, wide_lanes: (64 / element_bytes) as u8, narrow })
}

macro_rules! compiled_for {
    ($name:ident, $features:literal) => {
        #[target_feature(enable = $features)]
        unsafe fn $name<V: Vector, const OPERATION: u8>(
            families: *const Family,
            terms: &[[Member; 2]],
            start: Member,
            result: *mut u8,
            live: u64,
        ) {
            // SAFETY: the caller's promise is passed on.
            unsafe { each_tile::<V, OPERATION>(families, terms, start, result, live) }
        }
    };
}

compiled_for!(avx2, "avx2,fma,bmi1,bmi2,lzcnt,popcnt");
compiled_for!(avx512, "avx512f,avx512bw,avx512dq,avx512vl,avx512cd,bmi1,bmi2,lzcnt,popcnt");

const fn lanes<V: Vector>() -> usize {
    8 * size_of::<V>() / V::BITS as usize
}

/// # Safety
/// For each live chunk, every factor must have offsets that lead to whole vectors, or to elements if it is
/// no run; and the result must have room. The processor must have the vector's instructions.
#[inline(always)]
unsafe fn each_tile<V: Vector, const OPERATION: u8>(
    families: *const Family,
    terms: &[[Member; 2]],
    start: Member,
    result: *mut u8,
    mut live: u64,
) {
    let whole_tile = (1 << (TILE * lanes::<V>() / CHUNK)) - 1;
    while live != 0 {
        let chunk = live.trailing_zeros() as usize;
        let first = chunk * CHUNK;
        // SAFETY: only the lanes of live chunks are summed.
        unsafe {
            if live >> chunk & whole_tile == whole_tile {
                sum::<V, OPERATION, TILE>(families, terms, start, result, first);
                live ^= whole_tile << chunk;
            } else {
                for lane in (first..first + CHUNK).step_by(2 * lanes::<V>()) {
                    sum::<V, OPERATION, 2>(families, terms, start, result, lane);
                }
                live ^= 1 << chunk;
            }
        }
    }
}

/// Sums `VECTORS` vectors of lanes from `first` on.
///
/// # Safety
/// As for [`each_tile`].
#[inline(always)]
unsafe fn sum<V: Vector, const OPERATION: u8, const VECTORS: usize>(
    families: *const Family,
    terms: &[[Member; 2]],
    start: Member,
    result: *mut u8,
    first: usize,
) {
    // SAFETY: the caller promises these lanes.
    unsafe {
        let find = |(family, distance): Member| {
            let family = *families.add(family as usize);
            Family { start: family.start.add(distance as usize), ..family }
        };
        let start = find(start);
        let mut sums = [V::repeat(0); VECTORS];
        for (vector, sum) in sums.iter_mut().enumerate() {
            *sum = read(start, start.is_run, first + vector * lanes::<V>());
        }
        for &[a, b] in terms {
            let (a, b) = (find(a), find(b));
            macro_rules! add_term {
                ($a_is_run:literal, $b_is_run:literal) => {
                    for (vector, sum) in sums.iter_mut().enumerate() {
                        let lane = first + vector * lanes::<V>();
                        *sum = apply::<V, OPERATION>(
                            *sum,
                            read(a, $a_is_run, lane),
                            read(b, $b_is_run, lane),
                        );
                    }
                };
            }
            match (a.is_run, b.is_run) {
                (true, true) => add_term!(true, true),
                (true, false) => add_term!(true, false),
                (false, true) => add_term!(false, true),
                (false, false) => add_term!(false, false),
            }
        }
        for (vector, mut sum) in sums.into_iter().enumerate() {
            if OPERATION != Operation::AddProduct as u8 {
                sum = sum.replace_nans(V::repeat(V::QUIET_NAN));
            }
            result.cast::<V>().add(first / lanes::<V>() + vector).write(sum);
        }
    }
}

/// The vector of a factor that starts at `lane`.
///
/// # Safety
/// As for [`each_tile`].
#[inline(always)]
unsafe fn read<V: Vector>(factor: Family, is_run: bool, lane: usize) -> V {
    // SAFETY: the caller promises the lane, and any bits are valid.
    unsafe {
        let place = factor.start.add(factor.offsets.add(lane).read() as usize);
        match (is_run, V::BITS) {
            (true, _) => place.cast::<V>().read_unaligned(),
            (false, 32) => V::repeat(place.cast::<u32>().read_unaligned().into()),
            (false, _) => V::repeat(place.cast::<u64>().read_unaligned()),
        }
    }
}
