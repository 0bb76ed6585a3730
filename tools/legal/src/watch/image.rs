//! The ranges of image reads and writes.
//!
//! The specification is exact only about unnormalised coordinates with no filter. For any other
//! sampler, the position is taken to be right to within the last bit of a filter's weights. Inside so
//! small a box, a linear filter has its extremes at the corners, or on the lines between pixels.

use std::sync::atomic::Ordering::Relaxed;

use cranelift_entity::EntityRef;
use refcl_builtins::image::{
    self, Addressing, ChannelOrder, ChannelType, Coordinates, Filter, ImageLayout, PixelType,
    Sampler,
};
use refcl_builtins::types::{ScalarType, Sign};
use refcl_interp::MemoryAccess;
use refcl_ir::SpanId;
use smallvec::{SmallVec, smallvec};

use super::memory::store;
use super::{Batch, channel_type};
use crate::plan::Step;
use crate::precision::Precision;
use crate::range::{Range, Reason};
use crate::rules::Aim;
use crate::shadow::Shadow;

/// What most devices have. It can only acquit one whose profile gives no figure.
const CUSTOMARY_FILTER_BITS: u32 = 8;
/// The bounds for reading a normalised channel, in the full and the embedded profile.
const READ_ULPS: [f64; 2] = [1.5, 2.0];
/// By how many steps the number that is written may miss, besides the half that rounding costs.
const WRITE_STEPS: [f64; 2] = [0.1, 0.5];
/// Half a step of an sRGB channel, where its steps are widest, and as a share of the value.
const SRGB_ERROR: [f64; 2] = [0.5 / 255.0 / 12.92, 0.045];
const FILTER_ULPS: f64 = 8.0;

/// The greatest number in the narrowest channel of a normalised format.
fn normalised_steps(layout: &ImageLayout) -> Option<f64> {
    use ChannelType::*;
    Some(match layout.format.channel_type {
        SnormInt8 => 127.0,
        SnormInt16 => 32767.0,
        UnormInt8 => 255.0,
        UnormInt16 => 65535.0,
        UnormShort565 | UnormShort555 => 31.0,
        UnormInt101010 => 1023.0,
        UnormInt101010_2 => 3.0,
        _ => return None,
    })
}

fn is_srgb(layout: &ImageLayout) -> bool {
    use ChannelOrder::*;
    matches!(layout.format.order, Srgb | Srgbx | Srgba | Sbgra)
}

