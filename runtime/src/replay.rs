//! Runs what a launch file describes, for `refcl launch` and `refcl compare`.

use refcl_explain::results::{LastWrites, Watched, Write};
use refcl_interp::{NdRange, Observer, View, WorkItem};
use refcl_ir::Function;
use refcl_launch::{Launch, Memory, Storage, Value};

use crate::execute::Invocation;
use crate::stack::on_large_stack;
use crate::{Argument, Buffer, Image, Outcome, Program, Range, Result, ensure};

const FOLLOWS_NO_CHILDREN: &str =
    "refcl cannot judge the results of a kernel that uses device queues";

/// A launch whose memory has been filled.
pub struct Replay {
    invocation: Invocation,
    storages: Vec<Buffer>,
}

/// Who wrote a byte.
#[derive(Clone, Debug)]
pub struct Writer {
    pub work_item: WorkItem,
    /// `FILE:LINE:COLUMN`
    pub location: String,
    pub line: u32,
    pub line_text: String,
    /// The locations of the calls that led there, innermost first.
    pub calls: Vec<String>,
}

impl Replay {
    /// `launch` must have been bound to the program's module.
    pub fn new(program: &Program, launch: &Launch) -> Result<Self> {
        let storages = launch.storages.iter().map(|bytes| Buffer::from_slice(bytes));
        let mut storages = storages.collect::<Result<Vec<_>>>()?;
        for variable in &launch.variables {
            if let Value::Memory(memory) = &variable.value
                && let Some((_, view)) =
                    program.variables().find(|it| *it.0.variable.name == variable.name)
            {
                view.write(0, memory.bytes(&launch.storages));
                storages[memory.storage].view = view.clone();
            }
        }
        let argument = |value: &Value| {
            Ok(match value {
                Value::Bytes(bytes) => Argument::bytes(bytes),
                Value::Null => Argument::null(),
                Value::Local { bytes } => Argument::local(*bytes),
                Value::Sampler(sampler) => (*sampler).into(),
                Value::Memory(Memory {
                    storage, range, permission, image, is_unwritten, ..
                }) => {
                    let part = storages[*storage].part(range.start, range.len())?;
                    if *is_unwritten {
                        part.view.forget(0..range.len())?;
                    }
                    let pixels = part.with_permission(*permission);
                    match *image {
                        Some(layout) => (&Image { pixels, layout }).into(),
                        None => (&pixels).into(),
                    }
                }
            })
        };
        let arguments =
            launch.arguments.iter().map(|it| argument(&it.value)).collect::<Result<_>>()?;
        let sizes = &launch.sizes;
        let range = Range::of(&sizes.global, sizes.local.as_deref(), sizes.offset.as_deref());
        Ok(Self {
            invocation: program.kernel(&launch.kernel)?.invocation(range, arguments)?,
            storages,
        })
    }

    /// Also gives what each of the launch's storages holds afterwards.
    pub fn run(self) -> Result<(Outcome, Vec<Storage>)> {
        let outcome = on_large_stack(|| self.invocation.execute())?;
        Ok((outcome, self.contents()?))
    }

    fn contents(&self) -> Result<Vec<Storage>> {
        self.storages.iter().map(|buffer| Ok(buffer.view.to_vec(0)?.into())).collect()
    }

    /// The launch's sizes, with refcl's choice of groups if it leaves them open.
    pub fn range(&self) -> NdRange {
        self.invocation.range
    }

    pub fn sub_group_size(&self) -> u32 {
        self.invocation.kernel.sub_group_size()
    }

    /// Runs `function` in the kernel's place. `observer` is given the launch and its storages.
    /// If the launch ends early, there are no results.
    pub fn run_observed<O: Observer>(
        self,
        function: Function,
        observer: impl FnOnce(&refcl_interp::Launch, &[&View]) -> O,
    ) -> Result<(O, Option<Vec<Storage>>)> {
        ensure!(
            !self.invocation.kernel.uses_device_queues(),
            InvalidOperation,
            "{FOLLOWS_NO_CHILDREN}"
        );
        let (observer, outcome) =
            self.substitute(function, self.invocation.threads, |launch, storages| {
                let observer = observer(launch, storages);
                let outcome = launch.run(&[&observer])?;
                Ok((observer, outcome))
            })?;
        Ok((observer, (!outcome.aborted).then(|| self.contents()).transpose()?))
    }

    /// Gives `run` the engine's launch, with `function` in the kernel's place, and its storages. No check
    /// and no output knows of it.
    pub(crate) fn substitute<T>(
        &self,
        function: Function,
        threads: usize,
        run: impl FnOnce(&refcl_interp::Launch, &[&View]) -> Result<T>,
    ) -> Result<T> {
        let Invocation { kernel, range, arguments, indirect, .. } = &self.invocation;
        on_large_stack(|| {
            let code = refcl_interp::Kernel::new(kernel.program.0.memory.clone(), function);
            let settings = kernel.engine_settings(threads);
            let launch = refcl_interp::Launch::new(&code, *range, arguments, indirect, settings)?;
            run(&launch, &Vec::from_iter(self.storages.iter().map(|it| &it.view)))
        })
    }

    /// Runs the launch to find the last write to each of these bytes, given by storage and offset.
    pub fn last_writers(mut self, bytes: &[(usize, usize)]) -> Result<Vec<Option<Writer>>> {
        self.invocation.threads = 1;
        let watched = bytes.iter().map(|&(storage, offset)| {
            let address = self.storages[storage].view.address() + offset as u64;
            Watched { addresses: address..address + 1, last_bits: None }
        });
        let kernel = &self.invocation.kernel;
        let prepared = self.invocation.prepare(kernel.device().checks(kernel.name()))?;
        let writes = on_large_stack(|| {
            let launch = self.invocation.engine_launch(prepared)?;
            let writes = LastWrites::new(&launch, watched);
            self.invocation.run(prepared, &launch, &[&writes], None)?;
            Ok(writes.into_writes())
        })?;
        let source = &self.invocation.kernel.program.module().source;
        let function = prepared.kernel.function();
        let writer = |Write { item, site, .. }| Writer {
            work_item: item.in_range(&self.invocation.range),
            location: source.location(site.span),
            line: source.line(site.span),
            line_text: source.line_text(site.span).trim().into(),
            calls: function.calls_to(site).map(|call| source.location(call.site.span)).collect(),
        };
        Ok(writes.into_iter().map(|write| write.map(writer)).collect())
    }
}
