//! Reads and writes images, one lane at a time.

use refcl_builtins::image::{
    self, ChannelOrder, ChannelType, Coordinates, ImageFormat, ImageLayout, PixelType, Sampler,
};
use refcl_builtins::types::ScalarType;
use refcl_simd::{CHUNK, Mask, Region, set_bits};

use super::Machine;
use super::access::Request;
use crate::bytecode::Effect;
use crate::memory_map::{Backing, Home};
use crate::{Direction, FaultKind};

/// Compiles the body once for each of the commonest formats, with that format a constant in
/// `layout`, and once for all the others.
macro_rules! by_format {
    ($layout:ident, $body:expr) => {
        by_format!($layout, $body, Rgba UnormInt8 4, Bgra UnormInt8 4, Rgba UnsignedInt8 4, Rgba Float 16, R Float 4, R UnormInt8 1)
    };
    ($layout:ident, $body:expr, $($order:ident $channel_type:ident $bytes:literal),*) => {
        match $layout.format {
            $(ImageFormat { order: ChannelOrder::$order, channel_type: ChannelType::$channel_type } => {
                let format = ImageFormat { order: ChannelOrder::$order, channel_type: ChannelType::$channel_type };
                let pitch = [$bytes, $layout.pitch[1], $layout.pitch[2]];
                let $layout = ImageLayout { format, pitch, ..*$layout };
                $body
            })*
            _ => {
                let $layout = *$layout;
                $body
            }
        }
    };
}

fn float(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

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

    pub(super) fn read_image(&mut self, effect: &Effect, pixel: PixelType, sampled: bool) {
        let direction = Direction::Read;
        let coordinates = &effect.args[1 + usize::from(sampled)..];
        let is_float = coordinates[0].ty == ScalarType::F32;
        self.for_each_allocation(effect.args[0], |machine, home, lanes| {
            let image = machine.image(effect, home, direction);
            for (chunk, active) in lanes.chunks() {
                let samplers = machine.values.chunk(effect.args[1], chunk);
                let [x, y, z] =
                    [0, 1, 2].map(|axis| machine.values.chunk(coordinates[axis], chunk));
                let position = |lane: usize| match is_float {
                    true => Coordinates::Float([float(x[lane]), float(y[lane]), float(z[lane])]),
                    false => Coordinates::Int([x[lane] as i32, y[lane] as i32, z[lane] as i32]),
                };
                let (mut channels, mut outside) = ([[0; CHUNK]; 4], 0);
                if let Some((layout, region)) = image {
                    by_format!(
                        layout,
                        for lane in set_bits(active) {
                            let sampler =
                                sampled.then(|| Sampler::from_bits(samplers[lane] as u32));
                            match image::read(
                                &layout,
                                sampler,
                                position(lane),
                                pixel,
                                |at, into| region.read(at, into),
                            ) {
                                Ok(colour) => {
                                    (0..4).for_each(|n| channels[n][lane] = colour[n].into())
                                }
                                Err(_) => outside |= 1 << lane,
                            }
                        }
                    );
                }
                for lane in set_bits(outside) {
                    machine.outside_image(
                        effect,
                        home,
                        chunk * CHUNK + lane,
                        position(lane),
                        direction,
                    );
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
            let mut inside = Mask::EMPTY;
            for (chunk, active) in lanes.chunks() {
                let [x, y, z] =
                    [1, 2, 3].map(|operand| machine.values.chunk(effect.args[operand], chunk));
                let channels =
                    [4, 5, 6, 7].map(|operand| machine.values.chunk(effect.args[operand], chunk));
                let position = |lane: usize| [x[lane] as i32, y[lane] as i32, z[lane] as i32];
                let mut written = 0;
                by_format!(
                    layout,
                    for lane in set_bits(active) {
                        if let Some(offset) = layout.offset_of(position(lane)) {
                            let colour = std::array::from_fn(|n| channels[n][lane] as u32);
                            region.write(
                                offset,
                                &image::encode(layout.format, pixel, colour)[..layout.pitch[0]],
                            );
                            machine.offsets[chunk * CHUNK + lane] = offset as u64;
                            written |= 1 << lane;
                        }
                    }
                );
                inside.set_word(chunk, written);
                for lane in set_bits(active & !written) {
                    machine.outside_image(
                        effect,
                        home,
                        chunk * CHUNK + lane,
                        Coordinates::Int(position(lane)),
                        direction,
                    );
                }
            }
            let bytes = layout.pitch[0] as u64;
            let request =
                Request { inst: effect.inst, site: effect.site, direction, bytes, align: 1 };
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
