//! Makes the OpenCL calls that a launch stands for.

use std::collections::HashMap;

use refcl_builtins::image::{Addressing, Filter, ImageKind, ImageLayout};
use refcl_client::{
    Argument, Buffer, Context, Header, Image, ImageShape, Program, Range, Result, Sampler, sys,
};
use refcl_ir::{Intermediate, TranslationUnit};
use refcl_launch::{Binding, Launch, Memory, Storage, Value};

use crate::launch::MAX_KEPT_PROGRAMS;

pub struct Replayer<'a> {
    programs: HashMap<Vec<TranslationUnit>, Result<Program>>,
    context: &'a Context,
}

/// What a storage becomes.
enum Allocation {
    Buffer(Buffer),
    Image(Image),
}

/// What an argument needs besides its storage.
enum Extra {
    None,
    Part(Buffer),
    Image(Image),
    Sampler(Sampler),
}

impl<'a> Replayer<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { programs: HashMap::new(), context }
    }

    pub fn run(&mut self, mut launch: Launch, has_state: bool) -> Result<Vec<Storage>> {
        let (context, movers) =
            (self.context, launch.variables.iter().map(mover).collect::<String>());
        if let Some(unit) = launch.units.first_mut() {
            if unit.intermediate.is_some() && !movers.is_empty() {
                let cause = "the API cannot restore the variables of a program that has no source";
                return Err(refcl_client::Error::Misuse(cause));
            }
            unit.text = format!("{}{movers}", unit.text.trim_end_matches('\0')).into();
        }
        if has_state || self.programs.len() >= MAX_KEPT_PROGRAMS {
            self.programs.clear();
        }
        let built = self
            .programs
            .entry(launch.units.clone())
            .or_insert_with_key(|units| build(context, units));
        let program = built.as_ref().map_err(Clone::clone)?;
        let allocations = (0..launch.storages.len()).map(|index| allocate(context, &launch, index));
        let allocations = allocations.collect::<Result<Vec<_>>>()?;
        let extras =
            launch.arguments.iter().map(|it| extra(context, &launch, &allocations, &it.value));
        let extras = extras.collect::<Result<Vec<_>>>()?;
        let whole = |memory: &Memory| match &allocations[memory.storage] {
            Allocation::Buffer(buffer) => Argument::Buffer(buffer),
            Allocation::Image(image) => Argument::Image(image),
        };
        let arguments =
            launch.arguments.iter().zip(&extras).map(|(it, extra)| match (&it.value, extra) {
                (_, Extra::Part(buffer)) => Argument::Buffer(buffer),
                (_, Extra::Image(image)) => Argument::Image(image),
                (_, Extra::Sampler(sampler)) => Argument::Sampler(sampler),
                (Value::Memory(memory), _) => whole(memory),
                (Value::Bytes(bytes), _) => Argument::Bytes(bytes),
                (Value::Local { bytes }, _) => Argument::Local { bytes: *bytes },
                (Value::Null | Value::Sampler(_), _) => Argument::Null,
            });
        let move_variables = |into_program: bool| {
            launch.variables.iter().try_for_each(|variable| {
                let Value::Memory(memory) = &variable.value else { return Ok(()) };
                let kernel = context.kernel(program, &format!("refcl_move_{}", variable.name))?;
                let range = Range { global: &[memory.range.len()], ..Range::default() };
                context.launch(
                    &kernel,
                    range,
                    &[whole(memory), Argument::Bytes(&[into_program.into()])],
                )
            })
        };
        let sizes = &launch.sizes;
        let [local, offset] =
            [&sizes.local, &sizes.offset].map(|it| it.as_deref().unwrap_or_default());
        let range = Range { global: &sizes.global, local, offset };
        move_variables(true)?;
        context.launch(
            &context.kernel(program, &launch.kernel)?,
            range,
            &arguments.collect::<Vec<_>>(),
        )?;
        move_variables(false)?;
        for (allocation, storage) in allocations.iter().zip(&mut launch.storages) {
            match allocation {
                Allocation::Buffer(buffer) => *storage = context.read(buffer)?.into(),
                Allocation::Image(image) => context.read_image(image, storage)?,
            }
        }
        Ok(launch.storages)
    }
}

/// A kernel that copies a program-scope variable from or to a buffer, which the API cannot do.
fn mover(Binding { name, .. }: &Binding) -> String {
    format!(
        "\nkernel void refcl_move_{name}(global uchar *refcl_bytes, uchar refcl_in) {{
            global uchar *refcl_byte = (global uchar *)&{name} + get_global_id(0);
            if (refcl_in) *refcl_byte = refcl_bytes[get_global_id(0)];
            else refcl_bytes[get_global_id(0)] = *refcl_byte;
        }}\n"
    )
}

