//! Adds up products whose factors are read where they lie in memory, as in a matrix product or a filter.
//!
//! A load on its own copies every lane to the register file, which costs more than the arithmetic. But if
//! the lanes lie in [`Pieces`] as wide as a machine vector, each vector of a factor is one load or one
//! broadcast, from an offset that the index cache has. A register is read in the same way, with offsets
//! from a fixed table. The sums stay in machine registers for all the terms, and each rounds as usual.

use std::marker::PhantomData;

use refcl_builtins::op::{FloatOp, ScalarOp};
use smallvec::SmallVec;

use super::operations::Operation;
use crate::{CHUNK, Isa, LaneOp, MAX_LANES, Mask, Register, Registers, Trip};

/// One of the two numbers in a product.
#[derive(Clone, Copy, Debug)]
pub enum Factor {
    Register(Register),
    /// This many bytes after the first of a *family*: loads whose addresses differ only by constants, and which
    /// are checked as one.
    Load {
        family: usize,
        distance: u32,
    },
}

/// Where the lanes of a family's first factor are: each at `start` plus its offset.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused))]
pub(super) struct Family {
    pub start: *const u8,
    pub offsets: *const u32,
    /// Whether the lanes of a machine vector follow each other. If not, they are all at one place.
    pub is_run: bool,
}

/// A family and a distance. The registers with lanes are the first family, and those that repeat the second.
pub(super) type Member = (u32, u32);
const FAMILIES_OF_REGISTERS: usize = 2;

/// Takes the families, the terms, the value to start from, where the result goes, and a bit for each chunk.
pub(super) type Sum = unsafe fn(*const Family, &[[Member; 2]], Member, *mut u8, u64);

/// For one instruction set, size of value and operation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sums {
    /// For pieces of at least `wide_lanes` lanes.
    pub wide: Sum,
    pub wide_lanes: u8,
    /// For pieces of any size.
    pub narrow: Sum,
}

/// The offsets of a register's lanes, for elements of 4 and of 8 bytes, and for a register that repeats.
static OFFSETS: [[u32; MAX_LANES / 2]; 3] = {
    let (mut offsets, mut lane) = ([[0; _]; _], 0);
    while lane < MAX_LANES / 2 {
        (offsets[0][lane], offsets[1][lane]) = (4 * lane as u32, 8 * lane as u32);
        lane += 1;
    }
    offsets
};

#[derive(Clone, Debug)]
pub struct Products {
    sums: Sums,
    element_bytes: usize,
    terms: Box<[[Member; 2]]>,
    /// For each family of loads, the bytes from its first element to the end of its last.
    reaches: Box<[usize]>,
    start: Member,
    result: Register,
    highest_register: u32,
}

impl Products {
    /// Whether `op` takes two factors and a sum to a new sum, and can be a term.
    pub fn takes(isa: Isa, op: LaneOp) -> bool {
        sums(isa, op).is_some()
    }

    /// NaNs in the result are canonical.
    pub fn new(
        isa: Isa,
        op: LaneOp,
        terms: &[[Factor; 2]],
        [start, result]: [Register; 2],
    ) -> Option<Self> {
        let (sums, element_bytes) = sums(isa, op)?;
        let (mut reaches, mut highest_register) = (Vec::new(), result.offset);
        let mut member = |factor| match factor {
            Factor::Register(register) => {
                highest_register = highest_register.max(register.offset);
                (u32::from(register.repeats()), register.offset)
            }
            Factor::Load { family, distance } => {
                reaches.resize(reaches.len().max(family + 1), 0);
                reaches[family] = usize::max(reaches[family], distance as usize + element_bytes);
                ((FAMILIES_OF_REGISTERS + family) as u32, distance)
            }
        };
        let terms = terms.iter().map(|term| term.map(&mut member)).collect();
        let start = member(Factor::Register(start));
        Some(Self {
            sums,
            element_bytes,
            terms,
            reaches: reaches.into(),
            start,
            result,
            highest_register,
        })
    }

    pub fn term_count(&self) -> usize {
        self.terms.len()
    }

    /// None for a mask that is too wide.
    #[inline(always)]
    pub fn begin<'a>(&'a self, registers: &'a mut Registers, mask: &'a Mask) -> Option<Terms<'a>> {
        let (file, mut families) = (registers.base(self.highest_register), SmallVec::new());
        for (table, is_run) in [(self.element_bytes / 8, true), (2, false)] {
            families.push(Family { start: file, offsets: OFFSETS[table].as_ptr(), is_run });
        }
        let terms = Terms {
            products: self,
            file,
            mask,
            families,
            narrowest: CHUNK as u8,
            borrows: PhantomData,
        };
        (!mask.has_upper_chunks()).then_some(terms)
    }
}

#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn sums(isa: Isa, op: LaneOp) -> Option<(Sums, usize)> {
    let (operation, ty) = match op {
        LaneOp::Fused { inner, outer, swapped } => {
            (Operation::accumulating(inner, outer, swapped)?, outer.result_type())
        }
        LaneOp::Scalar(ScalarOp::Float(FloatOp::Fma, ty)) => (Operation::FmaAsTerm, ty),
        _ => return None,
    };
    #[cfg(target_arch = "x86_64")]
    return Some((super::sums::code(isa, ty.bytes(), operation)?, ty.bytes()));
    #[cfg(not(target_arch = "x86_64"))]
    None
}

/// A sum whose families are being found. Nothing changes until it is finished.
pub struct Terms<'a> {
    products: &'a Products,
    file: *mut u8,
    mask: &'a Mask,
    families: SmallVec<[Family; 6]>,
    /// The lanes in the smallest piece of any family.
    narrowest: u8,
    borrows: PhantomData<(&'a mut Registers, Trip<'a, 'a>)>,
}

impl<'a> Terms<'a> {
    /// Takes the first load of the next family. Says no, unless all its lanes are in bounds and lie in pieces.
    #[inline(always)]
    pub fn add_family(&mut self, trip: Trip<'a, '_>) -> bool {
        let reach = self.products.reaches[self.families.len() - FAMILIES_OF_REGISTERS];
        let found = trip.in_pieces(self.mask, self.products.element_bytes, reach);
        let Some((memory, pieces, offsets)) = found else { return false };
        self.narrowest = self.narrowest.min(pieces.lanes);
        let (start, offsets) = (memory.as_ptr().cast_const(), offsets.as_ptr());
        self.families.push(Family { start, offsets, is_run: pieces.are_runs });
        true
    }

    /// Computes every lane of the chunks that are live, active or not.
    #[inline(always)]
    pub fn finish(&self) {
        let Products { sums, ref terms, ref reaches, start, result, .. } = *self.products;
        assert_eq!(
            self.families.len(),
            FAMILIES_OF_REGISTERS + reaches.len(),
            "a family is missing"
        );
        let sum = if self.narrowest >= sums.wide_lanes { sums.wide } else { sums.narrow };
        let (result, live) =
            (self.file.wrapping_add(result.offset as usize), self.mask.live_chunks());
        // SAFETY: every family has offsets for the live chunks, which are all in the lower half. With any
        // member's distance they lead to pieces as wide as the vectors, in the file or in memory that is still
        // borrowed. Code is only chosen for an instruction set that the processor has.
        unsafe { sum(self.families.as_ptr(), terms, start, result, live.half(false)) }
    }
}
