//! The memory objects that are images: their layout, and regions of them.

use std::sync::Arc;

use refcl::internal::packed_layout;
use refcl::{ChannelOrder, ImageFormat, ImageKind, Permission};
use refcl::{Result, Status, bail, ensure};
use refcl_builtins::capability::Capability;
use refcl_builtins::image::{self, ImageLayout, Level, MAX_LEVELS};
use refcl_interp::{DefaultFloatEnvironment, View};

use crate::block::pitch;
use crate::memory::Storage;
use crate::object::check_descent;
use crate::{Block, Context, MemoryFlags, MemoryObject, Rectangle};

/// What the host asks for.
pub struct ImageDescription {
    pub kind: ImageKind,
    pub format: ImageFormat,
    /// As in [`ImageLayout::extent`].
    pub extent: [usize; 3],
    /// The row and slice pitches of the host's or the parent's memory. Zero leaves no gaps.
    pub pitches: [usize; 2],
    pub parent: Option<Arc<MemoryObject>>,
    /// Both 0 and 1 mean one level.
    pub mip_levels: u32,
}

impl ImageDescription {
    fn check_levels(&self, context: &Context, has_host_pointer: bool) -> Result<()> {
        let levels = self.mip_levels;
        ensure!(
            levels == 0 || context.profile().capabilities.has(Capability::MipmapImage),
            InvalidImageDescriptor,
            "the device has no mipmaps, so num_mip_levels must be 0"
        );
        if levels > 1 {
            let ImageFormat { order, .. } = self.format;
            let obstacles = [
                (levels > MAX_LEVELS, format!("have more than {MAX_LEVELS} levels")),
                (has_host_pointer, "have a host pointer".into()),
                (self.parent.is_some(), "be made from another memory object".into()),
                (order == ChannelOrder::Depth || self.format.is_raw(), "have this format".into()),
            ];
            if let Some((_, obstacle)) = obstacles.iter().find(|it| it.0) {
                bail!(InvalidImageDescriptor, "a mipmapped image cannot {obstacle}");
            }
        }
        Ok(())
    }

