//! Watches whether a launch depends on memory that a capture does not hold.
//!
//! That takes memory whose address the host knows. A kernel may follow a pointer to an allocation
//! that is no argument, or look before the place that an argument points to. And the host may write
//! while the kernel runs, which shows as a byte that has changed though no work-item wrote it.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

use refcl_interp::{
    AllocationId, Argument, AtomicAccess, BatchObserver, BatchShape, Direction, Launch, Memory,
    MemoryAccess, Observer, Origin, OutOfMemory, View,
};
use refcl_launch::Value;

use super::addresses::handles_addresses;

pub struct Reach<'a> {
    launch: &'a Launch<'a>,
    shared: Vec<SharedArgument>,
    has_left_arguments: AtomicBool,
}

struct SharedArgument {
    parameter: usize,
    /// From where it points to the end of its allocation.
    addresses: Range<u64>,
    was_used_before_start: AtomicBool,
    /// A bit for each of its bytes.
    written: Vec<AtomicU8>,
}

impl SharedArgument {
    fn new(parameter: usize, addresses: Range<u64>) -> Result<Self, OutOfMemory> {
        let (mut written, len) =
            (Vec::new(), (addresses.end - addresses.start).div_ceil(8) as usize);
        written.try_reserve_exact(len).map_err(|_| OutOfMemory(len))?;
        written.resize_with(len, AtomicU8::default);
        Ok(Self { parameter, addresses, was_used_before_start: false.into(), written })
    }

    fn holds(&self, bytes: &Range<u64>) -> bool {
        self.addresses.start <= bytes.start && bytes.end <= self.addresses.end
    }

    fn note_write(&self, bytes: &Range<u64>) {
        let start = self.addresses.start;
        let mut offset = bytes.start.saturating_sub(start);
        let end = bytes.end.min(self.addresses.end).saturating_sub(start);
        while offset < end {
            let count = (8 - offset % 8).min(end - offset);
            let bits = (u8::MAX >> (8 - count)) << (offset % 8);
            self.written[(offset / 8) as usize].fetch_or(bits, Relaxed);
            offset += count;
        }
    }

    fn was_changed_by_others(&self, before: &[u8], after: &[u8]) -> bool {
        let was_written = |at: usize| self.written[at / 8].load(Relaxed) >> (at % 8) & 1 == 1;
        (0..before.len()).any(|at| before[at] != after[at] && !was_written(at))
    }
}

impl<'a> Reach<'a> {
    pub fn new(launch: &'a Launch<'a>) -> Result<Self, OutOfMemory> {
        let shared = launch.arguments.iter().enumerate().filter_map(|(index, argument)| {
            let Argument::Buffer { view, offset, .. } = argument else { return None };
            let addresses = view.address() + *offset as u64..view.address() + view.len() as u64;
            (is_shared(launch, view) && !addresses.is_empty())
                .then(|| SharedArgument::new(index, addresses))
        });
        let shared = shared.collect::<Result<_, _>>()?;
        Ok(Self { launch, shared, has_left_arguments: false.into() })
    }

    /// False if the launch can reach no shared memory, and so need not be slowed by watching.
    pub fn has_work(&self) -> bool {
        !self.shared.is_empty() || handles_addresses(self.launch.kernel.function())
    }

    /// What the finished launch depended on besides what is `recorded`, if anything.
    pub fn beyond(&self, recorded: &refcl_launch::Launch) -> Option<String> {
        if self.has_left_arguments.load(Relaxed) {
            return Some("it follows a pointer to shared memory that is no argument".into());
        }
        self.shared.iter().find_map(|argument| {
            let binding = &recorded.arguments[argument.parameter];
            let (name, Value::Memory(memory)) = (&binding.name, &binding.value) else {
                return None;
            };
            let (before, after) = (memory.bytes(&recorded.storages), memory.expected.as_ref()?);
            if argument.was_used_before_start.load(Relaxed) {
                Some(format!("it uses the memory before the place that '{name}' points to"))
            } else {
                (argument.was_changed_by_others(before, after))
                    .then(|| format!("something else wrote to '{name}' while it ran"))
            }
        })
    }

    fn note(&self, access: &MemoryAccess) {
        let allocation = &self.launch.allocations[access.allocation];
        let Some(view) = allocation.view.as_ref().filter(|it| is_shared(self.launch, it)) else {
            return;
        };
        let own =
            self.shared.iter().find(|it| allocation.origin == Origin::Parameter(it.parameter));
        for lane in access.mask.lanes() {
            let start = view.address() + access.offset(lane);
            let bytes = start..start + access.bytes;
            if let Some(argument) = own.filter(|it| start < it.addresses.start) {
                argument.was_used_before_start.store(true, Relaxed);
            }
            // An argument's memory can be reached in this way too, which a replay can repeat.
            if allocation.origin == Origin::Indirect
                && !self.shared.iter().any(|it| it.holds(&bytes))
            {
                self.has_left_arguments.store(true, Relaxed);
            }
            if access.direction == Direction::Write {
                self.shared.iter().for_each(|argument| argument.note_write(&bytes));
            }
        }
    }
}

fn is_shared(launch: &Launch, view: &View) -> bool {
    view.is_shared_with_host() || launch.shared.find(view.address()).is_some()
}

impl Observer for Reach<'_> {
    fn batch(&self, _: BatchShape, _: u64) -> Box<dyn BatchObserver + '_> {
        Box::new(self)
    }
}

impl BatchObserver for &Reach<'_> {
    fn watches(&self, allocation: AllocationId, _: Direction) -> bool {
        self.launch.allocations[allocation]
            .view
            .as_ref()
            .is_some_and(|it| is_shared(self.launch, it))
    }

    fn access(&mut self, access: &MemoryAccess, _: &dyn Memory) {
        self.note(access);
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        self.note(&MemoryAccess { direction: Direction::Read, ..atomic.access });
        self.note(&MemoryAccess {
            direction: Direction::Write,
            mask: atomic.wrote,
            ..atomic.access
        });
    }
}
