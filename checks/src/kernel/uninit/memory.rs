//! Which bits of a batch's private or local variable are undefined.
//!
//! Most variables are soon wholly defined, and a count of the undefined bytes then makes every
//! access free. Private bytes are laid out lane beside lane, since lanes tend to use the same index.
//!
//! Once memory has run short, every variable counts as defined, which can invent no fault.

use std::ops::Range;

use refcl_builtins::types::AddressSpace;
use refcl_interp::{Allocation, BatchShape, Direction, Mask, MemoryAccess, Offsets};
use rustc_hash::FxHashSet;

use super::Cause;
use crate::headroom::Headroom;
use crate::lanes::for_each_run;
use crate::layout::{Coverage, Layout};

const MAX_DEFINED_PATTERNS: usize = 1024;

/// One undefined byte of an access.
#[derive(Clone, Copy, Debug)]
pub struct Taint {
    pub lane: usize,
    /// Counted from the start of the lane's access.
    pub byte: usize,
    pub bits: u8,
    pub cause: Cause,
    /// False if it was copied from where a union may have nothing.
    pub is_data: bool,
}

/// The state in which a variable starts.
#[derive(Clone)]
pub struct Start {
    /// The undefined bits of each byte. Padding counts as defined, so copying it is never a fault.
    bits: Vec<u8>,
    undefined_bytes: usize,
    cause: Cause,
    is_local: bool,
}

impl Start {
    /// A temporary has no layout, and starts defined: the compiler fills it before any use.
    pub fn new(allocation: &Allocation, layout: Option<Layout>, headroom: &Headroom) -> Self {
        let mut bits = headroom.filled(0, allocation.size as usize);
        if let Some(layout) = layout {
            let mut done = (layout.period().max(1) as usize).min(bits.len());
            for (offset, bits) in (0..).zip(&mut bits[..done]) {
                *bits = if layout.coverage(offset) == Coverage::Padding { 0 } else { u8::MAX };
            }
            while done < bits.len() {
                let count = done.min(bits.len() - done);
                bits.copy_within(..count, done);
                done += count;
            }
        }
        let (cause, is_local) =
            (Cause::of_variable(Some(allocation.origin)), allocation.space == AddressSpace::Local);
        Self { undefined_bytes: count_undefined(&bits), bits, cause, is_local }
    }
}

fn count_undefined(bits: &[u8]) -> usize {
    // Narrow sums let the compiler count a whole vector at once.
    let count = |chunk: &[u8]| chunk.iter().map(|&bits| u8::from(bits != 0)).sum::<u8>();
    bits.chunks(128).map(|chunk| usize::from(count(chunk))).sum()
}

/// Neighbouring bytes of the shadow that an access touches.
struct Span {
    indices: Range<usize>,
    first_lane: usize,
    first_byte: usize,
    bytes_per_lane: usize,
}

#[derive(Clone)]
pub struct MemoryShadow<'a> {
    start: &'a Start,
    headroom: &'a Headroom,
    shape: BatchShape,
    bits: Vec<u8>,
    undefined_bytes: usize,
    /// Empty until an undefined value is written here.
    causes: Vec<Cause>,
    /// The name, start and size of accesses to a local array, by all lanes, that met only defined bytes. They stay so
    /// until an undefined value is written.
    defined_patterns: FxHashSet<[u64; 3]>,
}

impl<'a> MemoryShadow<'a> {
    pub fn new(start: &'a Start, shape: BatchShape, headroom: &'a Headroom) -> Self {
        let copies = if start.is_local { shape.groups } else { shape.lanes() };
        let mut bits = headroom.filled(0, start.bits.len().saturating_mul(copies));
        if start.is_local {
            let groups = bits.chunks_mut(start.bits.len().max(1));
            groups.for_each(|group| group.copy_from_slice(&start.bits));
        } else {
            bits.chunks_mut(copies).zip(&start.bits).for_each(|(lanes, &bits)| lanes.fill(bits));
        }
        Self {
            start,
            headroom,
            shape,
            bits,
            undefined_bytes: start.undefined_bytes * copies,
            causes: Vec::new(),
            defined_patterns: FxHashSet::default(),
        }
    }

    pub fn is_defined(&self) -> bool {
        self.undefined_bytes == 0 || self.headroom.ran_out()
    }

    pub fn read(&mut self, access: &MemoryAccess) -> Vec<Taint> {
        let mut taints = Vec::new();
        if self.is_defined_as_before(access) {
            return taints;
        }
        for_each_span(self.start, self.shape, access, |span| {
            let bits = &self.bits[span.indices.clone()];
            if bits.iter().fold(0, |any, bits| any | bits) == 0 {
                return;
            }
            // The list doubles as it grows, and a copy passes it through two more.
            let needed = taints.len() + bits.len();
            if needed > taints.capacity() && !self.headroom.take(6 * needed * size_of::<Taint>()) {
                return;
            }
            taints.extend(bits.iter().enumerate().filter(|(_, bits)| **bits != 0).map(
                |(at, &bits)| {
                    Taint {
                        lane: span.first_lane + at / span.bytes_per_lane,
                        byte: span.first_byte + at % span.bytes_per_lane,
                        bits,
                        cause: self
                            .causes
                            .get(span.indices.start + at)
                            .copied()
                            .unwrap_or(self.start.cause),
                        is_data: true,
                    }
                },
            ));
        });
        taints
    }

