//! The local and private memory of a batch, and access to any allocation one lane at a time.
//!
//! Callers check that a range is inside its allocation.
//!
//! Each group's local memory follows the last one's. [`crate::analysis::PrivateLayout`] draws private
//! memory.

use cranelift_entity::EntityRef;
use refcl_builtins::types::ScalarType;
use refcl_simd::Region;

use crate::analysis::PrivateSlot;
use crate::memory_map::{Backing, Mapping, MemoryMap};
use crate::run::Run;
use crate::{AllocationId, BatchShape, Memory, OutOfMemory};

/// Keeps every lane's place in a batch's memory within 32 bits.
const MOST_BATCH_BYTES: usize = 1 << 31;
const CACHE_LINE: usize = 64;

/// Bytes that start at a cache line.
pub struct Aligned {
    bytes: Vec<u8>,
    start: usize,
}

impl Aligned {
    fn new(len: usize) -> Result<Self, OutOfMemory> {
        let mut bytes: Vec<u8> = Vec::new();
        if len > MOST_BATCH_BYTES || len > 0 && bytes.try_reserve_exact(len + CACHE_LINE).is_err() {
            return Err(OutOfMemory(len));
        }
        let start = if len > 0 { bytes.as_ptr().addr().wrapping_neg() % CACHE_LINE } else { 0 };
        bytes.resize(start + len, 0);
        Ok(Self { bytes, start })
    }

    #[inline(always)]
    pub fn from(&mut self, offset: usize) -> &mut [u8] {
        &mut self.bytes[self.start + offset..]
    }

    pub fn all(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    pub fn try_clone(&self) -> Result<Self, OutOfMemory> {
        let mut copy = Self::new(self.all().len())?;
        copy.from(0).copy_from_slice(self.all());
        Ok(copy)
    }

    #[inline(always)]
    fn clear(&mut self) {
        if !self.bytes.is_empty() {
            self.bytes.fill(0);
        }
    }
}

pub struct BatchMemory<'a> {
    map: &'a MemoryMap<'a>,
    pub local: Aligned,
    pub private: Aligned,
    /// The lanes that private memory has room for.
    pub capacity: usize,
    group_size: usize,
    is_one_group: bool,
}

impl<'a> BatchMemory<'a> {
    pub fn new(run: &'a Run<'a>) -> Result<Self, OutOfMemory> {
        let (plan, capacity) = (&run.plan, run.plan.capacity());
        Ok(Self {
            map: &run.map,
            local: Aligned::new(run.map.local_stride.saturating_mul(plan.groups_per_batch))?,
            private: Aligned::new(
                (run.launch.kernel.private_bytes() as usize).saturating_mul(capacity),
            )?,
            capacity,
            group_size: plan.group_size(),
            is_one_group: plan.groups_per_batch == 1,
        })
    }

    /// What a kernel reads before it writes must not depend on which batch ran here last.
    pub fn reset(&mut self, shape: BatchShape) {
        self.group_size = shape.group_size;
        self.local.clear();
        self.private.clear();
    }

    #[inline(always)]
    fn local_position(&self, start: usize, lane: usize, offset: u64) -> usize {
        let group = if self.is_one_group { 0 } else { lane as u32 / self.group_size as u32 };
        group as usize * self.map.local_stride + start + offset as usize
    }

    /// Where a lane's byte lies, and how many follow it in the same cell.
    #[inline(always)]
    fn private_position(&self, slot: PrivateSlot, lane: usize, offset: u64) -> (usize, usize) {
        let cell = slot.cell_bytes as usize;
        let following =
            if self.capacity == 1 { usize::MAX } else { cell - (offset as usize & (cell - 1)) };
        (slot.position(slot.start + offset, self.capacity) + lane * cell, following)
    }

    /// From the start of an allocation, for the first group or the first lane, to the end of all their copies.
    #[inline(always)]
    pub fn region<'s>(&'s mut self, mapping: &Mapping<'s>) -> Region<'s> {
        match mapping.backing {
            Backing::Missing => Region::EMPTY,
            Backing::Shared(region) => region,
            Backing::Local { start } => self.local.from(start).into(),
            Backing::Private(slot) => self.private.from(slot.start as usize * self.capacity).into(),
        }
    }