    /// The size of the least buffer that can hold it. A row pitch of zero counts as the least that
    /// the device allows.
    pub fn buffer_bytes(&self, context: &Context) -> Result<usize> {
        self.check_levels(context, false)?;
        let limits = context.profile().images;
        let packed = packed_layout(self.kind, self.format, self.extent)?;
        limits.check(&packed)?;
        let [pixel, row_bytes, _] = packed.pitch;
        let pitches = match self.pitches {
            [0, slice] if self.kind.coordinates() > 1 => {
                [row_bytes.next_multiple_of(limits.pitch_alignment as usize * pixel), slice]
            }
            given => given,
        };
        Ok(ImageShape::of_storage(packed, pitches)?.with_levels(self.mip_levels).layout.bytes())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ImageShape {
    pub layout: ImageLayout,
    /// As the API has them: a 1D array's layers are slices, and a lone slice has the pitch zero.
    pub pitches: [usize; 2],
    /// As the host gave it.
    pub mip_levels: u32,
}

impl ImageShape {
    fn new(packed: ImageLayout, [row, slice]: [usize; 2]) -> Result<Self> {
        let ImageLayout { kind, extent, pitch: [pixel, row_bytes, _], .. } = packed;
        let row = pitch(row, row_bytes, "row")?;
        let (pitches, pitch) = match kind {
            ImageKind::D1Array => {
                let layer = pitch(slice, row, "slice")?;
                ([row, layer], [pixel, layer, layer.saturating_mul(extent[1])])
            }
            ImageKind::D2Array | ImageKind::D3 => {
                let slice = pitch(slice, row.saturating_mul(extent[1]), "slice")?;
                ([row, slice], [pixel, row, slice])
            }
            _ => ([row, 0], [pixel, row, row.saturating_mul(extent[1])]),
        };
        Ok(Self { layout: ImageLayout { pitch, ..packed }, pitches, mip_levels: 0 })
    }

    fn with_levels(self, mip_levels: u32) -> Self {
        Self {
            layout: ImageLayout { levels: mip_levels.max(1), ..self.layout },
            mip_levels,
            ..self
        }
    }

    /// The shape of one level, and where that begins.
    pub fn level(&self, index: usize) -> Result<(Self, usize)> {
        let level = index.try_into().ok().and_then(|index| self.layout.level(index));
        match level {
            Some(Level { start: 0, .. }) => Ok((*self, 0)),
            Some(Level { layout, start }) => Ok((Self::new(layout, [0, 0])?, start)),
            None => bail!(
                InvalidMipLevel,
                "the image has {} levels, so no level {index}",
                self.layout.levels
            ),
        }
    }

    /// As [`Self::new`], for memory that is to hold or fill a new image.
    fn of_storage(packed: ImageLayout, pitches: [usize; 2]) -> Result<Self> {
        let status = Status::InvalidImageDescriptor;
        let shape = Self::new(packed, pitches).map_err(|error| status.because(error))?;
        let [row, slice] = shape.pitches;
        ensure!(
            row.is_multiple_of(packed.pitch[0]) && slice.is_multiple_of(row),
            InvalidImageDescriptor,
            "a row pitch must be a whole number of pixels, and a slice pitch of rows"
        );
        Ok(shape)
    }

    fn rectangle(&self, [width, height, depth]: [usize; 3]) -> Rectangle {
        let [_, row_pitch, slice_pitch] = self.layout.pitch;
        let extent = [self.layout.format.row_bytes(width), height, depth];
        Rectangle { offset: 0, extent, row_pitch, slice_pitch }
    }

    fn whole(&self) -> Rectangle {
        self.rectangle(self.layout.extent)
    }

    /// Where the pixels of `region` lie in host memory that has these row and slice pitches.
    pub fn host_rectangle(&self, region: [usize; 3], pitches: [usize; 2]) -> Result<Rectangle> {
        let has_slices = self.pitches[1] != 0;
        ensure!(
            has_slices || pitches[1] == 0,
            InvalidValue,
            "the slice pitch must be zero for a 1D or 2D image"
        );
        let packed = packed_layout(self.layout.kind, self.layout.format, region)?;
        Ok(Self::new(packed, pitches)?.whole())
    }

    /// The bytes of a pixel of this colour, whose channels are floats or integers by the format.
    pub fn encode(&self, channels: [u32; 4]) -> Vec<u8> {
        let format = self.layout.format;
        let _modes = DefaultFloatEnvironment::enter();
        image::encode(format, format.channel_type.pixel_type(), channels).to_vec()
    }
}

impl MemoryObject {
    /// `host` gives a view of as many bytes of the host's memory as it is asked for.
    pub fn new_image(
        context: Arc<Context>,
        flags: MemoryFlags,
        description: ImageDescription,
        host: Option<impl FnOnce(usize) -> Result<View>>,
    ) -> Result<Arc<Self>> {
        context.check_has_images()?;
        description.check_levels(&context, host.is_some())?;
        let ImageDescription { kind, format, extent, pitches, parent, mip_levels } = description;
        let packed = packed_layout(kind, format, extent)?;
        context.profile().images.check(&packed)?;
        let inherited = parent.as_ref().map_or(Ok(flags), |parent| flags.inherit(parent.flags))?;
        flags.check_host_pointer(host.is_some())?;
        context.check_supported(&packed, inherited.permission())?;
        if let Some(parent) = parent {
            context.check_same(&parent.context, "parent of the image")?;
            ensure!(
                flags.contains(MemoryFlags::IMMUTABLE)
                    || !parent.flags.contains(MemoryFlags::IMMUTABLE),
                InvalidValue,
                "an image that is made from an immutable object needs CL_MEM_IMMUTABLE_EXT"
            );
            let lineage = std::iter::successors(Some(&parent), |it| it.parent.as_ref());
            check_descent(lineage.count(), "images")?;
            let shape = shape_over(&parent, packed, pitches)?.with_levels(mip_levels);
            let storage = Storage::Parent { parent, offset: 0, bytes: shape.layout.bytes() };
            return Self::new(context, inherited, storage, Some(shape));
        }
        flags.check_has_contents()?;
        ensure!(kind != ImageKind::D1Buffer, InvalidImageDescriptor, "the image needs a buffer");
        ensure!(
            host.is_some() || pitches == [0, 0],
            InvalidImageDescriptor,
            "pitches must be zero if there is no host pointer"
        );
        let given = ImageShape::of_storage(packed, pitches)?.with_levels(mip_levels);
        let host = host.map(|view_of| view_of(given.layout.bytes())).transpose()?;
        match host {
            Some(host) if flags.contains(MemoryFlags::USE_HOST_PTR) => {
                Self::new(context, flags, Storage::Host(host), Some(given))
            }
            _ => {
                let shape = ImageShape::new(packed, [0, 0])?.with_levels(mip_levels);
                let (bytes, status) = (shape.layout.bytes(), Status::MemObjectAllocationFailure);
                context.check_allocation_size(bytes).map_err(|error| status.because(error))?;
                let image = Self::new(context, flags, Storage::New { bytes }, Some(shape))?;
                if let Some(host) = host {
                    Block::of(&image, shape.whole())?.copy_from(&Block::new(host, given.whole())?);
                }
                Ok(image)
            }
        }
    }

    pub fn shape(&self) -> Result<&ImageShape> {
        let shape = self.image.as_ref();
        shape.ok_or_else(|| Status::InvalidMemObject.because("an image is needed, not a buffer"))
    }

    /// `origin` and `region` are in pixels.
    pub fn image_block(
        self: &Arc<Self>,
        level: usize,
        origin: [usize; 3],
        region: [usize; 3],
    ) -> Result<Block> {
        let (shape, start) = self.shape()?.level(level)?;
        let ImageLayout { extent, format, .. } = shape.layout;
        let inside =
            |axis: usize| (1..=extent[axis].saturating_sub(origin[axis])).contains(&region[axis]);
        ensure!(
            (0..3).all(inside),
            InvalidValue,
            "the region {region:?} at {origin:?} is empty or not inside the image's {extent:?}"
        );
        let clump = format.clump();
        ensure!(
            origin[0].is_multiple_of(clump) && region[0].is_multiple_of(clump),
            InvalidValue,
            "in this format, a region must begin and end at a multiple of {clump} pixels"
        );
        let origin = [start + format.row_bytes(origin[0]), origin[1], origin[2]];
        Block::of(self, shape.rectangle(region).moved_to(origin))
    }
}

impl Context {
    pub fn image_formats(&self, kind: ImageKind, permission: Permission) -> Vec<ImageFormat> {
        let has = |capability| self.profile().capabilities.has(capability);
        let writes_3d = kind == ImageKind::D3 && permission != Permission::ReadOnly;
        if !has(Capability::FeatureImages) || writes_3d && !has(Capability::Image3dWrites) {
            return Vec::new();
        }
        let mut formats = image::supported_formats(kind);
        formats.retain(|format| match format.order {
            ChannelOrder::Depth => has(Capability::DepthImages),
            ChannelOrder::Srgb
            | ChannelOrder::Srgbx
            | ChannelOrder::Srgba
            | ChannelOrder::Sbgra => {
                permission == Permission::ReadOnly || has(Capability::SrgbImageWrites)
            }
            _ => true,
        });
        formats
    }

    pub(crate) fn check_has_images(&self) -> Result<()> {
        let has_images = self.profile().capabilities.has(Capability::FeatureImages);
        ensure!(has_images, InvalidOperation, "the device has no images");
        Ok(())
    }

    fn check_supported(&self, layout: &ImageLayout, permission: Permission) -> Result<()> {
        let ImageLayout { kind, format, .. } = *layout;
        // A program that walks the list of formats takes any width to be valid, and a pixel to be
        // whole bytes. So only their extension tells of the raw ones.
        let supported = match format.is_raw() {
            true => {
                (kind, permission) == (ImageKind::D2, Permission::ReadOnly)
                    && self.profile().capabilities.has(Capability::RawImages)
            }
            false => self.image_formats(kind, permission).contains(&format),
        };
        ensure!(supported, ImageFormatNotSupported, "the device has no such image of {format:?}");
        Ok(())
    }
}

/// The shape of an image that shares the memory of `parent`.
fn shape_over(
    parent: &MemoryObject,
    packed: ImageLayout,
    pitches: [usize; 2],
) -> Result<ImageShape> {
    let has = |capability| parent.context.profile().capabilities.has(capability);
    ensure!(parent.pipe.is_none(), InvalidImageDescriptor, "an image cannot be made from a pipe");
    match (packed.kind, &parent.image) {
        (ImageKind::D2, None) if !has(Capability::Image2dFromBuffer) => {
            bail!(InvalidOperation, "the device cannot make a 2D image from a buffer")
        }
        (kind, None)
            if matches!(kind, ImageKind::D1Buffer | ImageKind::D2)
                || has(Capability::ImageFromBuffer) =>
        {
            let status = Status::InvalidImageDescriptor;
            let unchecked = ImageShape::new(packed, pitches).map_err(|it| status.because(it))?;
            let (needed, size) = (unchecked.layout.bytes(), parent.view().len());
            check_alignments(parent, &unchecked)?;
            ensure!(needed <= size, InvalidImageSize, "the image needs {needed} bytes, not {size}");
            ImageShape::of_storage(packed, pitches)
        }
        (ImageKind::D2, Some(ImageShape { layout, pitches, mip_levels: ..=1 })) => {
            ensure!(
                (layout.kind, layout.extent) == (packed.kind, packed.extent),
                InvalidImageDescriptor,
                "an image must have the kind and the size of the image that it is made from"
            );
            ensure!(
                stored_as(layout.format) == stored_as(packed.format),
                InvalidImageFormatDescriptor,
                "{:?} cannot be seen as {:?}",
                layout.format,
                packed.format
            );
            ImageShape::new(packed, *pitches)
        }
        _ => bail!(InvalidImageDescriptor, "this kind of image cannot be made from that object"),
    }
}

/// For an image in `buffer`.
fn check_alignments(buffer: &MemoryObject, shape: &ImageShape) -> Result<()> {
    let (limits, ImageLayout { kind, pitch: [pixel, ..], .. }) =
        (buffer.context.profile().images, shape.layout);
    let alignment = limits.pitch_alignment_for(pixel);
    for (pitch, noun) in shape.pitches.into_iter().zip(["row", "slice"]) {
        ensure!(
            kind.coordinates() == 1 || pitch.is_multiple_of(alignment),
            InvalidImageFormatDescriptor,
            "the {noun} pitch must be a multiple of {alignment} bytes, not {pitch}"
        );
    }
    let (address, alignment) =
        (buffer.view_for_host().host_pointer().addr(), limits.base_alignment_for(pixel));
    let is_hosts = buffer.root().flags.contains(MemoryFlags::USE_HOST_PTR);
    ensure!(
        !is_hosts || kind == ImageKind::D1Buffer || address.is_multiple_of(alignment),
        InvalidImageFormatDescriptor,
        "the buffer's host pointer must be aligned to {alignment} bytes"
    );
    Ok(())
}

/// The plain format whose pixels have the same bytes.
fn stored_as(format: ImageFormat) -> ImageFormat {
    let order = match format.order {
        ChannelOrder::Srgb => ChannelOrder::Rgb,
        ChannelOrder::Srgbx => ChannelOrder::Rgbx,
        ChannelOrder::Srgba => ChannelOrder::Rgba,
        ChannelOrder::Sbgra => ChannelOrder::Bgra,
        ChannelOrder::Depth => ChannelOrder::R,
        order => order,
    };
    ImageFormat { order, ..format }
}
