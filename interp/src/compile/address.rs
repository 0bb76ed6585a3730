//! Keeps a pointer as an allocation and a sum of terms, and at an access sorts the terms into a
//! uniform base and one index for the lanes.
//!
//! Pointer arithmetic wraps, so its terms may be added in any order. What is uniform is then summed once
//! for the batch, and often outside the loop, and lanes are left with one 32-bit index to check and scale.

use cranelift_entity::EntityRef;
use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::AddressSpace;
use refcl_builtins::types::ScalarType::{I32, I64};
use refcl_builtins::types::Sign::{self, Signed};
use refcl_simd::LaneOp;
use smallvec::{SmallVec, smallvec};

use super::Stepping;
use super::algebra::SEARCH_DEPTH;
use super::bounds::Bounds;
use super::graph::{Graph, Pure, Reg, Regs};
use crate::AllocationId;
use crate::bytecode::{IndexCacheForm, Lookup};

const MOST_TERMS: usize = 8;
/// The engine multiplies a 32-bit index by the scale in 64 bits.
const LARGEST_SCALE: u64 = 1 << 30;

/// An `I64` register and its coefficient.
type Term = (Reg, u64);

#[derive(Clone, Debug)]
pub struct Pointer {
    pub allocation: Reg,
    terms: SmallVec<[Term; 2]>,
    constant: u64,
}

/// How an address is made from its registers.
pub struct SplitAddress {
    pub regs: Regs,
    pub sign: Sign,
    pub scale: u64,
    pub displacement: u64,
}