fn create(context: &Context, unit: &TranslationUnit) -> Result<Program> {
    let Some(Intermediate { bytes, constants }) = &unit.intermediate else {
        return context.source(unit.text.as_bytes());
    };
    if !refcl_spirv::is_spirv(bytes) {
        return context.binary(bytes);
    }
    let values =
        Vec::from_iter(constants.iter().map(|(&number, bits)| (number, bits.to_le_bytes())));
    let sized = values.iter().filter_map(|(number, value)| {
        Some((*number, value.get(..refcl_spirv::constant_size(bytes, *number)?)?))
    });
    context.spirv(bytes, &Vec::from_iter(sized))
}

fn build(context: &Context, units: &[TranslationUnit]) -> Result<Program> {
    if let [unit] = units
        && unit.headers.is_empty()
    {
        return context.build_program(create(context, unit)?, &unit.options);
    }
    let compile = |unit: &TranslationUnit| {
        let headers =
            unit.headers.iter().map(|(name, text)| Header { name, text: text.as_bytes() });
        context.compile_program(create(context, unit)?, &unit.options, &headers.collect::<Vec<_>>())
    };
    context.link(&units.iter().map(compile).collect::<Result<Vec<_>>>()?)
}

/// An image if every argument that uses the storage sees the whole of it as the same image.
fn allocate(context: &Context, launch: &Launch, index: usize) -> Result<Allocation> {
    let bytes = &launch.storages[index];
    let users = launch.memories().map(|it| it.1).filter(|memory| memory.storage == index);
    let mut layouts =
        users.map(|memory| memory.image.filter(|_| memory.range.len() == bytes.len()));
    match layouts.next().flatten() {
        Some(layout)
            if layout.kind != ImageKind::D1Buffer && layouts.all(|it| it == Some(layout)) =>
        {
            context.image(shape(layout), bytes).map(Allocation::Image)
        }
        _ => context.buffer(bytes).map(Allocation::Buffer),
    }
}

fn extra(
    context: &Context,
    launch: &Launch,
    allocations: &[Allocation],
    value: &Value,
) -> Result<Extra> {
    match value {
        Value::Sampler(sampler) => {
            let addressing = match sampler.addressing {
                Addressing::None => sys::CL_ADDRESS_NONE,
                Addressing::ClampToEdge => sys::CL_ADDRESS_CLAMP_TO_EDGE,
                Addressing::Clamp => sys::CL_ADDRESS_CLAMP,
                Addressing::Repeat => sys::CL_ADDRESS_REPEAT,
                Addressing::MirroredRepeat => sys::CL_ADDRESS_MIRRORED_REPEAT,
            };
            let filter = match sampler.filter {
                Filter::Nearest => sys::CL_FILTER_NEAREST,
                Filter::Linear => sys::CL_FILTER_LINEAR,
            };
            context.sampler(sampler.normalized, addressing, filter).map(Extra::Sampler)
        }
        Value::Memory(Memory { storage, range, image, .. }) => {
            let Allocation::Buffer(whole) = &allocations[*storage] else { return Ok(Extra::None) };
            let is_part = range.len() < launch.storages[*storage].len();
            let part =
                is_part.then(|| context.sub_buffer(whole, range.start, range.len())).transpose()?;
            match image {
                Some(layout) => context
                    .image_in_buffer(shape(*layout), part.as_ref().unwrap_or(whole))
                    .map(Extra::Image),
                None => Ok(part.map_or(Extra::None, Extra::Part)),
            }
        }
        _ => Ok(Extra::None),
    }
}

fn shape(ImageLayout { kind, format, extent, pitch, .. }: ImageLayout) -> ImageShape {
    let kind = match kind {
        ImageKind::D1 => sys::CL_MEM_OBJECT_IMAGE1D,
        ImageKind::D1Buffer => sys::CL_MEM_OBJECT_IMAGE1D_BUFFER,
        ImageKind::D1Array => sys::CL_MEM_OBJECT_IMAGE1D_ARRAY,
        ImageKind::D2 => sys::CL_MEM_OBJECT_IMAGE2D,
        ImageKind::D2Array => sys::CL_MEM_OBJECT_IMAGE2D_ARRAY,
        ImageKind::D3 => sys::CL_MEM_OBJECT_IMAGE3D,
    };
    let format = sys::cl_image_format {
        image_channel_order: format.order as u32,
        image_channel_data_type: format.channel_type as u32,
    };
    ImageShape { kind, format, extent, pitch }
}
