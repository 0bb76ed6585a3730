//! Atomic operations. Lanes go one after another, and every order is sequentially consistent.
//!
//! Lanes take their turns in ascending order, so results are repeatable. Lanes that share a word pass its
//! value along in a register, and memory sees one update for them all. A batch that has a buffer to
//! itself, by holding its lock, needs no atomic instruction of the processor at all.

use std::ops::BitOr;

use bytemuck::Pod;
use parking_lot::RwLock;
use refcl_builtins::atomic::AtomicOp;
use refcl_builtins::types::ScalarType;
use refcl_builtins::types::Sign::{Signed, Unsigned};
use refcl_simd::{CHUNK, Mask, Region, set_bits};

use super::admit::describe;
use super::{Machine, TurnState};
use crate::bytecode::{MemoryInstruction, Place};
use crate::memory_map::{Backing, Mapping};
use crate::{AtomicAccess, Direction};

/// What atomics work on. Floats are kept, and compared, as their bits.
trait Word: Pod + Eq + Into<u64> {
    const TYPE: ScalarType;
    fn from_bits(bits: u64) -> Self;
}

impl Word for u32 {
    const TYPE: ScalarType = ScalarType::I32;

    fn from_bits(bits: u64) -> Self {
        bits as u32
    }
}

impl Word for u64 {
    const TYPE: ScalarType = ScalarType::I64;

    fn from_bits(bits: u64) -> Self {
        bits
    }
}

/// One atomic instruction, for lanes that have been admitted.
#[derive(Clone, Copy)]
struct Job<'a> {
    instruction: &'a MemoryInstruction,
    op: AtomicOp,
    mapping: &'a Mapping<'a>,
    lanes: &'a Mask,
    /// As in [`AtomicAccess`].
    together: Option<&'a Mask>,
}

