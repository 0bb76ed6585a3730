//! Fits a description to the kernel that it names, which gives its numbers their types.

use refcl_builtins::image::{ImageKind, ImageLayout, MAX_LEVELS};
use refcl_builtins::types::{AddressSpace, Permission};
use refcl_ir::{KernelInfo, KernelParameter, Module, ParameterKind};

use crate::data::Room;
use crate::description::{ElementType, Entry, ImageEntry, Length, Problem};
use crate::{Binding, Description, Element, Launch, Memory, Mistake, Print, Storage, Value};

impl Description {
    /// `module` is what [`Self::units`] built. No buffer may be larger than `max_size` bytes.
    pub fn bind(&self, module: &Module, max_size: usize) -> Result<Launch, Mistake> {
        let binder = Binder { description: self, module, max_size, storages: Vec::new() };
        binder.launch().map_err(|problem| self.mistake(problem))
    }
}

struct Binder<'a> {
    description: &'a Description,
    module: &'a Module,
    max_size: usize,
    /// The shared buffers come first, in their order.
    storages: Vec<Storage>,
}

impl Entry {
    fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    fn element(&self, declared: Element) -> Element {
        match self.ty {
            ElementType::Declared => declared,
            ElementType::Component => {
                Element::scalar(declared.component().unwrap_or(Element::BYTE))
            }
            ElementType::Given(ty) => Element::scalar(ty),
        }
    }

    /// The size in bytes, which must agree with the one that the kernel fixes, if it does.
    fn size(&self, element: &Element, fixed: Option<usize>) -> Result<Option<usize>, String> {
        let given = self.length.map(|length| match length {
            Length::Elements(count) => count.saturating_mul(element.size()),
            Length::Bytes(bytes) => bytes,
        });
        match (given, fixed) {
            (Some(given), Some(fixed)) if given != fixed => {
                Err(format!("its size must be {fixed} bytes, not {given}"))
            }
            _ => Ok(given.or(fixed)),
        }
    }

    fn describes_memory(&self) -> bool {
        self.within.is_some()
            || self.permission.is_some()
            || self.expected.is_some()
            || self.image.is_some()
    }
}

impl<'a> Binder<'a> {
    fn launch(mut self) -> Result<Launch, Problem> {
        let description = self.description;
        let (kernel, info) = self.kernel().map_err(|cause| (description.kernel_line, cause))?;
        let blame = |entry: &'a Entry, name: &'a str| {
            move |cause: String| (entry.line, format!("{name}: {cause}"))
        };
        for entry in &description.buffers {
            self.shared_buffer(entry).map_err(blame(entry, entry.name()))?;
        }
        let mut arguments = Vec::new();
        for (entry, parameter) in self.entries_of(kernel, info)?.into_iter().zip(&info.parameters) {
            arguments.push(self.argument(entry, parameter).map_err(blame(entry, &parameter.name))?);
        }
        let mut variables = Vec::new();
        for entry in &description.variables {
            variables.push(self.variable(entry).map_err(blame(entry, entry.name()))?);
        }
        Ok(Launch {
            units: self.module.source.units.clone(),
            kernel: kernel.into(),
            sizes: description.sizes.clone(),
            storages: self.storages,
            arguments,
            variables,
        })
    }

    fn kernel(&self) -> Result<(&'a str, &'a KernelInfo), String> {
        let functions = self.module.functions.values();
        let kernels = functions.filter_map(|it| Some((it, it.kernel.as_ref()?)));
        let kernels = Vec::from_iter(kernels.filter(|it| !it.1.is_block));
        let names = kernels.iter().map(|kernel| &*kernel.0.name).collect::<Vec<_>>().join(", ");
        let (function, info) = match (&self.description.kernel, &kernels[..]) {
            (_, []) => return Err("the source has no kernel".into()),
            (None, [only]) => *only,
            (None, _) => return Err(format!("set 'kernel' to one of {names}")),
            (Some(name), _) => *(kernels.iter().find(|it| it.0.entry_name() == name))
                .or_else(|| kernels.iter().find(|it| it.0.name == *name))
                .ok_or(format!("there is no kernel '{name}'; the source has {names}"))?,
        };
        Ok((function.entry_name(), info))
    }