impl Batch<'_> {
    /// The results' columns hold what refcl read.
    pub(super) fn sample(&mut self, step: &Step, lane: usize, span: SpanId) {
        let &Step::Sample { results, .. } = step else { return };
        let ranges = self.colour(step, lane, span).unwrap_or_else(|unknown| Some([unknown; 4]));
        for (column, range) in results.iter().zip(ranges.iter().flatten()) {
            column.iter().for_each(|&column| self.column_mut(column).set(lane, *range));
        }
    }

    /// None if refcl's colour is the only one.
    fn colour(&self, step: &Step, lane: usize, span: SpanId) -> Result<Option<[Range; 4]>, Range> {
        let &Step::Sample { pixel, image, sampler, position, is_real, .. } = step else {
            return Ok(None);
        };
        let (allowance, covers) = (self.watch.allowance, self.watch.pass.aim != Aim::Follow);
        let [image, sampler] =
            [Some(image), sampler].map(|it| it.map(|it| self.column(it).get(lane)));
        let position = position.map(|it| self.column(it).get(lane));
        let unbounded = |reason: Reason| Range::unknown_among(&position).unwrap_or(reason.at(span));
        if [image, sampler].iter().flatten().any(|it| !it.is_single()) {
            return Err(Reason::Address.at(span));
        }
        let allocation = image.and_then(|it| self.watch.allocations.get(it.low as usize));
        let Some((area, (layout, view, _))) =
            allocation.and_then(|it| Some((it.area, it.image.as_ref()?)))
        else {
            return Ok(None);
        };
        if self.state(area).shadow.is_in_use() || self.spoilt_for(area, lane).is_some() {
            return Err(Reason::Bits.at(span));
        }
        if layout.levels > 1 {
            return Err(Reason::Filter.at(span));
        }
        let sampler = sampler.map(|it| Sampler::from_bits(it.low as u32));
        let is_filtered = is_real && sampler.is_some_and(|it| it.filter == Filter::Linear);
        let is_exact = !is_real
            || sampler.is_some_and(|it| {
                !it.normalized
                    && !is_filtered
                    && !matches!(it.addressing, Addressing::Repeat | Addressing::MirroredRepeat)
            });
        let bits = allowance.profile.images.filter_bits;
        if !is_exact && covers && bits.is_none() {
            return Err(Reason::Filter.at(span));
        }
        // To follow refcl is to take the pixel that it takes, and the other run takes a neighbour too.
        let takes_our_pixel = !is_exact && !is_filtered && !covers && !self.watch.pass.flips;
        if takes_our_pixel {
            self.watch.has_other_way.store(true, Relaxed);
        }
        let (is_exact, steps) = (is_exact || takes_our_pixel, normalised_steps(layout));
        if is_exact && steps.is_none() && position.iter().all(|it| it.is_single()) {
            return Ok(None);
        }
        let slack =
            if is_exact { 0.0 } else { 0.5f64.powi(bits.unwrap_or(CUSTOMARY_FILTER_BITS) as i32) };
        // The positions to read at, and the centres of the pixels that a filter blends there.
        let [mut tried, mut blended]: [[SmallVec<[f64; 3]>; 3]; 2] = Default::default();
        for (axis, at) in position.into_iter().enumerate() {
            let is_spatial = axis < layout.kind.dimensions();
            let scale = match sampler {
                Some(Sampler { normalized: true, .. }) if is_spatial && is_real => {
                    layout.extent[axis] as f64
                }
                _ => 1.0,
            };
            let at = match is_spatial && !is_exact {
                true => at.widened(|end| slack / scale + 2.0 * Precision::SINGLE.ulp(end)),
                false => at,
            };
            if !at.is_finite() || !(0.0..=1.0).contains(&((at.high - at.low) * scale)) {
                return Err(unbounded(Reason::Address));
            }
            let centre = |end: f64, more: f64| ((end * scale - 0.5).floor() + 0.5 + more) / scale;
            let is_blended = is_filtered && is_spatial;
            tried[axis] = smallvec![at.low, at.high];
            blended[axis] = tried[axis].clone();
            if is_blended {
                tried[axis].extend(Some(centre(at.high, 0.0)).filter(|&it| it > at.low));
                blended[axis] =
                    smallvec![centre(at.low, 0.0), centre(at.high, 0.0), centre(at.high, 1.0)];
            }
            [&mut tried[axis], &mut blended[axis]].into_iter().for_each(SmallVec::dedup);
        }
        let ty = channel_type(pixel);
        let colour_at = |position: [f64; 3]| {
            let coordinates = match is_real {
                true => Coordinates::Float(position.map(|it| [it as f32])),
                false => Coordinates::Int(position.map(|it| [it as i32])),
            };
            let read = image::read(layout, sampler, &coordinates, pixel, |offset, into| {
                view.read(offset, into)
            });
            read.colours.map(|[bits]| Range::of_bits(ty, bits.into()))
        };
        let hull_over = |[xs, ys, zs]: &[SmallVec<[f64; 3]>; 3]| {
            let plane = |z: f64| ys.iter().flat_map(move |&y| xs.iter().map(move |&x| [x, y, z]));
            let colours = zs.iter().flat_map(|&z| plane(z)).map(colour_at);
            colours.reduce(|a, b| std::array::from_fn(|it| a[it].either(b[it], ty, span)))
        };
        let Some(mut hull) = hull_over(&tried) else { return Ok(None) };
        if is_filtered
            && ty.is_float()
            && let Some(pixels) = hull_over(&blended)
        {
            // Each pixel's weight may be rounded too. Half of them may be too great, by half a bit.
            let moved = slack * f64::from(1 << layout.kind.dimensions()) / 4.0;
            for (colour, pixels) in hull.iter_mut().zip(pixels) {
                *colour = match colour.is_finite() && pixels.is_finite() {
                    true => colour.widened(|_| moved * (pixels.high - pixels.low)),
                    false => Reason::Filter.at(span),
                };
            }
        }
        let precision = match layout.format.channel_type {
            ChannelType::HalfFloat => Precision::of(ScalarType::F16),
            _ => Precision::SINGLE,
        };
        let margin = |end: f64| match steps {
            _ if is_srgb(layout) => SRGB_ERROR[0].max(SRGB_ERROR[1] * end.abs()),
            // A filter may work in fixed point, with as many bits as its weights and the channel.
            Some(steps) if is_filtered => {
                slack / steps.min(255.0) + precision.margin(end, FILTER_ULPS)
            }
            Some(_) if end == 0.0 || end.abs() == 1.0 => 0.0,
            Some(_) => precision.margin(end, READ_ULPS[usize::from(allowance.embedded)] + 0.5),
            None if is_filtered => precision.margin(end, FILTER_ULPS),
            None => 0.0,
        };
        let widen = |range: Range| match ty.is_float() && range.is_finite() {
            true => range.widened(margin).map(|end| Precision::SINGLE.nearest(end)),
            false => range,
        };
        Ok(Some(hull.map(widen)))
    }

    pub(super) fn write_pixel(
        &self,
        shadow: &Shadow,
        access: &MemoryAccess,
        offset: usize,
        pixel: PixelType,
        colour: [Range; 4],
    ) {
        let Some((layout, _, element)) = &self.watch.allocations[access.allocation.index()].image
        else {
            return;
        };
        let (bytes, span) = (access.bytes as usize, access.site.span);
        let embedded = usize::from(self.watch.allowance.embedded);
        let ends = |channel: usize| match colour[channel] {
            _ if !layout.format.order.stores(channel) => Ok([0; 2]),
            range if let Some(unknown) = Range::unknown_among(&[range]) => Err(unknown),
            range if pixel == PixelType::Float => {
                let range = match normalised_steps(layout) {
                    Some(steps) => range.widened(|end| {
                        WRITE_STEPS[embedded] / steps
                            * if is_srgb(layout) { 2.4 * end.abs().sqrt().max(0.1) } else { 1.0 }
                    }),
                    // A device may round to `half` toward zero.
                    None if layout.format.channel_type == ChannelType::HalfFloat
                        && !range.low.is_nan() =>
                    {
                        let half = Precision::of(ScalarType::F16);
                        range.hull(range.map(|end| half.down(end.abs()).copysign(end)))
                    }
                    None => range,
                };
                Ok([range.low, range.high].map(|end| (end as f32).to_bits()))
            }
            range => {
                let sign = if pixel == PixelType::Int { Sign::Signed } else { Sign::Unsigned };
                Ok(range
                    .integers(ScalarType::I32, sign)
                    .ok_or(Reason::Bits.at(span))?
                    .map(|end| end as u32))
            }
        };
        let ends: SmallVec<[[u32; 2]; 4]> = match (0..4).map(ends).collect() {
            Ok(ends) => ends,
            Err(unknown) => return shadow.fill(offset, bytes, unknown),
        };
        let [low, high] = [0, 1].map(|end| {
            image::encode(layout.format, pixel, std::array::from_fn(|it| ends[it][end]))
        });
        for slot in element.slots(bytes) {
            let ty = slot.ty.scalar_type();
            let range = match [&low, &high].map(|bytes| slot.read(bytes)) {
                [low, high] if low == high => Range::of_bits(ty, low.bits),
                // The channels of a packed pixel have ranges of their own.
                _ if element.is_packed() => Reason::Bits.at(span),
                [low, high] => Range { low: low.to_f64(), high: high.to_f64() },
            };
            store(shadow, offset + slot.offset, ty, range);
        }
    }
}
