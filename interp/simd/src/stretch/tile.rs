//! The functions that links are made of. Each ends by calling the next, with the tile as its arguments.
//!
//! The compiler turns those calls into jumps, and the System V convention passes eight vectors in
//! registers, so the tile never leaves them. One loop around a `match` would do the same with less
//! `unsafe`, but processors mispredict its single jump.

use std::mem::transmute;

use super::operations::{Operation, with_operations};
use super::vector::{Avx2Longs, Avx2Words, Avx512Longs, Avx512Words, Vector};
use super::{Code, Encoded, Function};
use crate::isa::Tier;
use crate::mask::ChunkSet;
use crate::{CHUNK, Isa};

/// Takes its link, the register file, where up to four chunks start in a register, and the tile.
#[allow(improper_ctypes_definitions)]
type LinkFunction<V> = unsafe extern "sysv64" fn(
    *const Encoded,
    *mut u8,
    usize,
    usize,
    usize,
    usize,
    V,
    V,
    V,
    V,
    V,
    V,
    V,
    V,
);

pub(super) fn code(isa: Isa, element_bytes: usize) -> Option<Code> {
    Some(match (isa.0, element_bytes) {
        (Tier::Avx2, 4) => avx2::code::<Avx2Words, 2>(),
        (Tier::Avx2, 8) => avx2::code::<Avx2Longs, 1>(),
        (Tier::Avx512, 4) => avx512::code::<Avx512Words, 4>(),
        (Tier::Avx512, 8) => avx512::code::<Avx512Longs, 2>(),
        _ => return None,
    })
}

/// Defines a module with the functions for one instruction set.
macro_rules! functions {
    ($module:ident, $features:literal) => {
        mod $module {
            use super::*;

            /// A full tile is `CHUNKS` live chunks.
            pub fn code<V: Vector, const CHUNKS: usize>() -> Code {
                const { assert!(CHUNKS * chunk_bytes::<V>() == 8 * size_of::<V>()) };
                Code {
                    run: run::<V, CHUNKS>,
                    functions: |operation, repeats| {
                        [function::<V, CHUNKS>, function::<V, 1>].map(|it| it(operation, repeats))
                    },
                }
            }

            fn function<V: Vector, const CHUNKS: usize>(
                operation: Operation,
                repeats: bool,
            ) -> Function {
                let function = with_operations!(choose)(operation, repeats);
                // SAFETY: it is only called as what it was.
                unsafe { transmute::<LinkFunction<V>, Function>(function) }
            }

            /// The chunks that do not fill a tile go one at a time.
            #[target_feature(enable = $features)]
            unsafe fn run<V: Vector, const CHUNKS: usize>(
                file: *mut u8,
                links: *const Encoded,
                live: ChunkSet,
            ) {
                let mut places = live.iter().map(|chunk| chunk * chunk_bytes::<V>());
                // SAFETY: no chunk lies beyond the widest register, which the caller has room for.
                unsafe {
                    let zeros = [V::repeat(0); 8];
                    for _ in 0..if CHUNKS > 1 { live.len() / CHUNKS } else { 0 } {
                        let mut tile = [0; 4];
                        tile[..CHUNKS]
                            .iter_mut()
                            .zip(&mut places)
                            .for_each(|(place, next)| *place = next);
                        go_to::<V, CHUNKS>(links, file, tile, zeros);
                    }
                    for place in places {
                        go_to::<V, 1>(links, file, [place, 0, 0, 0], zeros);
                    }
                }
            }

            /// # Safety
            /// At each offset in this link and the later ones, the file must have a chunk at each of the
            /// first `CHUNKS` places. The last link must be the end.
            #[target_feature(enable = $features)]
            #[allow(improper_ctypes_definitions, clippy::too_many_arguments)]
            unsafe extern "sysv64" fn link<
                V: Vector,
                const CHUNKS: usize,
                const OPERATION: u8,
                const REPEATS: bool,
            >(
                link: *const Encoded,
                file: *mut u8,
                p0: usize,
                p1: usize,
                p2: usize,
                p3: usize,
                r0: V,
                r1: V,
                r2: V,
                r3: V,
                r4: V,
                r5: V,
                r6: V,
                r7: V,
            ) {
                let (places, mut tile) = ([p0, p1, p2, p3], [r0, r1, r2, r3, r4, r5, r6, r7]);
                // SAFETY: the caller's promise is passed on, and another link follows all but the end.
                unsafe {
                    change::<V, OPERATION, REPEATS>(*link, file, &places[..CHUNKS], &mut tile);
                    if const { OPERATION != Operation::StoreAndEnd as u8 } {
                        go_to::<V, CHUNKS>(link.add(1), file, places, tile);
                    }
                }
            }

            /// # Safety
            /// As for `link`.
            #[inline]
            #[target_feature(enable = $features)]
            unsafe fn go_to<V: Vector, const CHUNKS: usize>(
                link: *const Encoded,
                file: *mut u8,
                [p0, p1, p2, p3]: [usize; 4],
                [r0, r1, r2, r3, r4, r5, r6, r7]: [V; 8],
            ) {
                // SAFETY: the caller's promise is passed on, and the link was made for this kind of vector.
                unsafe {
                    let function = (*link).functions[usize::from(CHUNKS == 1)];
                    let function = transmute::<Function, LinkFunction<V>>(function);
                    function(link, file, p0, p1, p2, p3, r0, r1, r2, r3, r4, r5, r6, r7);
                }
            }
        }
    };
}

