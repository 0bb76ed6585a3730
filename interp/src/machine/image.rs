//! Reads and writes images, a chunk of lanes at a time.
//!
//! What a read or a write means is defined in `refcl_builtins::image`. This only supplies the pixels, and
//! reports coordinates that lie outside.

use refcl_builtins::image::{
    self, Coordinates, ImageLayout, Level, PixelType, Sampled, Sampler, StoredPixels,
};
use refcl_builtins::types::ScalarType;
use refcl_ir::ImageOperands;
use refcl_simd::{CHUNK, Mask, Region, set_bits};

use super::Machine;
use super::values::Values;
use crate::bytecode::{Effect, Location, Request};
use crate::memory_map::{Backing, Mapping};
use crate::{Direction, FaultKind, MemoryAccess, Offsets};

#[inline(always)]
fn coordinates(values: &Values, position: &[Location], chunk: usize) -> Coordinates<CHUNK> {
    match position[0].ty {
        ScalarType::F32 => Coordinates::Float(values.chunks_of(position, chunk)),
        _ => Coordinates::Int(values.chunks_of(position, chunk)),
    }
}

/// The one position of the `active` lanes, if they agree, as when a whole group reads one pixel or few lanes run.
#[inline(always)]
fn shared(coordinates: &Coordinates<CHUNK>, active: u32) -> Option<Coordinates<1>> {
    let first = active.trailing_zeros() as usize;
    let bits: &[[u32; CHUNK]; 3] = match coordinates {
        Coordinates::Int(axes) => bytemuck::cast_ref(axes),
        Coordinates::Float(axes) => bytemuck::cast_ref(axes),
    };
    let mut differences = 0;
    for lane in 0..CHUNK {
        let difference = bits.iter().fold(0, |any, axis| any | axis[lane] ^ axis[first]);
        differences |= if active & 1 << lane != 0 { difference } else { 0 };
    }
    (differences == 0).then(|| match coordinates {
        Coordinates::Int(axes) => Coordinates::Int(axes.map(|axis| [axis[first]])),
        Coordinates::Float(axes) => Coordinates::Float(axes.map(|axis| [axis[first]])),
    })
}

fn operands(effect: &Effect) -> ImageOperands<'_, Location> {
    effect.op.image_operands(&effect.args).expect("the verifier has counted them")
}

impl<'a> Machine<'a> {
    /// Reports an image that is not one of the kernel's arguments.
    fn image(
        &mut self,
        effect: &Effect,
        mapping: &Mapping<'a>,
        direction: Direction,
    ) -> Option<(&'a ImageLayout, Region<'a>)> {
        if let (Some(layout), Backing::Shared(region)) =
            (self.image_layout(mapping), mapping.backing)
            && (direction == Direction::Read || mapping.permits(direction))
        {
            return Some((layout, region));
        }
        self.fault_all(effect.site, FaultKind::InvalidPointer { address: 0, direction });
        None
    }

