//! Runs what a launch file describes, for `refcl launch` and `refcl compare`.

use parking_lot::Mutex;
use refcl_interp::{
    AtomicAccess, BatchObserver, BatchShape, Direction, MemoryAccess, NdRange, Observer, View,
    WorkItem,
};
use refcl_ir::{Function, Site};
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
        let Invocation { kernel, range, arguments, indirect, threads, .. } = &self.invocation;
        ensure!(!kernel.uses_device_queues(), InvalidOperation, "{FOLLOWS_NO_CHILDREN}");
        let (observer, outcome) = on_large_stack(|| {
            let code = refcl_interp::Kernel::new(kernel.program.0.memory.clone(), function);
            let settings = kernel.engine_settings(*threads);
            let launch = refcl_interp::Launch::new(&code, *range, arguments, indirect, settings)?;
            let observer =
                observer(&launch, &Vec::from_iter(self.storages.iter().map(|it| &it.view)));
            let outcome = launch.run(&[&observer])?;
            Ok((observer, outcome))
        })?;
        Ok((observer, (!outcome.aborted).then(|| self.contents()).transpose()?))
    }

    /// Runs the launch to find the last write to each of these bytes, given by storage and offset.
    pub fn last_writers(mut self, bytes: &[(usize, usize)]) -> Result<Vec<Option<Writer>>> {
        // Only on one thread is the last write that is seen also the last one that is made.
        self.invocation.threads = 1;
        let address = |&(storage, offset): &(usize, usize)| {
            self.storages[storage].view.address() + offset as u64
        };
        let mut addresses: Vec<_> = bytes.iter().map(address).zip(0..).collect();
        addresses.sort();
        let kernel = &self.invocation.kernel;
        let prepared = self.invocation.prepare(kernel.device().checks(kernel.name()))?;
        let writes = on_large_stack(|| {
            let launch = self.invocation.engine_launch(prepared)?;
            let writes = Mutex::new(vec![None; addresses.len()]);
            let watch = WriteWatch { launch: &launch, addresses: &addresses, writes: &writes };
            self.invocation.run(prepared, &launch, &[&watch], None)?;
            Ok(writes.into_inner())
        })?;
        let source = &self.invocation.kernel.program.module().source;
        let function = prepared.kernel.function();
        let writer = |(work_item, site @ Site { span, .. })| Writer {
            work_item,
            location: source.location(span),
            line: source.line(span),
            line_text: source.line_text(span).trim().into(),
            calls: function.calls_to(site).map(|call| source.location(call.site.span)).collect(),
        };
        Ok(writes.into_iter().map(|write| write.map(writer)).collect())
    }
}

/// Notes the latest write to each of some addresses.
#[derive(Clone, Copy)]
struct WriteWatch<'a> {
    launch: &'a refcl_interp::Launch<'a>,
    /// In order, each with its index in `writes`.
    addresses: &'a [(u64, usize)],
    writes: &'a Mutex<Vec<Option<(WorkItem, Site)>>>,
}

struct BatchWriteWatch<'a>(WriteWatch<'a>, BatchShape);

impl Observer for WriteWatch<'_> {
    fn batch(&self, shape: BatchShape, _: u64) -> Box<dyn BatchObserver + '_> {
        Box::new(BatchWriteWatch(*self, shape))
    }
}

impl BatchObserver for BatchWriteWatch<'_> {
    fn access(&mut self, access: &MemoryAccess, _: &dyn refcl_interp::Memory) {
        if access.direction == Direction::Write {
            self.note(access);
        }
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        self.note(&MemoryAccess { mask: atomic.wrote, ..atomic.access });
    }
}

impl BatchWriteWatch<'_> {
    fn note(&self, write: &MemoryAccess) {
        let Self(watch, shape) = self;
        let Some(view) = &watch.launch.allocations[write.allocation].view else { return };
        for lane in write.mask.lanes() {
            let start = view.address() + write.offset(lane);
            let from_start = &watch.addresses[watch.addresses.partition_point(|it| it.0 < start)..];
            for &(_, index) in from_start.iter().take_while(|it| it.0 < start + write.bytes) {
                let work_item = shape.work_item(&watch.launch.range, lane);
                watch.writes.lock()[index] = Some((work_item, write.site));
            }
        }
    }
}
