//! A buffer seen as pixels.

use refcl_builtins::image::ImageLayout;

use crate::{Buffer, ImageFormat, ImageKind, ImageLimits, Result, Status, ensure};

#[derive(Clone, Debug)]
pub struct Image {
    #[doc(hidden)]
    pub pixels: Buffer,
    #[doc(hidden)]
    pub layout: ImageLayout,
}

impl Image {
    /// Rows and slices lie in `pixels` with no gaps. `extent` is 1 along the coordinates that the
    /// kind lacks, and an array's layers lie along its last coordinate.
    pub fn new(
        kind: ImageKind,
        format: ImageFormat,
        extent: [usize; 3],
        pixels: &Buffer,
    ) -> Result<Self> {
        let layout = packed_layout(kind, format, extent)?;
        let (needed, size) = (layout.bytes(), pixels.size_in_bytes());
        ensure!(needed <= size, InvalidImageSize, "the image needs {needed} bytes, not {size}");
        Ok(Self { pixels: pixels.clone(), layout })
    }

    pub fn pixels(&self) -> &Buffer {
        &self.pixels
    }
}

pub fn packed_layout(
    kind: ImageKind,
    format: ImageFormat,
    extent: [usize; 3],
) -> Result<ImageLayout> {
    let pixel = format.pixel_bytes().ok_or_else(|| {
        Status::InvalidImageFormatDescriptor
            .because("the channel order and type do not go together")
    })?;
    let (used, unused) = extent.split_at(kind.coordinates());
    let fits = !used.contains(&0) && unused.iter().all(|&size| size == 1);
    ensure!(fits, InvalidImageSize, "an image of this kind cannot have the extent {extent:?}");
    let clump = format.clump();
    let is_whole = extent[0].is_multiple_of(clump);
    ensure!(is_whole, InvalidImageSize, "this format needs a width that is a multiple of {clump}");
    let row = format.row_bytes(extent[0]);
    let pitch = [pixel, row, row.saturating_mul(extent[1])];
    Ok(ImageLayout { kind, format, extent, pitch, levels: 1 })
}

impl ImageLimits {
    /// The largest extent along each of the coordinates that the kind has.
    #[doc(hidden)]
    pub fn largest(&self, kind: ImageKind) -> [usize; 3] {
        match kind {
            ImageKind::D1Buffer => [self.buffer_width, 1, 1],
            ImageKind::D1 | ImageKind::D1Array => [self.side_2d, self.layers, 1],
            ImageKind::D2 | ImageKind::D2Array => [self.side_2d, self.side_2d, self.layers],
            ImageKind::D3 => [self.side_3d; 3],
        }
    }

    /// In bytes, for an image in a buffer: what its pitches must be multiples of. It is a power of
    /// two even where the size of a pixel is not.
    #[doc(hidden)]
    pub fn pitch_alignment_for(&self, pixel_bytes: usize) -> usize {
        (self.pitch_alignment as usize) << pixel_bytes.trailing_zeros()
    }

    /// Likewise for its address. A device that asks for one pixel takes any address.
    #[doc(hidden)]
    pub fn base_alignment_for(&self, pixel_bytes: usize) -> usize {
        match self.base_alignment {
            1 => 1,
            pixels => (pixels as usize) << pixel_bytes.trailing_zeros(),
        }
    }

    #[doc(hidden)]
    pub fn check(&self, layout: &ImageLayout) -> Result<()> {
        let (extent, most) = (layout.extent, self.largest(layout.kind));
        let fits = (0..3).all(|axis| extent[axis] <= most[axis]);
        ensure!(fits, InvalidImageSize, "the extent {extent:?} is over the device's {most:?}");
        Ok(())
    }
}
