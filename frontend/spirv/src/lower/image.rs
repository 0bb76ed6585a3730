//! Reading, writing and querying images.

use refcl_builtins::capability::Capability;
use refcl_builtins::image::{ChannelOrder, ChannelType, ImageQuery, PixelType};
use refcl_builtins::op::IntOp;
use refcl_builtins::types::{ScalarType, Sign};
use refcl_ir::{self as ir, Value, Values};
use refcl_library::{CType, ImageType};
use smallvec::smallvec;
use spirv::{ImageOperands, Op};

use super::builtin::Argument;
use super::{Body, Operation};
use crate::error::{Result, bail, ensure};
use crate::types::{Kind, arithmetic};
use crate::words::{Id, Instruction};

impl Body<'_, '_> {
    pub(super) fn image(&mut self, operation: &Operation) -> Result<Option<Values>> {
        use Op::*;
        let is_read = matches!(operation.op, ImageRead | ImageFetch | ImageSampleExplicitLod);
        let is_query = matches!(
            operation.op,
            Image
                | ImageQueryFormat
                | ImageQueryOrder
                | ImageQuerySize
                | ImageQuerySizeLod
                | ImageQueryLevels
        );
        if !is_read && !is_query {
            return Ok(None);
        }
        let ([image], rest) = operation.split()?;
        let (ty, mut arguments) = self.image_arguments(image)?;
        let image = arguments[0].parts[0];
        // SPIR-V numbers the formats from zero.
        let mut ask = |query, first: u32| {
            let (answer, first) = (self.query(image, query), self.word(first));
            let answer = self.builder.int(IntOp::Sub, &[answer, first]);
            self.narrowed(answer, &operation.ty)
        };
        Ok(Some(match operation.op {
            Image => smallvec![image],
            ImageQueryFormat => {
                smallvec![ask(ImageQuery::ChannelType, ChannelType::SnormInt8 as u32)?]
            }
            ImageQueryOrder => smallvec![ask(ImageQuery::ChannelOrder, ChannelOrder::R as u32)?],
            ImageQueryLevels => smallvec![ask(ImageQuery::Levels, 0)?],
            ImageQuerySize | ImageQuerySizeLod => self.size(image, ty, rest.first(), operation)?,
            _ => {
                let ([position], options) = crate::words::split(rest)?;
                arguments.push(self.coordinates(position, ty)?);
                let (channel, _) = operation.ty.numbers()?;
                let (is_sampled, level) = (arguments.len() == 3, self.level(options)?);
                let name =
                    if is_sampled || level.is_empty() { "read_image" } else { "__read_level" };
                arguments.extend(level);
                let mut parts =
                    self.by_pixel_type(image, channel, options, |body, suffix, _| {
                        Ok(body.call_by_name(&format!("{name}{suffix}"), &arguments)?.0)
                    })?;
                // A depth is one number, which some compilers take as the first of four.
                parts.resize(operation.ty.parts as usize, parts[0]);
                parts
            }
        }))
    }

    pub(super) fn write_image(&mut self, inst: Instruction) -> Result<()> {
        let ([image, position, pixel], options) = inst.split()?;
        let ((ty, mut arguments), pixel) = (self.image_arguments(image)?, self.get(pixel)?);
        arguments.push(self.coordinates(position, ty)?);
        arguments.extend(self.level(options)?);
        let (image, (channel, _)) = (arguments[0].parts[0], pixel.ty.numbers()?);
        self.by_pixel_type(image, channel, options, |body, suffix, sign| {
            let arguments = [&arguments[..], &[body.argument(&pixel, sign)]].concat();
            Ok(body.call_by_name(&format!("write_image{suffix}"), &arguments)?.0)
        })
        .map(drop)
    }

    /// The arguments that choose a level: none for the first, which every device can use.
    fn level(&mut self, options: &[u32]) -> Result<Vec<Argument>> {
        let Some((&options, ids)) = options.split_first() else { return Ok(Vec::new()) };
        let options = ImageOperands::from_bits_retain(options);
        let count = match options {
            _ if options.contains(ImageOperands::LOD) => 1,
            _ if options.contains(ImageOperands::GRAD) => 2,
            _ => 0,
        };
        let Some(ids) = ids.get(..count) else { bail!("an operand is missing") };
        let mut operands = self.get_all(ids)?;
        operands.retain(|it| count == 2 || !self.is_zero(&it.parts));
        self.check_has_levels(!operands.is_empty())?;
        let argument = |operand| {
            let mut argument = self.argument(operand, Sign::Signed);
            if let CType::Numbers { count: count @ 3, .. } = &mut argument.ty {
                *count = 4;
            }
            argument
        };
        Ok(operands.iter().map(argument).collect())
    }