    pub fn define(&mut self, access: &MemoryAccess) {
        if self.is_defined_as_before(access) {
            return;
        }
        match access.offsets {
            Offsets::Same(offset) if self.start.is_local => {
                for_each_run(access.mask, self.shape, |group, _| {
                    let first = group * self.start.bits.len() + offset as usize;
                    self.fill(first..first + access.bytes as usize, 0);
                });
            }
            _ => for_each_span(self.start, self.shape, access, |span| self.fill(span.indices, 0)),
        }
    }

    /// As [`Self::is_defined_at`], but a loop's next trip need not look again.
    fn is_defined_as_before(&mut self, access: &MemoryAccess) -> bool {
        let pattern = match access.offsets {
            Offsets::Shaped { start, name, .. } if self.start.is_local => {
                [name, start, access.bytes]
            }
            _ => {
                return self.is_defined()
                    || access.direction == Direction::Read && self.is_defined_at(access);
            }
        };
        if self.defined_patterns.contains(&pattern) {
            return true;
        }
        let is_defined = self.is_defined_at(access);
        if is_defined
            && access.mask.count() == self.shape.lanes()
            && self.defined_patterns.len() < MAX_DEFINED_PATTERNS
        {
            self.defined_patterns.insert(pattern);
        }
        is_defined
    }

    /// A quick look at the elements that are read from a local array that is never wholly defined,
    /// such as a tile with padding. False says nothing.
    fn is_defined_at(&self, access: &MemoryAccess) -> bool {
        match (access.offsets, access.bytes) {
            _ if self.is_defined() => true,
            _ if !self.start.is_local => false,
            (Offsets::Same(offset), bytes) => self.bits.chunks(self.start.bits.len()).all(|bits| {
                count_undefined(&bits[offset as usize..(offset + bytes) as usize]) == 0
            }),
            (Offsets::PerLane(offsets), 4) => self.are_defined::<4>(access.mask, 0, offsets),
            (Offsets::PerLane(offsets), 8) => self.are_defined::<8>(access.mask, 0, offsets),
            (Offsets::Shaped { start, distances, .. }, 4) => {
                self.are_defined::<4>(access.mask, start, distances)
            }
            (Offsets::Shaped { start, distances, .. }, 8) => {
                self.are_defined::<8>(access.mask, start, distances)
            }
            _ => false,
        }
    }

    fn are_defined<const BYTES: usize>(
        &self,
        mask: &Mask,
        start: u64,
        offsets: &[impl Copy + Into<u64>],
    ) -> bool {
        let mut undefined = 0;
        for_each_run(mask, self.shape, |group, run| {
            let bits = &self.bits[group * self.start.bits.len() + start as usize..];
            undefined |= offsets[run].iter().fold(0, |any, &offset| {
                let mut word = [0; size_of::<u64>()];
                word[..BYTES].copy_from_slice(&bits[offset.into() as usize..][..BYTES]);
                any | u64::from_ne_bytes(word)
            });
        });
        undefined == 0
    }

    /// Makes one byte undefined, of an access that starts at `offset`.
    pub fn taint(&mut self, offset: u64, taint: &Taint) {
        if self.causes.is_empty() {
            self.causes = self.headroom.filled(self.start.cause, self.bits.len());
        }
        if self.headroom.ran_out() {
            return;
        }
        self.defined_patterns.clear();
        let offset = offset as usize + taint.byte;
        let index = match self.start.is_local {
            true => taint.lane / self.shape.group_size * self.start.bits.len() + offset,
            false => offset * self.shape.lanes() + taint.lane,
        };
        self.fill(index..index + 1, taint.bits);
        self.causes[index] = taint.cause;
    }

    /// Puts some lanes' copies of a private variable back as they started.
    pub fn declare(&mut self, mask: &Mask) {
        let lanes = self.shape.lanes();
        for run in mask.runs().filter(|_| !self.headroom.ran_out()) {
            for (offset, &bits) in self.start.bits.iter().enumerate() {
                let indices = offset * lanes + run.start..offset * lanes + run.end;
                self.fill(indices.clone(), bits);
                self.causes.get_mut(indices).unwrap_or_default().fill(self.start.cause);
            }
        }
    }

    fn fill(&mut self, indices: Range<usize>, bits: u8) {
        let bytes = &mut self.bits[indices];
        let undefined_before = count_undefined(bytes);
        if bits != 0 || undefined_before > 0 {
            self.undefined_bytes += if bits == 0 { 0 } else { bytes.len() };
            self.undefined_bytes -= undefined_before;
            bytes.fill(bits);
        }
    }
}

fn for_each_span(
    start: &Start,
    shape: BatchShape,
    access: &MemoryAccess,
    mut visit: impl FnMut(Span),
) {
    let bytes = access.bytes as usize;
    if start.is_local {
        return for_each_run(access.mask, shape, |group, run| {
            access.offsets.for_each_span(access.bytes, run, |lanes, offset| {
                let first = group * start.bits.len() + offset as usize;
                let (indices, first_lane) = (first..first + lanes.len() * bytes, lanes.start);
                visit(Span { indices, first_lane, first_byte: 0, bytes_per_lane: bytes });
            });
        });
    }
    let is_same = matches!(access.offsets, Offsets::Same(_));
    for run in access.mask.runs() {
        let together = if is_same { run.len() } else { 1 };
        for first_lane in run.step_by(together) {
            for first_byte in 0..bytes {
                let first =
                    (access.offset(first_lane) as usize + first_byte) * shape.lanes() + first_lane;
                visit(Span {
                    indices: first..first + together,
                    first_lane,
                    first_byte,
                    bytes_per_lane: 1,
                });
            }
        }
    }
}