    /// In the order of the parameters.
    fn entries_of(&self, kernel: &str, info: &KernelInfo) -> Result<Vec<&'a Entry>, Problem> {
        let names: Vec<_> = info.parameters.iter().map(|it| it.name.as_str()).collect();
        let signature = format!("{kernel}({})", names.join(", "));
        let mut entries = vec![None; names.len()];
        for (position, entry) in self.description.arguments.iter().enumerate() {
            let (index, cause) = match &entry.name {
                Some(name) => (
                    names.iter().position(|it| it == name),
                    format!("'{name}' is not a parameter of {signature}"),
                ),
                None => (Some(position), format!("this argument is one too many for {signature}")),
            };
            *index.and_then(|index| entries.get_mut(index)).ok_or((entry.line, cause))? =
                Some(entry);
        }
        let given = entries.into_iter().zip(&info.parameters).map(|(entry, parameter)| {
            let KernelParameter { name, type_name, .. } = parameter;
            let cause = format!("there is no argument for '{type_name} {name}' of {signature}");
            entry.ok_or((self.description.arguments_line, cause))
        });
        given.collect()
    }

    fn shared_buffer(&mut self, entry: &Entry) -> Result<(), String> {
        if entry.ty == ElementType::Declared || entry.describes_memory() {
            return Err("a shared buffer has a 'type', a length and data, and nothing else".into());
        }
        self.memory(entry, &entry.element(Element::scalar(Element::BYTE)), None).map(drop)
    }

    fn argument(&mut self, entry: &Entry, parameter: &KernelParameter) -> Result<Binding, String> {
        let mut element = entry.element(Element::of(&self.module.source, parameter.ty));
        let is_memory = !entry.is_null && entry.sampler.is_none();
        let value = match parameter.kind {
            ParameterKind::Sampler => Value::Sampler(
                entry.sampler.ok_or("a sampler needs 'normalized', 'addressing' or 'filter'")?,
            ),
            ParameterKind::Image { kind, permission, .. } => {
                let image = entry.image.as_ref();
                let image =
                    image.ok_or("an image needs 'extent', 'channels' and 'channel_type'")?;
                let (layout, size) = image.layout(kind)?;
                element = entry.element(Element::of_pixel(&layout));
                let memory = self.memory(entry, &element, Some(size))?;
                let memory = memory.quiet_if(permission == Permission::ReadOnly);
                Value::Memory(Memory { image: Some(layout), ..memory })
            }
            ParameterKind::Pointer(AddressSpace::Local) => match entry.size(&element, None)? {
                Some(bytes) if entry.data.is_none() && !entry.describes_memory() => {
                    Value::Local { bytes }
                }
                _ => return Err("local memory takes a 'count' or a 'size', and no data".into()),
            },
            ParameterKind::Pointer(_) if entry.is_null => Value::Null,
            ParameterKind::Pointer(space) if is_memory && entry.image.is_none() => {
                let is_input = parameter.is_const || space == AddressSpace::Constant;
                Value::Memory(self.memory(entry, &element, None)?.quiet_if(is_input))
            }
            ParameterKind::Pointer(_) => return Err("the kernel takes a buffer here".into()),
            ParameterKind::Numbers { .. } | ParameterKind::Aggregate { .. } => {
                let data = entry.data.as_ref().filter(|_| !entry.describes_memory());
                let data =
                    data.ok_or(format!("the kernel takes a plain {}", parameter.type_name))?;
                let size = self.module.source.types[parameter.ty].size as usize;
                Value::Bytes(data.bytes(&self.room(entry, &element, Some(size))?)?)
            }
        };
        Ok(Binding { name: parameter.name.clone(), element, value })
    }

    fn room<'e>(
        &self,
        entry: &Entry,
        element: &'e Element,
        fixed_size: Option<usize>,
    ) -> Result<Room<'e>, String> {
        let takes_bytes = entry.ty == ElementType::Given(Element::BYTE);
        Ok(Room {
            element,
            size: entry.size(element, fixed_size)?,
            max_size: self.max_size,
            takes_bytes,
        })
    }

    fn variable(&mut self, entry: &Entry) -> Result<Binding, String> {
        let mut globals = self.module.globals.values();
        let global = globals
            .find(|it| it.space == AddressSpace::Global && *it.variable.name == *entry.name())
            .ok_or("the program has no global variable of this name")?;
        let element = entry.element(Element::of(&self.module.source, global.variable.ty));
        if entry.data.is_none() || entry.within.is_some() {
            return Err("a variable needs data of its own".into());
        }
        let value = Value::Memory(self.memory(entry, &element, Some(global.size as usize))?);
        Ok(Binding { name: entry.name().into(), element, value })
    }

    fn memory(
        &mut self,
        entry: &Entry,
        element: &Element,
        fixed_size: Option<usize>,
    ) -> Result<Memory, String> {
        let mut room = self.room(entry, element, fixed_size)?;
        let expected = |room: &Room| {
            let bytes = entry.expected.as_ref().map(|data| data.bytes(room));
            bytes.transpose().map_err(|cause| format!("in 'expect', {cause}"))
        };
        let (storage, range) = match (&entry.within, &entry.data) {
            (Some(_), Some(_)) => return Err("a part gets its data from its shared buffer".into()),
            (Some((buffer, start)), None) => self.part(buffer, *start, room.size)?,
            (None, data) => {
                if data.is_none() && room.size.is_none() {
                    room.size = expected(&room)?.as_ref().map(Vec::len);
                }
                let bytes = data.as_ref().map_or_else(|| room.zeroed(), |it| it.bytes(&room))?;
                let place = (self.storages.len(), 0..bytes.len());
                self.storages.push(bytes.into());
                place
            }
        };
        room.size = Some(range.len());
        Ok(Memory {
            expected: expected(&room)?,
            tolerance: entry.tolerance,
            print: entry.print,
            is_unwritten: entry.is_unwritten,
            ..Memory::new(storage, range, entry.permission.unwrap_or(Permission::ReadWrite))
        })
    }

    fn part(
        &self,
        buffer: &str,
        start: usize,
        size: Option<usize>,
    ) -> Result<(usize, std::ops::Range<usize>), String> {
        let storage = self.description.buffers.iter().position(|it| it.name() == buffer);
        let storage = storage.ok_or(format!("there is no '{buffer}' under [buffers]"))?;
        let whole = self.storages[storage].len();
        let end = size.map_or(whole, |size| start.saturating_add(size));
        if start >= end || end > whole {
            return Err(format!("bytes {start} to {end} are no part of the {whole} in '{buffer}'"));
        }
        Ok((storage, start..end))
    }
}

