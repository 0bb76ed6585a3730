//! Finds the host's writes to memory that it can reach, but has no right to change just now: an
//! array given with `CL_MEM_USE_HOST_PTR`, a map that is for reading or has been undone, and
//! coarse-grained shared memory that is not mapped.
//!
//! Only commands and maps for writing may change such memory. So a fingerprint is taken whenever
//! the last of those ends, and it must still hold when the next command reads the memory.

use std::sync::Arc;

use parking_lot::Mutex;
use refcl_checks::{Finding, Kind};
use refcl_interp::{Argument, Origin, View};

use crate::command::Action;
use crate::{Block, Command, Context, Mapping, Rectangle};

/// Larger memory is sampled in this many pieces, so that a command costs no more for its size.
const PIECES: usize = 64;
const PIECE_BYTES: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Watched {
    HostArray,
    Buffer,
    SharedMemory,
}

pub(crate) struct Watch {
    memory: Block,
    watched: Watched,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The commands that are running, and the maps for writing.
    users: usize,
    /// How many of those there have been that write.
    writers: u64,
    /// A buffer is out of the host's reach until it is first mapped.
    is_reachable: bool,
    fingerprint: Option<u64>,
    /// Whether a kernel has written it, and no command has read it since.
    has_unread_results: bool,
}

/// What one command does with watched memory.
pub(crate) struct Use {
    watch: Arc<Watch>,
    reads: bool,
    writes: bool,
    gives_results: bool,
}

impl Watch {
    pub fn new(view: View, watched: Watched) -> Arc<Self> {
        let len = view.len();
        let rectangle = match len <= PIECES * PIECE_BYTES {
            true => Rectangle::linear(0, len),
            false => Rectangle {
                row_pitch: (len - PIECE_BYTES) / (PIECES - 1),
                ..Rectangle::packed([PIECE_BYTES, PIECES, 1])
            },
        };
        let memory = Block::new(view, rectangle).expect("the pieces are inside the view");
        let is_reachable = watched != Watched::Buffer;
        let fingerprint = is_reachable.then(|| memory.fingerprint());
        let state = State { is_reachable, fingerprint, ..State::default() };
        Arc::new(Self { memory, watched, state: Mutex::new(state) })
    }

    /// A warning, if this is a host's array that never got a kernel's results.
    pub fn unread_results(&self) -> Option<Finding> {
        (self.watched == Watched::HostArray && self.state.lock().has_unread_results).then(|| {
            let message = "a kernel's results never reach an array that was given with \
                           CL_MEM_USE_HOST_PTR";
            let help = "map or read the buffer before the host looks at the array";
            Finding::on_host(Kind::HostMemory, None, message.into(), help).into_warning()
        })
    }
}

impl Use {
    pub fn begin(&self) -> Option<Finding> {
        let Watch { memory, watched, state } = &*self.watch;
        let mut state = state.lock();
        state.users += 1;
        state.writers += u64::from(self.writes);
        state.has_unread_results &= !self.reads;
        state.has_unread_results |= self.gives_results && self.writes;
        state.fingerprint.take().filter(|&it| self.reads && it != memory.fingerprint())?;
        let (what, help) = match watched {
            Watched::HostArray => (
                "an array that it gave with CL_MEM_USE_HOST_PTR, while that was not mapped for writing",
                "the device may have a copy: map the buffer for writing, or enqueue a write",
            ),
            Watched::Buffer => (
                "a memory object through a pointer that was not mapped for writing any more",
                "map it again, and unmap it before the next command",
            ),
            Watched::SharedMemory => (
                "coarse-grained shared memory while that was not mapped for writing",
                "put clEnqueueSVMMap and clEnqueueSVMUnmap around the host's writes",
            ),
        };
        Some(Finding::on_host(Kind::HostMemory, None, format!("the host changed {what}"), help))
    }

    pub fn end(&self) {
        let mut state = self.watch.state.lock();
        state.users -= 1;
        if state.users == 0 && state.is_reachable {
            state.fingerprint = Some(self.watch.memory.fingerprint());
        }
    }
}

