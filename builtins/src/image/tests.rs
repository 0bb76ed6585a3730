use super::*;
use {ChannelOrder::*, ChannelType::*};

fn format(order: ChannelOrder, channel_type: ChannelType) -> ImageFormat {
    ImageFormat { order, channel_type }
}

struct Image {
    layout: ImageLayout,
    bytes: Vec<u8>,
}

impl Image {
    fn new(kind: ImageKind, format: ImageFormat, extent: [usize; 3], bytes: &[u8]) -> Self {
        let size = format.pixel_bytes().unwrap();
        let pitch = [size, size * extent[0], size * extent[0] * extent[1]];
        Self { layout: ImageLayout { kind, format, extent, pitch, levels: 1 }, bytes: bytes.into() }
    }

    /// Its pixels count 10, 20, 30 and so on.
    fn ramp(kind: ImageKind, extent: [usize; 3]) -> Self {
        let values = 1..=extent.iter().product();
        let bytes: Vec<_> = values.flat_map(|n: usize| (n as f32 * 10.0).to_le_bytes()).collect();
        Self::new(kind, format(R, Float), extent, &bytes)
    }

    fn read(
        &self,
        sampler: Option<Sampler>,
        at: Coordinates<1>,
        pixel: PixelType,
    ) -> Option<[u32; 4]> {
        let fetch =
            |offset, out: &mut [u8]| out.copy_from_slice(&self.bytes[offset..][..out.len()]);
        let Sampled { colours, is_outside } = read(&self.layout, sampler, &at, pixel, fetch);
        (is_outside == [false]).then_some(colours.map(|[bits]| bits))
    }

    fn red(&self, sampler: Sampler, at: [f32; 3]) -> Option<f32> {
        Some(f32::from_bits(
            self.read(Some(sampler), Coordinates::Float(at.map(|it| [it])), PixelType::Float)?[0],
        ))
    }
}

fn decoded(format: ImageFormat, pixel: PixelType, bytes: &[u8]) -> [u32; 4] {
    let image = Image::new(ImageKind::D1, format, [1; 3], bytes);
    image.read(None, Coordinates::Int([[0]; 3]), pixel).unwrap()
}

#[test]
fn writes_round_saturate_and_order_the_channels() {
    let written = |order, channel_type, colour: [f32; 4]| {
        encode(format(order, channel_type), PixelType::Float, colour.map(f32::to_bits)).to_vec()
    };
    assert_eq!(written(Bgra, UnormInt8, [0.5, -1.0, 2.0, f32::NAN]), [255, 0, 128, 0]);
    assert_eq!(written(Argb, SnormInt8, [-1.0, -2.0, 0.5, 9.0]), [127, 0x81, 0x80, 64]);
    assert_eq!(written(Ra, HalfFloat, [1.0, 0.0, 0.0, 65520.0]), [0, 0x3C, 0, 0x7C]);
    assert_eq!(written(Rgb, UnormShort565, [1.0, 0.0, 0.5, 1.0]), [0x10, 0xF8]);
    assert_eq!(written(Rgba, UnormInt101010_2, [0.0, 1.0, 0.0, 0.6]), [2, 0xF0, 0x3F, 0]);
    assert_eq!(written(Srgba, UnormInt8, [0.5, f32::NAN, 7.0, 0.5]), [188, 0, 255, 128]);
    let integers = [-200i32 as u32, 200, 0, 0];
    assert_eq!(*encode(format(Rg, SignedInt8), PixelType::Int, integers), [0x80, 0x7F]);
    assert_eq!(*encode(format(Rg, UnsignedInt8), PixelType::UInt, integers), [255, 200]);
}

#[test]
fn reads_fill_in_the_missing_channels() {
    let reals = |order, channel_type, bytes: &[u8]| {
        decoded(format(order, channel_type), PixelType::Float, bytes).map(f32::from_bits)
    };
    assert_eq!(reals(A, UnormInt8, &[51]), [0.0, 0.0, 0.0, 0.2]);
    assert_eq!(reals(Luminance, SnormInt8, &[0x80]), [-1.0, -1.0, -1.0, 1.0]);
    assert_eq!(reals(Intensity, HalfFloat, &[0, 0x40]), [2.0; 4]);
    assert_eq!(reals(Sbgra, UnormInt8, &[255, 0, 188, 51]), [0.502_886_5, 0.0, 1.0, 0.2]);
    assert_eq!(decoded(format(R, SignedInt16), PixelType::Int, &[0xFF; 2]), [u32::MAX, 0, 0, 1]);
}