impl Machine<'_> {
    pub(super) fn atomic(
        &mut self,
        instruction: &MemoryInstruction,
        op: AtomicOp,
        mapping: &Mapping,
        lanes: &Mask,
    ) {
        let is_simple = instruction.result.is_none()
            && instruction.element_bytes == 4
            && matches!(mapping.backing, Backing::Local { .. })
            && !self.run.plan.seeded;
        let rest = match is_simple && !self.observers.watch(mapping.id, Direction::Write) {
            true => self.accumulate_locally(instruction, op, mapping, lanes),
            false => Some(*lanes),
        };
        let Some(lanes) = &rest else { return };
        self.admit_indexed(instruction, mapping, lanes, |machine, mapping, lanes, admitted| {
            if let Some(result) = instruction.result.filter(|_| admitted != lanes) {
                lanes.lanes().for_each(|lane| machine.values.set(result, lane, 0));
            }
            let job = Job { instruction, op, mapping, lanes: admitted, together: Some(admitted) };
            match machine.shuffled(admitted) {
                Some(order) => order.into_iter().enumerate().for_each(|(turn, lane)| {
                    let together = job.together.filter(|_| turn == 0);
                    machine.in_order(Job { lanes: &Mask::from_iter([lane]), together, ..job });
                }),
                None => machine.in_order(job),
            }
        });
    }

    /// Does atomics on local memory whose results nothing uses, as in a histogram, up to the first chunk that
    /// has a fault. Gives the lanes that are left, if any.
    fn accumulate_locally(
        &mut self,
        instruction: &MemoryInstruction,
        op: AtomicOp,
        mapping: &Mapping,
        lanes: &Mask,
    ) -> Option<Mask> {
        let (Backing::Local { start }, Place::Lanes(_)) =
            (mapping.backing, instruction.address.index.place)
        else {
            return Some(*lanes);
        };
        let (base, bias) = instruction.base_and_bias(&self.values.scalars);
        let Some((route, bias)) = self.routes.find(self.run, instruction, mapping, (base, bias))
        else {
            return Some(*lanes);
        };
        let (values, memory, mut changed) = (&self.values, self.memory.local.from(start), 0);
        macro_rules! combining {
            ($combine:expr) => {
                self.run.plan.isa.run(
                    #[inline(always)]
                    || {
                        for (chunk, active) in lanes.chunks() {
                            let Some((first, offsets)) =
                                route.offsets(&values.registers, bias, (chunk, active))
                            else {
                                return Some(
                                    lanes.lanes().filter(|&it| it >= chunk * CHUNK).collect(),
                                );
                            };
                            let (words, _) = memory[first..].as_chunks_mut::<4>();
                            let operands = values.chunk_of::<u32>(instruction.values[0], chunk);
                            let mut changes = 0;
                            let mut update = |lane: usize| {
                                let word = &mut words[offsets[lane] as usize / 4];
                                let old = u32::from_le_bytes(*word);
                                let new: u32 = $combine(old, operands[lane]);
                                (*word, changes) = (new.to_le_bytes(), changes | old ^ new);
                            };
                            if active == u32::MAX {
                                for lane in 0..CHUNK {
                                    update(lane);
                                }
                            } else {
                                for lane in set_bits(active) {
                                    update(lane);
                                }
                            }
                            changed |= changes;
                        }
                        None
                    },
                )
            };
        }
        let rest = match op {
            AtomicOp::Add => combining!(u32::wrapping_add),
            AtomicOp::Or => combining!(u32::bitor),
            AtomicOp::Min(Unsigned) => combining!(u32::min),
            AtomicOp::Max(Unsigned) => combining!(u32::max),
            AtomicOp::Min(Signed) => combining!(|a, b| i32::min(a as i32, b as i32) as u32),
            AtomicOp::Max(Signed) => combining!(|a, b| i32::max(a as i32, b as i32) as u32),
            _ => Some(*lanes),
        };
        self.waiting.atomics_changed_memory |= changed != 0;
        rest
    }

    fn in_order(&mut self, job: Job) {
        macro_rules! compiled_for {
            ($word:ty) => {{
                let signed = <$word>::cast_signed;
                match job.op {
                    AtomicOp::Load => self.update::<$word>(job, |old, _, _| old),
                    AtomicOp::Store | AtomicOp::Exchange => {
                        self.update::<$word>(job, |_, new, _| new)
                    }
                    AtomicOp::CompareExchange => {
                        self.update::<$word>(
                            job,
                            |old, expected, new| {
                                if old == expected { new } else { old }
                            },
                        )
                    }
                    AtomicOp::Add => self.update::<$word>(job, |old, by, _| old.wrapping_add(by)),
                    AtomicOp::Sub => self.update::<$word>(job, |old, by, _| old.wrapping_sub(by)),
                    AtomicOp::And => self.update::<$word>(job, |old, with, _| old & with),
                    AtomicOp::Or => self.update::<$word>(job, |old, with, _| old | with),
                    AtomicOp::Xor => self.update::<$word>(job, |old, with, _| old ^ with),
                    AtomicOp::Min(Unsigned) => self.update::<$word>(job, |a, b, _| a.min(b)),
                    AtomicOp::Max(Unsigned) => self.update::<$word>(job, |a, b, _| a.max(b)),
                    AtomicOp::Min(Signed) => {
                        self.update(job, |a, b, _| signed(a).min(signed(b)).cast_unsigned())
                    }
                    AtomicOp::Max(Signed) => {
                        self.update(job, |a, b, _| signed(a).max(signed(b)).cast_unsigned())
                    }
                    AtomicOp::Float(_) => {
                        let combine = job.instruction.combine.expect("it was compiled with one");
                        self.update::<$word>(job, |old, with, _| {
                            Word::from_bits(combine.call([old.into(), with.into(), 0]))
                        })
                    }
                }
            }};
        }
        let Job { instruction, op, mapping, lanes, together } = job;
        let wrote =
            if instruction.element_bytes == 4 { compiled_for!(u32) } else { compiled_for!(u64) };
        if let ([.., order, scope], false) =
            (&instruction.values[..], self.observers.is_empty() || lanes.is_empty())
        {
            let access = describe(instruction.request, mapping, lanes, &self.offsets, &[]);
            let (order, scope) = (self.values.column(*order), self.values.column(*scope));
            let found = instruction.result.map(|result| self.values.column(result));
            let atomic = AtomicAccess { access, op, wrote: &wrote, found, order, scope, together };
            self.observers.tell(|observer| observer.atomic(&atomic));
        }
    }

    /// `change` takes the old value and the operands. Gives the lanes that count as having written.
    fn update<T: Word>(&mut self, job: Job, change: impl Fn(T, T, T) -> T) -> Mask {
        self.run.plan.isa.run(
            #[inline(always)]
            || {
                let Job { instruction, op, mapping, lanes, .. } = job;
                // The other batches are waiting anyway while this one holds the turn.
                let sole = mapping
                    .atomic_lock
                    .filter(|_| self.turn_state == TurnState::Held)
                    .and_then(RwLock::try_write);
                let _shared = mapping.atomic_lock.filter(|_| sole.is_none()).map(RwLock::read);
                let operands = &instruction.values[..op.value_operands()];
                let mut wrote = if op == AtomicOp::Load { Mask::EMPTY } else { *lanes };
                for (chunk, active) in lanes.chunks() {
                    let [first, second] = self.values.chunks_of(operands, chunk);
                    let change = |lane: usize, old| change(old, first[lane], second[lane]);
                    let olds = self.update_chunk(job, chunk, active, sole.is_some(), change);
                    if op == AtomicOp::CompareExchange && !self.observers.is_empty() {
                        let failed = set_bits(active).filter(|&lane| olds[lane] != first[lane]);
                        failed.for_each(|lane| wrote.remove_lane(chunk * CHUNK + lane));
                    }
                    if let Some(result) = instruction.result {
                        self.values.set_chunk_of(result, chunk, active, &olds);
                    }
                }
                wrote
            },
        )
    }

    /// `change` takes a lane of the chunk and the old value. Gives the old values.
    #[inline(always)]
    fn update_chunk<T: Word>(
        &mut self,
        Job { instruction, mapping, .. }: Job,
        chunk: usize,
        active: u32,
        is_alone: bool,
        change: impl Fn(usize, T) -> T,
    ) -> [T; CHUNK] {
        let offsets = &self.offsets.as_chunks::<CHUNK>().0[chunk];
        let has_one_offset = matches!(instruction.address.index.place, Place::Scalar(_))
            || offsets[0] == offsets[CHUNK - 1]
                && offsets.iter().fold(0, |any, offset| any | offset ^ offsets[0]) == 0;
        let (size, mut chain) =
            (size_of::<T>(), Chain { change, olds: [T::zeroed(); CHUNK], changed: 0 });
        match mapping.backing {
            Backing::Shared(region) if is_alone => {
                chain.through_unshared(
                    active,
                    has_one_offset,
                    #[inline(always)]
                    |lane| region.part(offsets[lane] as usize, size),
                );
            }
            // One exchange with the other cores does for the whole chunk.
            Backing::Shared(region) if has_one_offset => {
                update_shared(
                    region,
                    offsets[0],
                    #[inline(always)]
                    |old| chain.through_all(active, old),
                );
            }
            Backing::Shared(region) => {
                for lane in set_bits(active) {
                    update_shared(
                        region,
                        offsets[lane],
                        #[inline(always)]
                        |old| chain.through(lane, old),
                    );
                }
            }
            Backing::Local { start } => {
                let bases = self.run.map.local_bases(&self.run.plan).of_chunk(chunk);
                let region = Region::from(self.memory.local.from(start));
                let word =
                    |lane: usize| region.part(offsets[lane] as usize + bases[lane] as usize, size);
                let has_one_word = has_one_offset && bases[0] == bases[active.ilog2() as usize];
                chain.through_unshared(active, has_one_word, word);
            }
            _ => {
                for index in set_bits(active) {
                    let (lane, offset) = (chunk * CHUNK + index, offsets[index]);
                    let old = T::from_bits(self.memory.load(mapping, lane, offset, T::TYPE));
                    self.memory.store(
                        mapping,
                        lane,
                        offset,
                        T::TYPE,
                        chain.through(index, old).into(),
                    );
                }
            }
        }
        self.changes += u64::from(chain.changed != 0 && mapping.is_shared());
        self.waiting.atomics_changed_memory |= chain.changed != 0;
        chain.olds
    }
}

