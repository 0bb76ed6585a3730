//! The uniform and the varying values of a batch.
//!
//! A value is its bits, extended with zeros. A register may hold anything in an inactive lane.

use std::ops::{Index, IndexMut, Range};

use bytemuck::Pod;
use refcl_simd::{CHUNK, Mask, Registers};

use crate::Column;
use crate::bytecode::{Code, EachLane, Location, Place, ScalarId};

#[derive(Clone)]
pub struct Values {
    pub scalars: Box<[u64]>,
    pub registers: Registers,
}

impl Index<ScalarId> for Values {
    type Output = u64;

    #[inline(always)]
    fn index(&self, id: ScalarId) -> &u64 {
        &self.scalars[id.index()]
    }
}

impl IndexMut<ScalarId> for Values {
    #[inline(always)]
    fn index_mut(&mut self, id: ScalarId) -> &mut u64 {
        &mut self.scalars[id.index()]
    }
}

impl Values {
    pub fn new(code: &Code) -> Self {
        Self {
            scalars: code.scalars.as_slice().into(),
            registers: Registers::new(code.register_bytes),
        }
    }

    #[inline(always)]
    pub fn column(&self, location: Location) -> Column<'_> {
        let register = match location.place {
            Place::Scalar(id) => return Column::Same(self[id]),
            Place::Lanes(register) => register,
        };
        let column = match location.ty.bytes() {
            1 => Column::Bits8(self.registers.lanes(register)),
            2 => Column::Bits16(self.registers.lanes(register)),
            4 => Column::Bits32(self.registers.lanes(register)),
            _ => Column::Bits64(self.registers.lanes(register)),
        };
        if register.repeats() { Column::Same(column.get(0)) } else { column }
    }

    /// The bits of a value's first lanes.
    pub fn bytes(&self, location: Location, lanes: usize) -> &[u8] {
        match location.place {
            Place::Scalar(id) => bytemuck::bytes_of(&self[id]),
            Place::Lanes(register) => {
                let lanes = if register.repeats() { 1 } else { lanes };
                let words = self.registers.lanes::<u64>(register);
                &bytemuck::cast_slice(words)[..lanes * location.ty.bytes()]
            }
        }
    }

    #[inline(always)]
    pub fn get(&self, location: Location, lane: usize) -> u64 {
        self.column(location).get(lane)
    }

    #[inline(always)]
    pub fn set(&mut self, location: Location, lane: usize, bits: u64) {
        match location.place {
            Place::Scalar(id) => self[id] = bits,
            Place::Lanes(register) => self.registers.set(register, location.ty, lane, bits),
        }
    }

    /// Gives some lanes one value.
    pub fn fill(&mut self, location: Location, lanes: Range<usize>, bits: u64) {
        let registers = &mut self.registers;
        match (location.place, location.ty.bytes()) {
            (Place::Scalar(id), _) => self[id] = bits,
            (Place::Lanes(to), 1) => registers.lanes_mut(to)[lanes].fill(bits as u8),
            (Place::Lanes(to), 2) => registers.lanes_mut(to)[lanes].fill(bits as u16),
            (Place::Lanes(to), 4) => registers.lanes_mut(to)[lanes].fill(bits as u32),
            (Place::Lanes(to), _) => registers.lanes_mut(to)[lanes].fill(bits),
        }
    }

    /// For a `Bool`.
    #[inline(always)]
    pub fn holds_in_any(&self, location: Location, mask: &Mask) -> bool {
        match location.place {
            Place::Scalar(id) => self[id] != 0,
            Place::Lanes(register) => self.registers.holds_in_any(register, mask),
        }
    }

    /// Makes a value zero in the chunks that are live.
    #[inline(always)]
    pub fn clear(&mut self, location: Location, mask: &Mask) {
        #[inline(always)]
        fn clear<T: Pod>(lanes: &mut [T], mask: &Mask) {
            let (chunks, _) = lanes.as_chunks_mut();
            mask.chunks().for_each(|(chunk, _)| chunks[chunk] = [T::zeroed(); CHUNK]);
        }
        match (location.place, location.ty.bytes()) {
            (Place::Scalar(id), _) => self[id] = 0,
            (Place::Lanes(to), 1) => clear::<u8>(self.registers.lanes_mut(to), mask),
            (Place::Lanes(to), 2) => clear::<u16>(self.registers.lanes_mut(to), mask),
            (Place::Lanes(to), 4) => clear::<u32>(self.registers.lanes_mut(to), mask),
            (Place::Lanes(to), _) => clear::<u64>(self.registers.lanes_mut(to), mask),
        }
    }

    /// Reads a value's lanes in one chunk, widened to 64 bits.
    #[inline(always)]
    pub fn chunk(&self, location: Location, chunk: usize) -> [u64; CHUNK] {
        #[inline(always)]
        fn widen<T: Copy + Into<u64>>(lanes: &[T], chunk: usize) -> [u64; CHUNK] {
            let mut wide = [0; CHUNK];
            wide.iter_mut()
                .zip(&lanes.as_chunks::<CHUNK>().0[chunk])
                .for_each(|(to, &from)| *to = from.into());
            wide
        }
        match self.column(location) {
            Column::Same(bits) => [bits; CHUNK],
            Column::Bits8(lanes) => widen(lanes, chunk),
            Column::Bits16(lanes) => widen(lanes, chunk),
            Column::Bits32(lanes) => widen(lanes, chunk),
            Column::Bits64(lanes) => widen(lanes, chunk),
        }
    }

    /// Writes the lanes of one chunk that `active` has a bit for.
    #[inline(always)]
    pub fn set_chunk(&mut self, location: Location, chunk: usize, active: u32, bits: &[u64]) {
        #[inline(always)]
        fn narrow<T>(bits: &[u64], cast: impl Fn(u64) -> T) -> [T; CHUNK] {
            std::array::from_fn(|lane| cast(bits[lane]))
        }
        let (ty, bits) = (location.ty, &bits[..CHUNK]);
        match ty.bytes() {
            1 => self.set_chunk_of(
                location,
                chunk,
                active,
                &narrow(bits, |it| ty.truncate(it) as u8),
            ),
            2 => self.set_chunk_of(location, chunk, active, &narrow(bits, |it| it as u16)),
            4 => self.set_chunk_of(location, chunk, active, &narrow(bits, |it| it as u32)),
            _ => self.set_chunk_of(location, chunk, active, &narrow(bits, |it| it)),
        }
    }

    /// Reads a value's lanes in one chunk. `T` must have the value's size.
    #[inline(always)]
    pub fn chunk_of<T: Pod>(&self, location: Location, chunk: usize) -> [T; CHUNK] {
        match location.place {
            Place::Scalar(id) => {
                [bytemuck::pod_read_unaligned(&self[id].to_le_bytes()[..size_of::<T>()]); CHUNK]
            }
            Place::Lanes(register) => {
                let chunk = if register.repeats() { 0 } else { chunk };
                self.registers.lanes(register).as_chunks().0[chunk]
            }
        }
    }

    #[inline(always)]
    pub fn chunks_of<T: Pod, const N: usize>(
        &self,
        locations: &[Location],
        chunk: usize,
    ) -> [[T; CHUNK]; N] {
        let mut chunks = [[T::zeroed(); CHUNK]; N];
        for (to, &location) in chunks.iter_mut().zip(locations) {
            *to = self.chunk_of(location, chunk);
        }
        chunks
    }

    /// As [`Self::set_chunk`], for a `T` that has the value's size.
    #[inline(always)]
    pub fn set_chunk_of<T: Pod + Into<u64>>(
        &mut self,
        location: Location,
        chunk: usize,
        active: u32,
        lanes: &[T; CHUNK],
    ) {
        match location.place {
            Place::Scalar(id) => self[id] = lanes[active.trailing_zeros() as usize].into(),
            Place::Lanes(register) => {
                let to = &mut self.registers.lanes_mut(register).as_chunks_mut().0[chunk];
                match active {
                    u32::MAX => *to = *lanes,
                    _ => refcl_simd::set_bits(active).for_each(|lane| to[lane] = lanes[lane]),
                }
            }
        }
    }

    #[inline(always)]
    pub fn each_lane(&mut self, each: &EachLane, mask: &Mask) {
        if !each.only_doubtful {
            return self.evaluate(each, mask);
        }
        let doubtful = self.registers.nan_lanes(each.result.register(), each.result.ty, mask);
        if !doubtful.is_empty() {
            self.evaluate(each, &doubtful);
        }
    }

    #[inline(never)]
    fn evaluate(&mut self, EachLane { evaluator, args, result, .. }: &EachLane, mask: &Mask) {
        let [mut first, mut second, mut third] = [[0; CHUNK]; 3];
        for (chunk, active) in mask.chunks() {
            for (lanes, &arg) in [&mut first, &mut second, &mut third].into_iter().zip(args) {
                *lanes = self.chunk(arg, chunk);
            }
            for lane in refcl_simd::set_bits(active) {
                first[lane] = evaluator.call([first[lane], second[lane], third[lane]]);
            }
            self.set_chunk(*result, chunk, active, &first);
        }
    }
}
