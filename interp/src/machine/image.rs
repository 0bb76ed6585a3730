//! Reads and writes images, one lane at a time.

use refcl_builtins::image::{self, Coordinates, ImageLayout, PixelType, Sampler};
use refcl_builtins::types::ScalarType;
use refcl_simd::{CHUNK, Mask, Region, set_bits};

use super::Machine;
use super::access::Request;
use crate::bytecode::{Effect, Location};
use crate::memory_map::{Backing, Home};
use crate::{Direction, FaultKind};

impl<'a> Machine<'a> {
    /// Reports an image that is not one of the kernel's arguments.
    fn image(
        &mut self,
        effect: &Effect,
        home: &Home<'a>,
        direction: Direction,
    ) -> Option<(&'a ImageLayout, Region<'a>)> {
        if let (Some(layout), Backing::Shared(region)) = (self.image_layout(home), home.backing)
            && (direction == Direction::Read || home.permits(direction))
        {
            return Some((layout, region));
        }
        self.fault_all(effect.site, FaultKind::InvalidPointer { address: 0, direction });
        None
    }

    fn chunks<const N: usize>(&self, locations: &[Location], chunk: usize) -> [[u64; CHUNK]; N] {
        std::array::from_fn(|n| self.values.chunk(locations[n], chunk))
    }

    pub(super) fn read_image(&mut self, effect: &Effect, pixel: PixelType, sampled: bool) {
        let direction = Direction::Read;
        let coordinates = &effect.args[1 + usize::from(sampled)..];
        let is_float = coordinates[0].ty == ScalarType::F32;
        self.for_each_allocation(effect.args[0], |machine, home, lanes| {
            let image = machine.image(effect, home, direction);
            for (chunk, active) in lanes.chunks() {
                let samplers = machine.values.chunk(effect.args[1], chunk);
                let axes: [_; 3] = machine.chunks(coordinates, chunk);
                let mut channels = [[0; CHUNK]; 4];
                for index in set_bits(active) {
                    let Some((layout, region)) = image else { break };
                    let bits: [u32; 3] = std::array::from_fn(|axis| axes[axis][index] as u32);
                    let position = match is_float {
                        true => Coordinates::Float(bits.map(f32::from_bits)),
                        false => Coordinates::Int(bits.map(u32::cast_signed)),
                    };
                    let sampler = sampled.then(|| Sampler::from_bits(samplers[index] as u32));
                    match image::read(layout, sampler, position, pixel, |at, into| {
                        region.read(at, into)
                    }) {
                        Ok(colour) => channels
                            .iter_mut()
                            .zip(colour)
                            .for_each(|(lanes, bits)| lanes[index] = bits.into()),
                        Err(_) => machine.outside_image(
                            effect,
                            home,
                            chunk * CHUNK + index,
                            position,
                            direction,
                        ),
                    }
                }
                for (&result, lanes) in effect.results.iter().zip(&channels) {
                    machine.values.set_chunk(result, chunk, active, lanes);
                }
            }
        });
    }

    pub(super) fn write_image(&mut self, effect: &Effect, pixel: PixelType) {
        let direction = Direction::Write;
        self.changes += 1;
        self.for_each_allocation(effect.args[0], |machine, home, lanes| {
            let Some((layout, region)) = machine.image(effect, home, direction) else { return };
            let mut inside: Mask = *lanes;
            for (chunk, active) in lanes.chunks() {
                let operands: [_; 7] = machine.chunks(&effect.args[1..], chunk);
                for index in set_bits(active) {
                    let (lane, position) = (
                        chunk * CHUNK + index,
                        std::array::from_fn(|axis| operands[axis][index] as i32),
                    );
                    let Some(offset) = layout.offset_of(position) else {
                        machine.outside_image(
                            effect,
                            home,
                            lane,
                            Coordinates::Int(position),
                            direction,
                        );
                        inside.remove_lane(lane);
                        continue;
                    };
                    let channels =
                        std::array::from_fn(|channel| operands[3 + channel][index] as u32);
                    region.write(offset, &image::encode(layout.format, pixel, channels));
                    machine.offsets[lane] = offset as u64;
                }
            }
            let request = Request {
                inst: effect.inst,
                site: effect.site,
                direction,
                bytes: layout.pitch[0] as u64,
                align: 1,
            };
            machine.announce(request, home, &inside, &[]);
        });
    }

    #[cold]
    fn outside_image(
        &mut self,
        effect: &Effect,
        home: &Home,
        lane: usize,
        position: Coordinates,
        direction: Direction,
    ) {
        let coordinates = match position {
            Coordinates::Int(position) => position.map(f64::from),
            Coordinates::Float(position) => position.map(f64::from),
        };
        self.fault(
            effect.site,
            lane,
            1,
            FaultKind::OutsideImage { allocation: home.id, coordinates, direction },
        );
    }
}