/// Passes values through the lanes of a chunk, and notes what each lane found.
struct Chain<T, Change> {
    change: Change,
    olds: [T; CHUNK],
    /// The bits that some lane has changed.
    changed: u64,
}

impl<T: Word, Change: Fn(usize, T) -> T> Chain<T, Change> {
    #[inline(always)]
    fn through(&mut self, lane: usize, old: T) -> T {
        let new = (self.change)(lane, old);
        self.olds[lane] = old;
        self.changed |= new.into() ^ old.into();
        new
    }

    #[inline(always)]
    fn through_all(&mut self, active: u32, mut value: T) -> T {
        if active == u32::MAX {
            for lane in 0..CHUNK {
                value = self.through(lane, value);
            }
        } else {
            for lane in set_bits(active) {
                value = self.through(lane, value);
            }
        }
        value
    }

    /// For words that no other thread is using.
    #[inline(always)]
    fn through_unshared<'a>(
        &mut self,
        active: u32,
        has_one_word: bool,
        word: impl Fn(usize) -> Region<'a>,
    ) {
        if has_one_word {
            update_unshared(
                word(0),
                #[inline(always)]
                |old| self.through_all(active, old),
            );
        } else {
            for lane in set_bits(active) {
                update_unshared(
                    word(lane),
                    #[inline(always)]
                    |old| self.through(lane, old),
                );
            }
        }
    }
}

/// Leaves the other cores undisturbed when the value stays the same.
#[inline(always)]
fn update_shared<T: Word>(region: Region, offset: u64, mut change: impl FnMut(T) -> T) {
    region.update(
        offset as usize,
        size_of::<T>(),
        #[inline(always)]
        |old| Some(change(T::from_bits(old)).into()).filter(|&new| new != old),
    );
}

/// A value that stays the same is not written, so a lane that polls it cannot undo a plain store.
#[inline(always)]
fn update_unshared<T: Word>(word: Region, change: impl FnOnce(T) -> T) {
    let old = T::from_bits(word.load(0, size_of::<T>()));
    let new = change(old);
    if new != old {
        word.store(0, size_of::<T>(), new.into());
    }
}