    fn is_zero(&self, parts: &[Value]) -> bool {
        parts.iter().all(|&part| self.builder.function.constant_bits(part) == Some(0))
    }

    fn check_has_levels(&self, is_needed: bool) -> Result<()> {
        let needed = Capability::MipmapImage;
        let has = self.reader.target.capabilities.has(needed);
        ensure!(has || !is_needed, "a level needs {}, which the profile lacks", needed.name());
        Ok(())
    }

    /// Of the first level, or of the one that is given.
    fn size(
        &mut self,
        image: Value,
        ty: ImageType,
        level: Option<&Id>,
        operation: &Operation,
    ) -> Result<Values> {
        let level = level.map(|&id| self.get(id)?.single()).transpose()?;
        let level = level.filter(|&level| !self.is_zero(&[level]));
        self.check_has_levels(level.is_some())?;
        let level =
            level.map(|it| self.resized(it, Sign::Unsigned, ScalarType::I32)).transpose()?;
        let along = |axis: usize| {
            let mut size = self.query(image, ImageQuery::Extent(axis as u8));
            if let Some(level) = level.filter(|_| axis < ty.kind.dimensions()) {
                let one = self.word(1);
                size = self.builder.int(IntOp::Shr(Sign::Unsigned), &[size, level]);
                size = self.builder.int(IntOp::Max(Sign::Unsigned), &[size, one]);
            }
            self.narrowed(size, &operation.ty)
        };
        (0..ty.kind.coordinates().min(operation.ty.parts as usize)).map(along).collect()
    }

    fn query(&mut self, image: Value, query: ImageQuery) -> Value {
        self.builder.emit_one(ir::Op::ImageQuery(query), &[image], ir::Type::I32)
    }

    /// The image, and its sampler if it has one.
    fn image_arguments(&mut self, id: Id) -> Result<(ImageType, Vec<Argument>)> {
        let operand = self.get(id)?;
        let (Kind::Image(image) | Kind::SampledImage(image)) = operand.ty.kind else {
            bail!("%{id} is not an image")
        };
        let types = [CType::Image(image), CType::Sampler].into_iter().zip(operand.parts);
        Ok((image, types.map(|(ty, part)| Argument { ty, parts: smallvec![part] }).collect()))
    }

    /// As OpenCL C has them: just as many as the image needs, but four for three.
    fn coordinates(&mut self, id: Id, image: ImageType) -> Result<Argument> {
        let (mut position, needed) = (self.get(id)?, image.kind.coordinates());
        let (machine, _) = position.ty.numbers()?;
        ensure!(position.parts.len() >= needed, "the image needs {needed} coordinates");
        position.parts.resize(needed.next_power_of_two(), position.parts[0]);
        let (element, count) = (arithmetic(machine, Sign::Signed), position.parts.len() as u8);
        Ok(Argument { ty: CType::Numbers { element, count }, parts: position.parts })
    }

    /// Runs `access` with the end of the builtin's name. Before SPIR-V 1.4 a module cannot say
    /// whether integers are signed, so the image's own format decides.
    fn by_pixel_type(
        &mut self,
        image: Value,
        channel: ScalarType,
        options: &[u32],
        mut access: impl FnMut(&mut Self, &str, Sign) -> Result<Values>,
    ) -> Result<Values> {
        let options = ImageOperands::from_bits_retain(options.first().copied().unwrap_or(0));
        let mut of_type = |body: &mut Self, pixel| match pixel {
            PixelType::Int => access(body, "i", Sign::Signed),
            PixelType::UInt => access(body, "ui", Sign::Unsigned),
            PixelType::Float => {
                access(body, if channel == ScalarType::F16 { "h" } else { "f" }, Sign::Signed)
            }
        };
        if channel.is_float() {
            of_type(self, PixelType::Float)
        } else if options.contains(ImageOperands::SIGN_EXTEND) {
            of_type(self, PixelType::Int)
        } else if options.contains(ImageOperands::ZERO_EXTEND) {
            of_type(self, PixelType::UInt)
        } else {
            let format = self.query(image, ImageQuery::ChannelType);
            let first_unsigned = self.word(ChannelType::UnsignedInt8 as u32);
            let is_signed = self.builder.int(IntOp::Lt(Sign::Unsigned), &[format, first_unsigned]);
            self.either(is_signed, |body, is_signed| {
                of_type(body, if is_signed { PixelType::Int } else { PixelType::UInt })
            })
        }
    }
}