    pub fn read_bytes(&self, mapping: &Mapping, lane: usize, mut offset: u64, mut into: &mut [u8]) {
        match mapping.backing {
            Backing::Missing => {}
            Backing::Shared(region) => region.read(offset as usize, into),
            Backing::Local { start } => {
                let position = self.local_position(start, lane, offset);
                into.copy_from_slice(&self.local.all()[position..][..into.len()]);
            }
            Backing::Private(slot) => {
                while !into.is_empty() {
                    let (position, following) = self.private_position(slot, lane, offset);
                    let piece;
                    (piece, into) = into.split_at_mut(following.min(into.len()));
                    piece.copy_from_slice(&self.private.all()[position..][..piece.len()]);
                    offset += piece.len() as u64;
                }
            }
        }
    }

    pub fn write_bytes(
        &mut self,
        mapping: &Mapping,
        lane: usize,
        mut offset: u64,
        mut bytes: &[u8],
    ) {
        while !bytes.is_empty() {
            let region = self.run_at(mapping, lane, offset);
            let piece;
            (piece, bytes) = bytes.split_at(region.len().min(bytes.len()));
            assert!(!piece.is_empty(), "a write outside its allocation");
            region.write(0, piece);
            offset += piece.len() as u64;
        }
    }

    /// The lane's bytes from `offset` on, as far as they lie side by side.
    #[inline(always)]
    pub fn run_at<'s>(&'s mut self, mapping: &Mapping<'s>, lane: usize, offset: u64) -> Region<'s> {
        match mapping.backing {
            Backing::Missing => Region::EMPTY,
            Backing::Shared(region) => region.after(offset as usize),
            Backing::Local { start } => {
                self.local.from(self.local_position(start, lane, offset)).into()
            }
            Backing::Private(slot) => {
                let (position, following) = self.private_position(slot, lane, offset);
                let rest = Region::from(self.private.from(position));
                rest.part(0, following.min(rest.len()))
            }
        }
    }

    #[inline(always)]
    pub fn load(&mut self, mapping: &Mapping, lane: usize, offset: u64, ty: ScalarType) -> u64 {
        let region = self.run_at(mapping, lane, offset);
        if region.len() >= ty.bytes() {
            return region.load(0, ty.bytes());
        }
        let mut bytes = [0; 8];
        self.read_bytes(mapping, lane, offset, &mut bytes[..ty.bytes()]);
        u64::from_le_bytes(bytes)
    }

    #[inline(always)]
    pub fn store(
        &mut self,
        mapping: &Mapping,
        lane: usize,
        offset: u64,
        ty: ScalarType,
        bits: u64,
    ) {
        let region = self.run_at(mapping, lane, offset);
        if region.len() >= ty.bytes() {
            region.store(0, ty.bytes(), bits);
        } else {
            self.write_bytes(mapping, lane, offset, &bits.to_le_bytes()[..ty.bytes()]);
        }
    }

    /// The bytes before the next NUL, if there is one in the allocation.
    pub fn read_string(&self, lane: usize, address: u64) -> Option<Vec<u8>> {
        let (allocation, start) = self.locate(address);
        let mut text = Vec::new();
        loop {
            let mut byte = [0];
            self.read(allocation, lane, start.wrapping_add(text.len() as u64), &mut byte)
                .then_some(())?;
            match byte {
                [0] => return Some(text),
                [byte] => text.push(byte),
            }
        }
    }
}

impl Memory for BatchMemory<'_> {
    fn read(&self, allocation: AllocationId, lane: usize, offset: u64, into: &mut [u8]) -> bool {
        let mapping = self.map.at(allocation.index() as u64);
        let is_inside = mapping.holds(offset, into.len() as u64);
        if is_inside {
            self.read_bytes(mapping, lane, offset, into);
        }
        is_inside
    }

    fn locate(&self, address: u64) -> (AllocationId, u64) {
        let mapping = self.map.nearest(address);
        (mapping.id, address.wrapping_sub(mapping.address))
    }
}
