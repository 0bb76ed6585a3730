//! Carries out the [`QueueCall`]s of one launch, lane by lane, and notes those that go wrong.

use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};

use parking_lot::Mutex;
use refcl_builtins::types::AddressSpace;
use refcl_checks::{Describer, Finding, Kind, pointed_to};
use refcl_interp::{
    AllocationId, Argument as Value, BatchObserver, BatchShape, Column, Direction, Launch, Memory,
    Observer, Probe, View, saturating_usize,
};
use refcl_ir::queue::{EXECUTION_TIME, EnqueueFlags, EnqueueStatus, NULL_EVENT, QueueCall};
use refcl_ir::{FuncId, KernelParameter, ParameterKind, Site};

use super::refusal::Refusal;
use super::schedule::{Caller, Command, Id};
use super::{DeviceQueues, Family};
use crate::execute::Invocation;
use crate::{Argument, Permission, Range, Sampler, Status};

const EVENT_BYTES: usize = size_of::<u64>();

type RefusalKey = (Site, Discriminant<Refusal>);

pub struct Calls<'a> {
    family: &'a Family<'a>,
    id: Id,
    launch: &'a Launch<'a>,
    /// Whether the program was built with `-g`.
    tells_why: bool,
    /// The first of each kind at each place, numbered as they came. Only ordered calls are refused, so
    /// that is repeatable.
    refusals: Mutex<HashMap<RefusalKey, (usize, Finding)>>,
}

impl<'a> Calls<'a> {
    pub fn new(family: &'a Family<'a>, id: Id, launch: &'a Launch<'a>) -> Self {
        let units = &launch.kernel.program().module().source.units;
        let tells_why = units.iter().any(|it| it.options.split_whitespace().any(|it| it == "-g"));
        Self { family, id, launch, tells_why, refusals: Mutex::default() }
    }

    /// The failures that the specification provides for are warnings, for the checks alone.
    pub fn into_findings(self, is_checked: bool) -> impl Iterator<Item = Finding> + use<> {
        let mut findings = Vec::from_iter(self.refusals.into_inner().into_values());
        findings.sort_by_key(|&(position, _)| position);
        let findings = findings.into_iter().map(|(_, finding)| finding);
        findings.filter(move |it| is_checked || it.severity == it.kind.severity())
    }
}

impl Observer for Calls<'_> {
    fn batch(&self, shape: BatchShape, _turn: u64) -> Box<dyn BatchObserver + '_> {
        Box::new(Batch { calls: self, shape })
    }
}

struct Batch<'a> {
    calls: &'a Calls<'a>,
    shape: BatchShape,
}

impl BatchObserver for Batch<'_> {
    fn watches(&self, _allocation: AllocationId, _direction: Direction) -> bool {
        false
    }

    fn queue_call(&mut self, call: QueueCall, probe: &mut Probe, memory: &dyn Memory) -> bool {
        let (Self { calls, shape }, Probe { mask, operands, site, .. }) = (&*self, &*probe);
        let (mask, operands, site, mut has_changed) = (*mask, *operands, *site, false);
        for lane in mask.lanes() {
            let mut one = Call { calls, shape: *shape, site, lane, operands, memory };
            let outcome = one.carry_out(call);
            has_changed |= outcome.is_ok() && call.is_ordered() && call != QueueCall::IsValid;
            let status =
                outcome.as_ref().map_or_else(|it| one.refuse(it), |_| EnqueueStatus::Success);
            let value = outcome.unwrap_or(NULL_EVENT);
            match call.results().len() {
                0 => {}
                1 => probe.result(0)[lane] = value,
                _ => {
                    probe.result(0)[lane] = (status as i32 as u32).into();
                    probe.result(1)[lane] = value;
                }
            }
        }
        has_changed
    }
}

/// One work-item's call.
struct Call<'a> {
    calls: &'a Calls<'a>,
    shape: BatchShape,
    site: Site,
    lane: usize,
    /// Those that are still to be read.
    operands: &'a [Column<'a>],
    memory: &'a dyn Memory,
}

/// An `ndrange_t`.
struct Sizes {
    dimensions: u64,
    offset: [usize; 3],
    global: [usize; 3],
    local: [usize; 3],
}

impl Sizes {
    fn range(&self) -> Result<Range<'_>, Refusal> {
        let used @ 1..=3 = self.dimensions as usize else {
            return Err(Refusal::Range(format!("it has {} dimensions", self.dimensions)));
        };
        let local = Some(&self.local[..used]).filter(|sizes| sizes.iter().any(|&it| it != 0));
        Ok(Range::of(&self.global[..used], local, Some(&self.offset[..used])))
    }
}