impl Graph<'_> {
    pub fn pointer(&self, allocation: Reg, offset: Reg) -> Pointer {
        let mut pointer = Pointer { allocation, terms: SmallVec::new(), constant: 0 };
        self.add_term(&mut pointer, (offset, 1), 0);
        pointer
    }

    pub fn pointer_here(&mut self, mut pointer: Pointer) -> Pointer {
        pointer.allocation = self.here(pointer.allocation);
        pointer.terms.iter_mut().for_each(|(reg, _)| *reg = self.here(*reg));
        pointer
    }

    pub fn pointer_add(&mut self, mut pointer: Pointer, index: Reg, scale: u64) -> Pointer {
        self.add_term(&mut pointer, (index, scale), SEARCH_DEPTH / 2);
        if pointer.terms.len() > MOST_TERMS {
            pointer.terms = smallvec![(self.sum(&pointer.terms), 1)];
        }
        pointer
    }

    fn add_term(&self, pointer: &mut Pointer, (reg, factor): Term, depth: u32) {
        if let Some(bits) = self.constant_bits(reg) {
            pointer.constant = pointer.constant.wrapping_add(bits.wrapping_mul(factor));
            return;
        }
        let parts: SmallVec<[Term; 2]> = match self.operation(reg).filter(|_| depth > 0) {
            Some((ScalarOp::Int(op, _), args)) if args.len() == 2 => {
                match (op, self.constant_bits(args[1])) {
                    (IntOp::Add, _) => smallvec![(args[0], 1), (args[1], 1)],
                    (IntOp::Sub, _) if !self.varies(args[1]) => {
                        smallvec![(args[0], 1), (args[1], u64::MAX)]
                    }
                    (IntOp::Mul, Some(by)) => smallvec![(args[0], by)],
                    (IntOp::Shl, Some(count)) => smallvec![(args[0], 1 << (count % 64))],
                    _ => SmallVec::new(),
                }
            }
            _ => SmallVec::new(),
        };
        if parts.is_empty() && factor != 0 {
            pointer.terms.push((reg, factor));
        }
        for (part, by) in parts {
            self.add_term(pointer, (part, factor.wrapping_mul(by)), depth - 1);
        }
    }

    /// Adds the terms that change least often first, so that their sum is hoisted.
    fn sum(&mut self, terms: &[Term]) -> Reg {
        let mut terms: SmallVec<[Term; 4]> = terms.into();
        terms.sort_by_key(|&(reg, _)| (self.varies(reg), self.level(reg)));
        terms.into_iter().fold(self.constant(I64, 0), |sum, (reg, factor)| {
            let product = self.int_by(IntOp::Mul, reg, factor);
            self.int(IntOp::Add, product, sum)
        })
    }

    pub fn offset(&mut self, pointer: &Pointer) -> Reg {
        let mut terms = pointer.terms.clone();
        terms.push((self.constant(I64, pointer.constant), 1));
        self.sum(&terms)
    }

    pub fn pointer_to_int(&mut self, pointer: &Pointer) -> Reg {
        let (start, offset) =
            (self.look_up(Lookup::Address, pointer.allocation), self.offset(pointer));
        self.int(IntOp::Add, offset, start)
    }

    pub fn int_to_pointer(&mut self, address: Reg) -> Pointer {
        let allocation = self.look_up(Lookup::Owner, address);
        let start = self.look_up(Lookup::Address, allocation);
        let offset = self.int(IntOp::Sub, address, start);
        self.pointer(allocation, offset)
    }

    pub fn is_uniform_pointer(&self, pointer: &Pointer) -> bool {
        !self.varies(pointer.allocation) && pointer.terms.iter().all(|&(reg, _)| !self.varies(reg))
    }

    /// `in_lanes` asks for what a loop over lanes needs to move `bytes` for each, even if the
    /// address is uniform.
    pub fn split_address(
        &mut self,
        pointer: &Pointer,
        bytes: usize,
        in_lanes: bool,
    ) -> SplitAddress {
        let (mut indexing, mut rest): (Vec<Term>, Vec<Term>) =
            pointer.terms.iter().partition(|&&(reg, _)| self.varies(reg));
        if indexing.is_empty() {
            rest.sort_by_key(|&(reg, _)| self.level(reg));
            indexing.extend(rest.pop());
        }
        let base = self.sum(&rest);

        let common = indexing.iter().fold(0, |all, &(_, by)| gcd(all, (by as i64).unsigned_abs()));
        let scale = if (1..=LARGEST_SCALE).contains(&common) { common } else { 1 };
        indexing.iter_mut().for_each(|(_, by)| *by = (*by as i64 / scale as i64) as u64);
        let wide = self.sum(&indexing);
        let (index, sign) = match self.extended(wide) {
            Some((narrow, sign)) => (self.resize(narrow, sign, I32), sign),
            None => (wide, Signed),
        };

        let zero = self.constant(I32, 0);
        let (index, bias) = match self.ty(index) {
            I32 if self.varies(index) => self.split_index(index, SEARCH_DEPTH),
            _ => (index, zero),
        };
        let any = Bounds::of_type(I32);
        let narrow = match (self.varies(index), self.ty(index)) {
            (true, I32) => index,
            (true, _) => self.pure(Pure::Lane(LaneOp::NarrowIndex), &[index], I32, any),
            (false, _) if in_lanes => self.pure(Pure::Lane(LaneOp::Copy(I32)), &[zero], I32, any),
            (false, _) => zero,
        };
        let index_cache =
            in_lanes.then(|| self.cache_index(pointer.allocation, narrow, scale, bytes)).flatten();
        let regs =
            smallvec![pointer.allocation, base, index, bias, narrow, index_cache.unwrap_or(zero)];
        SplitAddress { regs, sign, scale, displacement: pointer.constant }
    }

    /// Caches the offsets of an index that is computed less often than it is used.
    fn cache_index(
        &mut self,
        allocation: Reg,
        index: Reg,
        scale: u64,
        bytes: usize,
    ) -> Option<Reg> {
        let allocation = AllocationId::new(self.constant_bits(allocation)? as usize);
        let space = self.kernel.analysis().layout.space(allocation);
        let highest_level = match self.stepping {
            Stepping::LockStep => self.control.loops_around(self.current).count(),
            Stepping::Independent => 0,
        };
        let is_local = space == AddressSpace::Local;
        let index_cache =
            Pure::CacheIndex(IndexCacheForm { scale: scale as u32, bytes: bytes as u32, is_local });
        (space != AddressSpace::Private && self.level(index) <= highest_level)
            .then(|| self.pure(index_cache, &[index], I32, Bounds::of_type(I32)))
    }

    /// Splits a varying `I32` into a varying and a uniform part whose wrapping sum it is. New
    /// work in lanes is only accepted if it runs less often than the work that it replaces.
    fn split_index(&mut self, reg: Reg, depth: u32) -> (Reg, Reg) {
        let zero = self.constant(I32, 0);
        if !self.varies(reg) {
            return (zero, reg);
        }
        let whole = (reg, zero);
        let Some((ScalarOp::Int(op, I32), args)) = self.operation(reg).filter(|_| depth > 0) else {
            return whole;
        };
        let (op, a, b) = match (op, &args[..]) {
            (IntOp::Mul, &[a, b]) if !self.varies(a) => (op, b, a),
            (IntOp::Mul | IntOp::Shl, &[a, b]) if !self.varies(b) => (op, a, b),
            (IntOp::Add | IntOp::Sub, &[a, b]) => (op, a, b),
            _ => return whole,
        };
        let (a_varying, a_uniform) = self.split_index(a, depth - 1);
        let (b_varying, b_uniform) = match op {
            IntOp::Add | IntOp::Sub => self.split_index(b, depth - 1),
            _ => (b, b),
        };
        let varying = self.int(op, a_varying, b_varying);
        let is_free = varying == a_varying || varying == b_varying;
        if self.varies(varying) && (is_free || self.level(varying) < self.level(reg)) {
            (varying, self.int(op, a_uniform, b_uniform))
        } else {
            whole
        }
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