/// What a map keeps until its unmap.
pub(crate) enum Claim {
    Writing(Use),
    /// With the number of writers so far, and the fingerprint of all the mapped bytes.
    Reading(Arc<Watch>, u64, u64),
}

fn watch_of(block: &Block, context: &Context) -> Option<Arc<Watch>> {
    match &block.owner {
        Some(memory) => memory.watch(),
        None => context.watch_of_shared(block.span().host_pointer().addr()),
    }
}

/// Each must be begun and ended.
pub(super) fn uses_of(command: &Command, context: &Context) -> Vec<Use> {
    let used = |watch: Option<Arc<Watch>>, reads, writes| {
        watch.map(|watch| Use {
            watch,
            reads,
            writes,
            // The runtimes of SYCL and HIP keep scratch data in such arrays.
            gives_results: matches!(&command.0, Action::Launch { invocation, .. } if !invocation.kernel.is_from_spirv()),
        })
    };
    let of_block = |block, reads, writes| used(watch_of(block, context), reads, writes);
    match &command.0 {
        Action::Copy { from, to } => {
            of_block(from, true, false).into_iter().chain(of_block(to, false, true)).collect()
        }
        Action::Fill { block, .. } => Vec::from_iter(of_block(block, false, true)),
        Action::Map(Mapping { block, writes, .. }) => {
            Vec::from_iter(of_block(block, !writes, *writes))
        }
        Action::Host { memory, .. } => {
            memory.iter().filter_map(|it| used(it.watch(), true, true)).collect()
        }
        Action::Launch { invocation, memory } => {
            let Ok(kernel) = invocation.kernel.prepared() else { return Vec::new() };
            let shared = |view: &View| match context.addressed_buffer(view.address()) {
                Some(buffer) => buffer.watch(),
                None => context.watch_of_shared(view.host_pointer().addr()),
            };
            let arguments = invocation.arguments.iter().enumerate().map(|(index, argument)| {
                let watch = match (memory.iter().find(|it| it.0 == index), argument) {
                    (Some((_, object)), _) => object.watch(),
                    (None, Argument::Buffer { view, .. }) => shared(view),
                    _ => None,
                };
                (watch, Origin::Parameter(index))
            });
            // Unified shared memory, which alone can be declared by class, is never watched.
            let declared =
                invocation.indirect.named.values().map(|it| (shared(it), Origin::Indirect));
            let pointers = kernel.pointers();
            (arguments.chain(declared))
                .filter_map(|(watch, it)| {
                    used(watch, pointers.may_read(it), invocation.may_write(it))
                })
                .collect()
        }
        Action::Nothing | Action::Marker | Action::Barrier | Action::Note(_) | Action::Unmap(_) => {
            Vec::new()
        }
    }
}

impl Mapping {
    /// To be called once the map command has run, with its use of the memory.
    pub(super) fn begin_claim(&self, used: Use) {
        let watch = used.watch.clone();
        let mut state = watch.state.lock();
        (state.is_reachable, state.has_unread_results) = (true, false);
        let (is_alone, writers) = (state.users == 1, state.writers);
        drop(state);
        if !self.writes {
            used.end();
        }
        *self.claim.lock() = match self.writes {
            true => Some(Claim::Writing(used)),
            false => {
                is_alone.then(|| Claim::Reading(watch, writers, self.for_host().fingerprint()))
            }
        };
    }

    /// To be called once the unmap has run.
    pub(super) fn end_claim(&self) -> Option<Finding> {
        let (watch, writers, before) = match self.claim.lock().take()? {
            Claim::Reading(watch, writers, fingerprint) => (watch, writers, fingerprint),
            Claim::Writing(used) => {
                used.end();
                return None;
            }
        };
        let mut state = watch.state.lock();
        (state.writers == writers && self.for_host().fingerprint() != before).then(|| {
            state.fingerprint = None;
            let message = "the host wrote through a pointer that it had mapped only for reading";
            Finding::on_host(Kind::HostMemory, None, message.into(), "map with CL_MAP_WRITE too")
        })
    }
}