    /// Sorts the running lanes by their image and its level. Reports those that have no such thing,
    /// and gives them zeros.
    fn for_each_level(
        &mut self,
        effect: &Effect,
        direction: Direction,
        mut visit: impl FnMut(&mut Self, &Mapping<'a>, (&Level, Region<'a>), &Mask),
    ) {
        let ImageOperands { image, level, .. } = operands(effect);
        self.for_each_allocation(image, |machine, mapping, lanes| {
            let Some((layout, region)) = machine.image(effect, mapping, direction) else {
                return machine.give_zeros(effect, lanes);
            };
            let mut at_level = |machine: &mut Self, index: u64, lanes: &Mask| {
                if let Some(level) = layout.level(index as u32) {
                    return visit(machine, mapping, (&level, region), lanes);
                }
                lanes.lanes().for_each(|it| machine.outside_image(effect, mapping, it, direction));
                machine.give_zeros(effect, lanes);
            };
            match level {
                Some(level) => machine.for_each_value(level, *lanes, at_level),
                None => at_level(machine, 0, lanes),
            }
        });
    }

    fn give_zeros(&mut self, effect: &Effect, lanes: &Mask) {
        for (chunk, active) in lanes.chunks() {
            for &result in &effect.results {
                self.values.set_chunk(result, chunk, active, &[0; CHUNK]);
            }
        }
    }

    pub(super) fn read_image(&mut self, effect: &Effect, pixel: PixelType) {
        self.for_each_level(effect, Direction::Read, |machine, mapping, image, lanes| {
            let Some(sampler) = operands(effect).sampler else {
                return machine.sample(effect, mapping, image, None, pixel, lanes);
            };
            machine.for_each_value(sampler, *lanes, |machine, bits, lanes| {
                let sampler = Some(Sampler::from_bits(bits as u32));
                machine.sample(effect, mapping, image, sampler, pixel, lanes);
            });
        });
    }

    fn sample(
        &mut self,
        effect: &Effect,
        mapping: &Mapping,
        (&Level { ref layout, start }, region): (&Level, Region),
        sampler: Option<Sampler>,
        pixel: PixelType,
        lanes: &Mask,
    ) {
        let position = operands(effect).position;
        for (chunk, active) in lanes.chunks() {
            let values = &mut self.values;
            let is_outside = self.run.plan.isa.run(
                #[inline(always)]
                || {
                    let coordinates = coordinates(values, position, chunk);
                    let fetch = |offset, into: &mut [u8]| region.read(start + offset, into);
                    let Sampled { colours, is_outside } = match shared(&coordinates, active) {
                        Some(one) => {
                            let one = image::read(layout, sampler, &one, pixel, fetch);
                            let colours = one.colours.map(|[channel]| [channel; CHUNK]);
                            Sampled { colours, is_outside: [one.is_outside[0]; CHUNK] }
                        }
                        None => image::read(
                            layout,
                            sampler,
                            &coordinates,
                            pixel,
                            #[inline(always)]
                            |offset, into: &mut [u8]| region.read(start + offset, into),
                        ),
                    };
                    for (&result, channel) in effect.results.iter().zip(&colours) {
                        values.set_chunk_of(result, chunk, active, channel);
                    }
                    is_outside
                },
            );
            if is_outside != [false; CHUNK] {
                for lane in set_bits(active).filter(|&lane| is_outside[lane]) {
                    let lane = chunk * CHUNK + lane;
                    self.outside_image(effect, mapping, lane, Direction::Read);
                }
            }
        }
        if self.observers.watch(mapping.id, Direction::Read) {
            let mut inside = Mask::EMPTY;
            for (chunk, active) in lanes.chunks() {
                let pixels =
                    image::nearest(layout, sampler, &coordinates(&self.values, position, chunk));
                for (index, offset) in set_bits(active).filter_map(|it| Some((it, pixels[it]?))) {
                    inside.insert(chunk * CHUNK + index);
                    self.offsets[chunk * CHUNK + index] = start as u64 + offset;
                }
            }
            let access = MemoryAccess {
                inst: effect.inst,
                site: effect.site,
                mask: &inside,
                direction: Direction::Read,
                allocation: mapping.id,
                offsets: Offsets::PerLane(&self.offsets),
                bytes: layout.pitch[0] as u64,
                skipped: 0,
                stored: &[],
            };
            self.observers.tell(|observer| observer.pixels_read(&access));
        }
    }

    pub(super) fn write_image(&mut self, effect: &Effect, pixel: PixelType) {
        let direction = Direction::Write;
        let ImageOperands { position, channels, .. } = operands(effect);
        self.changes += 1;
        self.for_each_level(effect, direction, |machine, mapping, (level, region), lanes| {
            let layout = &level.layout;
            let mut inside = *lanes;
            for (chunk, active) in lanes.chunks() {
                let [x, y, z] = machine.values.chunks_of(position, chunk);
                let colours = machine.values.chunks_of(channels, chunk);
                let stored = machine.run.plan.isa.run(
                    #[inline(always)]
                    || StoredPixels::encode(layout.format, pixel, &colours),
                );
                for index in set_bits(active) {
                    let lane = chunk * CHUNK + index;
                    let Some(offset) = layout.offset_of([x[index], y[index], z[index]]) else {
                        inside.remove_lane(lane);
                        machine.outside_image(effect, mapping, lane, direction);
                        continue;
                    };
                    let offset = level.start + offset;
                    machine.offsets[lane] = offset as u64;
                    // A copy of constant length needs no call.
                    match (layout.pitch[0], stored.bytes(index)) {
                        (1, bytes) => region.write(offset, &bytes[..1]),
                        (2, bytes) => region.write(offset, &bytes[..2]),
                        (4, bytes) => region.write(offset, &bytes[..4]),
                        (8, bytes) => region.write(offset, &bytes[..8]),
                        (_, bytes) => region.write(offset, &bytes),
                    }
                }
            }
            let bytes = layout.pitch[0] as u64;
            let request = Request {
                inst: effect.inst,
                site: effect.site,
                direction,
                bytes,
                component_bytes: bytes,
                align: 1,
                is_bare_address: false,
            };
            machine.announce(request, mapping, &inside, &inside, &[]);
        });
    }

    #[cold]
    fn outside_image(
        &mut self,
        effect: &Effect,
        mapping: &Mapping,
        lane: usize,
        direction: Direction,
    ) {
        let ImageOperands { position, level, .. } = operands(effect);
        let level = level.map_or(0, |level| self.values.get(level, lane) as i32);
        let coordinates = std::array::from_fn(|axis| {
            let bits = self.values.get(position[axis], lane) as u32;
            match position[axis].ty {
                ScalarType::F32 => f32::from_bits(bits).into(),
                _ => bits.cast_signed().into(),
            }
        });
        let kind =
            FaultKind::OutsideImage { allocation: mapping.id, coordinates, level, direction };
        self.fault(effect.site, &Mask::from_iter([lane]), 1, kind);
    }
}
