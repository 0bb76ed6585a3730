//! Copies a launch's inputs before it runs, and its outputs afterwards.

use std::collections::HashMap;
use std::ops::Range;

use refcl_builtins::types::{AddressSpace, Permission};
use refcl_interp::{Argument, OutOfMemory, View, zeroed_bytes};
use refcl_ir::{Global, TranslationUnit};
use refcl_launch::{Binding, Element, Launch, Memory, Sizes, Value};

use crate::Program;
use crate::execute::Invocation;

/// A launch with its inputs, and the memory to read its outputs from.
pub struct Recording<'a> {
    launch: Launch,
    /// One for each of the launch's memories.
    views: Vec<&'a View>,
    program: &'a Program,
    incomplete: Option<String>,
}

fn host_range(view: &View) -> Range<usize> {
    let start = view.host_pointer().addr();
    start..start + view.len()
}

/// The stretches of host memory that the views cover. Views that overlap share one.
fn stretches<'a>(views: impl Iterator<Item = &'a View>) -> Vec<Range<usize>> {
    let mut ranges: Vec<_> = views.map(host_range).collect();
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, merged| {
        let overlaps = next.start < merged.end;
        merged.end = if overlaps { merged.end.max(next.end) } else { merged.end };
        overlaps
    });
    ranges
}

/// A capture keeps a source under another name, which `__FILE__` must not show.
fn under_its_name(unit: &TranslationUnit) -> TranslationUnit {
    let mut unit = unit.clone();
    let mut texts = std::iter::once(&*unit.text).chain(unit.headers.values().map(|it| &**it));
    if texts.any(|text| text.contains("__FILE__")) {
        let name = unit.name.replace('\\', "\\\\").replace('"', "\\\"");
        unit.text =
            format!("#line 1 \"{name}\"\n{}", unit.text.trim_start_matches('\u{feff}')).into();
    }
    unit
}

impl<'a> Recording<'a> {
    pub fn start(invocation: &'a Invocation) -> Result<Self, OutOfMemory> {
        let Invocation { kernel, range, arguments, .. } = invocation;
        let source = &kernel.program.module().source;
        let used =
            |sizes: [u64; 3]| sizes.map(|it| it as usize)[..range.dimensions.into()].to_vec();
        let launch = Launch {
            units: source.units.iter().map(under_its_name).collect(),
            kernel: kernel.entry_name().into(),
            sizes: Sizes {
                global: used(range.global),
                local: Some(used(range.local.map(u64::from))),
                offset: (range.offset != [0; 3]).then(|| used(range.offset)),
            },
            storages: Vec::new(),
            arguments: Vec::new(),
            variables: Vec::new(),
        };
        let mut recording =
            Self { launch, views: Vec::new(), program: &kernel.program, incomplete: None };
        let views = arguments.iter().filter_map(|argument| match argument {
            Argument::Buffer { view, .. } | Argument::Image { view, .. } => Some(view),
            _ => None,
        });
        let variables = || kernel.program.variables();
        let mut stretches: Vec<_> = (stretches(views.chain(variables().map(|it| it.1)))
            .into_iter())
        .map(|stretch| (stretch, None))
        .collect();
        for (parameter, argument) in kernel.info().parameters.iter().zip(arguments) {
            let mut element = Element::of(source, parameter.ty);
            let value = match argument {
                Argument::Bytes(bytes) => Value::Bytes(bytes.clone()),
                Argument::Local { bytes } => Value::Local { bytes: *bytes },
                Argument::Sampler(sampler) => Value::Sampler(*sampler),
                Argument::Buffer { view, offset, permission } if *offset < view.len() => {
                    let memory = recording.memory(&mut stretches, view, *offset)?;
                    Value::Memory(Memory { permission: *permission, ..memory })
                }
                Argument::Image { view, layout } => {
                    element = Element::of_pixel(layout);
                    Value::Memory(Memory {
                        image: Some(*layout),
                        ..recording.memory(&mut stretches, view, 0)?
                    })
                }
                Argument::Address(0) => Value::Null,
                Argument::Address(_) | Argument::Buffer { .. } => {
                    recording.incomplete =
                        Some(format!("'{}' points to no memory", parameter.name));
                    Value::Null
                }
            };
            recording.launch.arguments.push(Binding {
                name: parameter.name.clone(),
                element,
                value,
            });
        }
        for (global, view) in variables() {
            let (name, element) =
                (global.variable.name.to_string(), Element::of(source, global.variable.ty));
            let value = Value::Memory(recording.memory(&mut stretches, view, 0)?);
            recording.launch.variables.push(Binding { name, element, value });
        }
        Ok(recording)
    }