impl Memory {
    fn quiet_if(mut self, is_input: bool) -> Self {
        if is_input && self.print == Print::Summary {
            self.print = Print::Never;
        }
        self
    }
}

impl ImageEntry {
    /// The layout, and the size in bytes.
    fn layout(&self, kind: ImageKind) -> Result<(ImageLayout, usize), String> {
        let (format, coordinates) = (self.format, kind.coordinates());
        if self.extent.len() != coordinates || self.extent.contains(&0) {
            return Err(format!("'extent' needs {coordinates} sizes above zero"));
        }
        let pixel = format.pixel_bytes().ok_or("its channels and their type do not go together")?;
        let extent = std::array::from_fn(|axis| self.extent.get(axis).copied().unwrap_or(1));
        if !extent[0].is_multiple_of(format.clump()) {
            return Err(format!("its width must be a multiple of {}", format.clump()));
        }
        let levels = self.levels;
        if !(1..=MAX_LEVELS).contains(&levels) {
            return Err(format!("'levels' must be from 1 to {MAX_LEVELS}"));
        }
        if levels > 1 && (!self.pitch.is_empty() || format.is_raw() || kind == ImageKind::D1Buffer)
        {
            return Err("an image with levels has no pitch, no raw format and no buffer".into());
        }
        let mut pitch = [pixel; 3];
        for axis in 1..3 {
            let packed = match axis {
                1 => format.row_bytes(extent[0]),
                _ => pitch[1].saturating_mul(extent[1]),
            };
            pitch[axis] = self.pitch.get(axis - 1).copied().unwrap_or(packed);
            if pitch[axis] < packed || !pitch[axis].is_multiple_of(pixel) {
                return Err(format!("a pitch must be whole pixels, and at least {packed} bytes"));
            }
        }
        let layout = ImageLayout { kind, format, extent, pitch, levels };
        Ok((layout, layout.bytes().max(pitch[2].saturating_mul(extent[2]))))
    }
}