/// The function, in the module that uses this, for an operation and whether its last operand repeats.
macro_rules! choose {
    ($($_local:ident)*; $($name:ident = $_value:expr,)*) => {
        |operation: Operation, repeats: bool| -> LinkFunction<V> {
            match (operation, repeats) {
                $((Operation::$name, false) => link::<V, CHUNKS, { Operation::$name as u8 }, false>,
                (Operation::$name, true) => link::<V, CHUNKS, { Operation::$name as u8 }, true>,)*
            }
        }
    };
}

functions!(avx2, "avx2,fma,bmi1,bmi2,lzcnt,popcnt");
functions!(avx512, "avx512f,avx512bw,avx512dq,avx512vl,avx512cd,bmi1,bmi2,lzcnt,popcnt");

const fn chunk_bytes<V: Vector>() -> usize {
    CHUNK * V::BITS as usize / 8
}

/// The tile holds the vectors of one chunk after another.
///
/// # Safety
/// At each offset in the link, the file must have a chunk at each of the places. The processor must have
/// the vector's instructions.
#[inline(always)]
unsafe fn change<V: Vector, const OPERATION: u8, const REPEATS: bool>(
    link: Encoded,
    file: *mut u8,
    places: &[usize],
    tile: &mut [V; 8],
) {
    let at = |offset: u32, place| file.wrapping_add(offset as usize + place).cast::<V>();
    let per_chunk = chunk_bytes::<V>() / size_of::<V>();
    // A loop here might not be unrolled, and the tile would then be in memory.
    macro_rules! each_vector {
        ($($index:literal)*) => {$(
            if let Some(&place) = places.get($index / per_chunk) {
                let (running, vector) = (&mut tile[$index], $index % per_chunk);
                let first = at(link.first, place & link.first_mask as usize).add(vector);
                let last = if REPEATS { at(link.last, 0) } else { at(link.last, place).add(vector) };
                match const { OPERATION == Operation::Store as u8 || OPERATION == Operation::StoreAndEnd as u8 } {
                    true => last.write(*running),
                    false => *running = apply::<V, OPERATION>(*running, first.read(), last.read()),
                }
            }
        )*};
    }
    // SAFETY: the caller promises the chunks, which are aligned, and any bits are valid. Loads that
    // an operation has no use for are of such a chunk too, and are optimised away.
    unsafe {
        each_vector!(0 1 2 3 4 5 6 7);
    }
}

macro_rules! define_apply {
    ($V:ident $r:ident $a:ident $b:ident $count:ident $back:ident $sign:ident; $($name:ident = $value:expr,)*) => {
        /// # Safety
        /// The processor must have the vector's instructions.
        #[inline(always)]
        pub(super) unsafe fn apply<$V: Vector, const OPERATION: u8>($r: $V, $a: $V, $b: $V) -> $V {
            // SAFETY: as the caller promises.
            unsafe {
                let counts = $V::repeat($V::BITS - 1);
                let ($count, $back) = ($b.and(counts), $V::repeat(0).sub($b).and(counts));
                let $sign = $V::repeat(1 << ($V::BITS - 1));
                $(if const { OPERATION == Operation::$name as u8 } { return $value; })*
            }
            unreachable!("every operation has its line")
        }
    };
}
with_operations!(define_apply);