    /// Copies the view into its stretch's storage. Storages are numbered as they are first used,
    /// so that a file does not depend on where the host put its memory.
    fn memory(
        &mut self,
        stretches: &mut [(Range<usize>, Option<usize>)],
        view: &'a View,
        offset: usize,
    ) -> Result<Memory, OutOfMemory> {
        let (host, storages) = (host_range(view), &mut self.launch.storages);
        let (stretch, storage) = (stretches.iter_mut().find(|it| it.0.contains(&host.start)))
            .expect("the stretches cover every view");
        if storage.is_none() {
            storages.push(zeroed_bytes(stretch.len())?.into());
        }
        let storage = *storage.get_or_insert(storages.len() - 1);
        let (start, end) = (host.start - stretch.start, host.end - stretch.start);
        view.read(0, &mut storages[storage][start..end]);
        self.views.push(view);
        Ok(Memory::new(storage, start + offset..end, Permission::ReadWrite))
    }

    /// Adds the outputs, and drops the variables that have kept their initial values throughout.
    /// Also says what could not be recorded, if anything.
    pub fn finish(self) -> Result<(Launch, Option<String>), OutOfMemory> {
        let Self { mut launch, views, program, mut incomplete } = self;
        let bindings = launch.arguments.iter_mut().chain(&mut launch.variables);
        let memories = bindings.filter_map(|binding| match &mut binding.value {
            Value::Memory(memory) => Some(memory),
            _ => None,
        });
        for (memory, view) in memories.zip(views) {
            memory.expected = Some(view.to_vec(view.len() - memory.range.len())?);
        }
        let mut namesakes: HashMap<&str, usize> = HashMap::new();
        for (global, _) in program.variables() {
            *namesakes.entry(&global.variable.name).or_default() += 1;
        }
        let mut globals = program.variables();
        launch.variables.retain(|Binding { name, value, .. }| {
            let (Some((global, _)), Value::Memory(memory)) = (globals.next(), value) else {
                return false;
            };
            let before = memory.bytes(&launch.storages);
            let is_needed =
                memory.expected.as_deref() != Some(before) || before != program.initial(global);
            let is_ambiguous = namesakes[name.as_str()] > 1;
            if is_needed && is_ambiguous {
                incomplete = Some(format!("several variables have the name '{name}'"));
            }
            is_needed && !is_ambiguous
        });
        Ok((launch, incomplete))
    }
}

impl Program {
    /// The program-scope variables that kernels can change.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (&Global, &View)> {
        let globals = self.module().globals.iter();
        let globals =
            globals.filter(|(_, global)| global.space == AddressSpace::Global && global.size > 0);
        globals.filter_map(|(id, global)| Some((global, self.0.memory.variable(id)?)))
    }

    /// What a variable held when the program was loaded.
    fn initial(&self, global: &Global) -> Vec<u8> {
        let mut bytes = global.contents.clone();
        bytes.resize(global.size as usize, 0);
        for relocation in &global.relocations {
            let target = self.0.memory.variable(relocation.target).map_or(0, View::address);
            let address = target.wrapping_add_signed(relocation.addend).to_le_bytes();
            bytes[relocation.offset as usize..][..address.len()].copy_from_slice(&address);
        }
        bytes
    }
}