#[test]
fn every_format_writes_back_what_was_read() {
    for format in supported_formats(ImageKind::D2) {
        let pixel = match format.channel_type {
            SignedInt8 | SignedInt16 | SignedInt32 => PixelType::Int,
            UnsignedInt8 | UnsignedInt16 | UnsignedInt32 => PixelType::UInt,
            _ => PixelType::Float,
        };
        // These bytes make no NaN, and leave the unused top bits of packed pixels clear.
        for first in 0..48 {
            let bytes: Vec<u8> = (first..).take(format.pixel_bytes().unwrap()).collect();
            assert_eq!(*encode(format, pixel, decoded(format, pixel, &bytes)), bytes, "{format:?}");
        }
    }
}

#[test]
fn formats_have_legal_pairs_only() {
    assert_eq!(ChannelOrder::from_code(0x10C1), Some(Srgba));
    assert_eq!(ChannelType::from_code(0x10DF), None);
    for illegal in [format(Rgb, UnormInt8), format(Rgba, UnormShort565), format(Depth, SignedInt8)]
    {
        assert_eq!(illegal.pixel_bytes(), None);
    }
    let has_depth = |kind| supported_formats(kind).contains(&format(Depth, Float));
    assert!(has_depth(ImageKind::D2Array) && !has_depth(ImageKind::D3));
}

#[test]
fn addressing_modes_treat_both_ends() {
    use {Addressing::*, Filter::*};
    let image = Image::ramp(ImageKind::D1, [4, 1, 1]);
    for (addressing, filter, expected) in [
        (ClampToEdge, Nearest, [10.0, 10.0, 40.0, 40.0]),
        (Clamp, Nearest, [0.0, 10.0, 0.0, 0.0]),
        (Repeat, Nearest, [30.0, 10.0, 10.0, 20.0]),
        (MirroredRepeat, Nearest, [20.0, 10.0, 40.0, 30.0]),
        (ClampToEdge, Linear, [10.0, 10.0, 40.0, 40.0]),
        (Clamp, Linear, [0.0, 7.5, 20.0, 0.0]),
        (Repeat, Linear, [30.0, 17.5, 25.0, 17.5]),
        (MirroredRepeat, Linear, [20.0, 10.0, 40.0, 32.5]),
    ] {
        let sampler = Sampler::new(true, addressing, filter);
        let reds =
            [-0.375, 0.0625, 1.0, 1.3125].map(|x| image.red(sampler, [x, 0.0, 0.0]).unwrap());
        assert_eq!(reds, expected, "{sampler:?}");
        for wild in [f32::NAN, f32::INFINITY, f32::MIN] {
            assert!(image.red(sampler, [wild, 0.0, 0.0]).unwrap() <= 40.0);
        }
    }
}

#[test]
fn depth_is_filtered_and_layers_are_not() {
    let sampler = Sampler::new(false, Addressing::Clamp, Filter::Linear);
    assert_eq!(Image::ramp(ImageKind::D3, [2; 3]).red(sampler, [1.0, 0.75, 1.25]), Some(50.0));
    let array = Image::ramp(ImageKind::D2Array, [2; 3]);
    let reds = [-3.0, 0.5, 0.75, 9.0].map(|layer| array.red(sampler, [1.0, 0.5, layer]).unwrap());
    assert_eq!(reds, [15.0, 15.0, 55.0, 55.0]);
}

#[test]
fn outside_is_the_border_or_an_error() {
    let image = Image::new(ImageKind::D2, format(R, UnsignedInt8), [1; 3], &[7]);
    let outside =
        |sampler| image.read(sampler, Coordinates::Int([[0], [-1], [0]]), PixelType::UInt);
    let with = |addressing| Some(Sampler::new(false, addressing, Filter::Nearest));
    assert_eq!(outside(with(Addressing::Clamp)), Some([0, 0, 0, 1]));
    assert_eq!(outside(with(Addressing::None)), None);
    assert_eq!(outside(None), None);
}
