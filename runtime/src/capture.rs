//! Records launches as they run, for `REFCL_CAPTURE`.

use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use refcl_builtins::types::{AddressSpace, Permission};
use refcl_interp::{Argument, OutOfMemory, View, zeroed_bytes};
use refcl_ir::{Global, SourceInfo, SourceTypeId, TypeShape};
use refcl_launch::{Binding, Conditions, Element, Launch, Memory, Recorder, Sizes, Value};

use crate::execute::Invocation;
use crate::{Outcome, Profile, Program, Result};

#[derive(Debug)]
pub(crate) struct Capture {
    folder: PathBuf,
    recorder: OnceLock<io::Result<Recorder>>,
}

impl Capture {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, recorder: OnceLock::new() }
    }

    /// Records the launch that `run` makes. The program goes on even if the disk is full.
    pub fn around(
        &self,
        invocation: &Invocation,
        run: impl FnOnce() -> Result<Outcome>,
    ) -> Result<Outcome> {
        let recording = Recording::start(invocation).map_err(io::Error::other);
        let outcome = run()?;
        if let Err(cause) = recording.and_then(|it| self.write(invocation, it, &outcome)) {
            let (kernel, folder) = (invocation.kernel.name(), self.folder.display());
            let _ = writeln!(io::stderr(), "refcl: cannot capture '{kernel}' in {folder}: {cause}");
        }
        Ok(outcome)
    }

    fn write(
        &self,
        invocation: &Invocation,
        mut recording: Recording,
        outcome: &Outcome,
    ) -> io::Result<()> {
        if outcome.aborted {
            recording.incomplete = Some("a fault ended it early".into());
        }
        let recorder = self.recorder.get_or_init(|| Recorder::new(&self.folder));
        let recorder = recorder.as_ref().map_err(|cause| io::Error::other(cause.to_string()))?;
        let (launch, incomplete) = recording.finish().map_err(io::Error::other)?;
        let settings = invocation.kernel.device().settings();
        let profile = (settings.profile != Profile::default()).then(|| settings.profile.to_toml());
        let profile = profile.transpose().map_err(io::Error::other)?;
        recorder.record(&launch, &Conditions { profile, seed: settings.seed, incomplete })
    }
}

/// A launch with its inputs, and the memory to read its outputs from.
struct Recording<'a> {
    launch: Launch,
    /// One for each of the launch's memories.
    views: Vec<&'a View>,
    /// One for each of the launch's variables.
    globals: Vec<&'a Global>,
    source: &'a SourceInfo,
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

impl<'a> Recording<'a> {
    fn start(invocation: &'a Invocation) -> Result<Self, OutOfMemory> {
        let Invocation { kernel, range, arguments, .. } = invocation;
        let source = &kernel.program.module().source;
        let used =
            |sizes: [u64; 3]| sizes.map(|it| it as usize)[..range.dimensions.into()].to_vec();
        let launch = Launch {
            units: source.units.clone(),
            kernel: kernel.name().into(),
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
            Self { launch, views: Vec::new(), globals: Vec::new(), source, incomplete: None };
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
            if !invocation.indirect.is_empty() && points_to_pointers(source, parameter.ty) {
                recording.incomplete =
                    Some(format!("'{}' leads to other pointers", parameter.name));
            }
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
            recording.globals.push(global);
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
    fn finish(self) -> Result<(Launch, Option<String>), OutOfMemory> {
        let Self { mut launch, views, globals, source, mut incomplete } = self;
        let bindings = launch.arguments.iter_mut().chain(&mut launch.variables);
        let memories = bindings.filter_map(|binding| match &mut binding.value {
            Value::Memory(memory) => Some(memory),
            _ => None,
        });
        for (memory, view) in memories.zip(views) {
            memory.expected = Some(view.to_vec(view.len() - memory.range.len())?);
        }
        let (mut globals, mut names) = (globals.into_iter(), Vec::new());
        launch.variables.retain(|variable| {
            let (Some(global), Value::Memory(memory)) = (globals.next(), &variable.value) else {
                return false;
            };
            let before = memory.bytes(&launch.storages);
            let is_first_of_its_name = !names.contains(&variable.name);
            names.push(variable.name.clone());
            let has_pointers = has_pointers(source, global.variable.ty);
            if is_initial(global, before)
                && (has_pointers || memory.expected.as_deref() == Some(before))
            {
                return false;
            } else if has_pointers || !is_first_of_its_name {
                incomplete = Some(format!("the variable '{}' cannot be restored", variable.name));
            }
            is_first_of_its_name
        });
        Ok((launch, incomplete))
    }
}

/// Pointers that an initialiser sets are not looked at.
fn is_initial(global: &Global, bytes: &[u8]) -> bool {
    let mut initial = global.contents.clone();
    initial.resize(bytes.len(), 0);
    for relocation in &global.relocations {
        let pointer = relocation.offset as usize..relocation.offset as usize + size_of::<u64>();
        initial[pointer.clone()].copy_from_slice(&bytes[pointer]);
    }
    initial == bytes
}

fn has_pointers(source: &SourceInfo, ty: SourceTypeId) -> bool {
    let (mut pending, mut seen) = (vec![ty], std::collections::HashSet::new());
    while let Some(ty) = pending.pop() {
        match &source.types[ty].shape {
            _ if !seen.insert(ty) => {}
            TypeShape::Pointer { .. } => return true,
            TypeShape::Array { element, .. } => pending.push(*element),
            TypeShape::Record(members) => pending.extend(members.iter().map(|member| member.ty)),
            TypeShape::Numbers { .. } | TypeShape::Opaque => {}
        }
    }
    false
}

fn points_to_pointers(source: &SourceInfo, ty: SourceTypeId) -> bool {
    match source.types[ty].shape {
        TypeShape::Pointer { pointee, .. } => has_pointers(source, pointee),
        _ => has_pointers(source, ty),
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
}