impl Call<'_> {
    /// Gives the last of its results, if it has any.
    fn carry_out(&mut self, call: QueueCall) -> Result<u64, Refusal> {
        let Calls { family, id, .. } = *self.calls;
        let (profile, schedule) =
            (family.root.kernel.device().profile(), || family.schedule.lock());
        let nothing = |()| 0;
        match call {
            QueueCall::Launch(block) => {
                let command = self.command()?;
                let launch = Some(self.child(block)?);
                schedule().enqueue(self.caller(), Command { launch, ..command })
            }
            QueueCall::Marker => match self.command()? {
                Command { wait_list, .. } if wait_list.is_empty() => Err(Refusal::WaitList),
                command => schedule().enqueue(self.caller(), command),
            },
            QueueCall::NewUserEvent => schedule().new_user_event(self.caller()),
            QueueCall::Retain => schedule().retain(self.number()).map(nothing),
            QueueCall::Release => schedule().release(self.number()).map(nothing),
            QueueCall::IsValid => Ok(schedule().is_valid(self.number()).into()),
            QueueCall::SetStatus => {
                schedule().set_status(self.number(), self.number() as i32, id).map(nothing)
            }
            QueueCall::Profile => {
                let (event, EXECUTION_TIME) = (self.number(), self.number()) else {
                    return Err(Refusal::NotProfilable);
                };
                let place = self.place_for_times().ok_or(Refusal::NoRoomForTimes)?;
                schedule().profile(event, place).map(nothing)
            }
            QueueCall::DefaultQueue => Ok(family.root.queues.default),
            QueueCall::MaxGroupSize => Ok(profile.max_work_group_size as u64),
            QueueCall::GroupSizeMultiple => Ok(profile.sub_group_size.into()),
            QueueCall::SubGroupCount | QueueCall::MaxSubGroupSize => {
                let sizes = self.sizes();
                let range =
                    sizes.range().ok().and_then(|it| it.resolve_with(None, false, profile).ok());
                let (items, size) =
                    (range.map_or(0, |it| it.group_size() as u64), profile.sub_group_size.into());
                Ok(if call == QueueCall::SubGroupCount { items.div_ceil(size) } else { size })
            }
        }
    }

    fn number(&mut self) -> u64 {
        self.operands.split_off_first().map_or(0, |column| column.get(self.lane))
    }

    fn pointer(&mut self) -> (AllocationId, u64) {
        let target = pointed_to(self.operands, self.lane, self.memory);
        self.operands = &self.operands[2..];
        target
    }

    fn sizes(&mut self) -> Sizes {
        let dimensions = self.number();
        let [offset, global, local] =
            [(); 3].map(|()| [(); 3].map(|()| saturating_usize(self.number())));
        Sizes { dimensions, offset, global, local }
    }

    fn read(&self, (allocation, offset): (AllocationId, u64), bytes: u64) -> Option<Vec<u8>> {
        let fits = bytes <= self.calls.launch.allocations[allocation].size;
        let mut contents = fits.then(|| vec![0; bytes as usize])?;
        (bytes == 0 || self.memory.read(allocation, self.lane, offset, &mut contents))
            .then_some(contents)
    }

    fn place_for_times(&mut self) -> Option<View> {
        let (allocation, offset) = self.pointer();
        let allocation = &self.calls.launch.allocations[allocation];
        let view =
            allocation.view.as_ref().filter(|_| allocation.permission != Permission::ReadOnly);
        view?.part(saturating_usize(offset), size_of::<[u64; 2]>())
    }

    fn command(&mut self) -> Result<Command, Refusal> {
        let (queue, count, list, wants_event) =
            (self.number(), self.number(), self.pointer(), self.number() != 0);
        let is_null = list.1 == 0 && self.calls.launch.allocations[list.0].size == 0;
        if !self.calls.family.root.queues.sizes.contains_key(&queue) {
            return Err(Refusal::NoSuchQueue);
        }
        if is_null != (count == 0) || count > DeviceQueues::MAX_EVENTS.into() {
            return Err(Refusal::WaitList);
        }
        let events = self.read(list, count * EVENT_BYTES as u64).ok_or(Refusal::ShortWaitList)?;
        let wait_list = events.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        Ok(Command { queue, wait_list, wants_event, launch: None })
    }

    fn child(&mut self, block: FuncId) -> Result<Invocation, Refusal> {
        let (flags, sizes) = (self.number(), self.sizes());
        if flags > EnqueueFlags::WaitGroup as u64 {
            return Err(Refusal::UnknownFlags(flags));
        }
        let Family { root, memory, .. } = self.calls.family;
        let kernel = root.kernel.program.block(block);
        let arguments =
            kernel.info().parameters.iter().map(|it| self.argument(it).map(Argument::new));
        let arguments = arguments.collect::<Result<_, _>>()?;
        let invocation = kernel.invocation(sizes.range()?, arguments).map_err(|error| {
            use Status::*;
            match error.status {
                InvalidGlobalWorkSize
                | InvalidGlobalOffset
                | InvalidWorkGroupSize
                | InvalidWorkItemSize => Refusal::Range(error.message),
                _ => Refusal::Resources(error.message),
            }
        })?;
        let Caller { kernel: parent, mut place, .. } = self.caller();
        place.message =
            format!("'{}' was enqueued here, by {} of '{parent}'", kernel.name(), place.message);
        Ok(Invocation {
            indirect: memory.clone(),
            threads: root.threads,
            label: root.label.clone(),
            stop: root.stop.clone(),
            origin: Some(place.into()),
            ..invocation
        })
    }

    fn argument(&mut self, parameter: &KernelParameter) -> Result<Value, Refusal> {
        let launch = self.calls.launch;
        let unreadable = || Refusal::Resources(format!("'{}' cannot be captured", parameter.name));
        Ok(match parameter.kind {
            ParameterKind::Numbers { element, count } => {
                let numbers = (0..count).map(|_| self.number().to_le_bytes());
                let mut bytes =
                    Vec::from_iter(numbers.flat_map(|it| it.into_iter().take(element.bytes())));
                bytes.resize(element.bytes() * usize::from(count).next_power_of_two(), 0);
                Value::Bytes(bytes)
            }
            ParameterKind::Aggregate { size, .. } => {
                let pointer = self.pointer();
                let bytes = self.read(pointer, size).ok_or_else(unreadable)?;
                if bytes
                    .as_chunks()
                    .0
                    .iter()
                    .any(|&word| self.is_unshared(u64::from_le_bytes(word)))
                {
                    return Err(Refusal::CapturesUnshared(parameter.name.clone()));
                }
                Value::Bytes(bytes)
            }
            ParameterKind::Pointer(AddressSpace::Local) => match self.number() {
                0 => return Err(Refusal::EmptyLocalMemory),
                bytes => Value::Local { bytes: saturating_usize(bytes) },
            },
            ParameterKind::Pointer(_) => {
                let (allocation, offset) = self.pointer();
                let allocation = &launch.allocations[allocation];
                match (allocation.view.clone(), allocation.space) {
                    (Some(view), _) => Value::Buffer {
                        view,
                        offset: saturating_usize(offset),
                        permission: allocation.permission,
                    },
                    (None, AddressSpace::Private | AddressSpace::Local) => {
                        return Err(Refusal::CapturesUnshared(parameter.name.clone()));
                    }
                    (None, _) => Value::Address(offset),
                }
            }
            // In a kernel, an image is the number of its allocation.
            ParameterKind::Image { .. } => {
                let image = launch.allocations.iter().nth(self.number() as usize);
                let argument = image.and_then(|it| Describer::new(launch).argument(it.1.origin));
                argument.ok_or_else(unreadable)?.clone()
            }
            ParameterKind::Sampler => Value::Sampler(Sampler::from_bits(self.number() as u32)),
        })
    }

    /// Whether a word is an address in private or local memory. Those are too rare for a number to be one by chance.
    fn is_unshared(&self, word: u64) -> bool {
        let (allocation, offset) = self.memory.locate(word);
        let allocation = &self.calls.launch.allocations[allocation];
        matches!(allocation.space, AddressSpace::Private | AddressSpace::Local)
            && offset < allocation.size
    }

    fn work_item(&self) -> String {
        let launch = self.calls.launch;
        Describer::new(launch).work_item(self.shape.work_item(&launch.range, self.lane))
    }

    fn caller(&self) -> Caller {
        let describer = Describer::new(self.calls.launch);
        let place = describer.note(self.site, self.work_item()).next().unwrap_or_default();
        Caller { launch: self.calls.id, kernel: describer.function.name.clone(), place }
    }

    /// Notes a refusal, and gives the status that an enqueue has for it.
    fn refuse(&self, refusal: &Refusal) -> EnqueueStatus {
        let mut refusals = self.calls.refusals.lock();
        let position = refusals.len();
        let first = || {
            let (action, help) = refusal.wording();
            let (describer, message) =
                (Describer::new(self.calls.launch), format!("{} {action}", self.work_item()));
            let finding = describer.finding(Kind::EnqueueMisuse, self.site, message, help);
            (position, if refusal.is_specified() { finding.into_warning() } else { finding })
        };
        let entry = refusals.entry((self.site, discriminant(refusal)));
        entry.and_modify(|(_, finding)| finding.count += 1).or_insert_with(first);
        if self.calls.tells_why { refusal.status() } else { EnqueueStatus::Failure }
    }
}
