//! A launch in a command buffer, which `cl_khr_command_buffer_mutable_dispatch` lets the host change
//! between runs.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use refcl::{Range, Result, ensure};
use refcl_interp::NdRange;

use crate::{Attachment, Command, CommandBuffer, HostChecks, KernelObject, Queue};

bitflags::bitflags! {
    /// What the host may change. The bits are those of `cl_mutable_dispatch_fields_khr`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Updatable: u64 {
        const GLOBAL_OFFSET = 1 << 0;
        const GLOBAL_SIZE = 1 << 1;
        const LOCAL_SIZE = 1 << 2;
        const ARGUMENTS = 1 << 3;
        const EXEC_INFO = 1 << 4;
    }
}

/// A [`Range`] that owns its lists.
#[derive(Clone)]
pub struct Sizes {
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub offset: Option<Vec<usize>>,
}

impl Sizes {
    pub fn range(&self) -> Range<'_> {
        Range::of(&self.global, self.local.as_deref(), self.offset.as_deref())
    }
}

/// The part of a recorded launch that can change.
pub struct Dispatch {
    /// A copy of the host's kernel object, so that each keeps its own arguments.
    pub kernel: Arc<KernelObject>,
    pub sizes: Sizes,
}

pub struct RecordedLaunch {
    pub buffer: Weak<CommandBuffer>,
    /// As the host gave it.
    pub kernel: Arc<KernelObject>,
    updatable: Updatable,
    /// The work-groups as it was recorded.
    first_range: NdRange,
    /// Whether the host has asserted that no update adds work-groups to those.
    never_grows: bool,
    dispatch: Mutex<Dispatch>,
    pub(crate) attachment: Attachment,
}

impl RecordedLaunch {
    pub(crate) fn new(
        buffer: &Arc<CommandBuffer>,
        kernel: Arc<KernelObject>,
        sizes: Sizes,
        updatable: Updatable,
        never_grows: bool,
    ) -> Result<Arc<Self>> {
        ensure!(
            !never_grows || sizes.local.is_some(),
            InvalidValue,
            "an assertion on the number of work-groups needs a local_work_size"
        );
        let copy = kernel.duplicate();
        let first_range = copy.check_launch(&buffer.queue, sizes.range())?;
        if !updatable.contains(Updatable::ARGUMENTS) {
            // It must have its arguments now, and a launch says which one it lacks.
            copy.launch(&buffer.queue, sizes.range())?;
        }
        Ok(Arc::new(Self {
            buffer: Arc::downgrade(buffer),
            kernel,
            updatable,
            first_range,
            never_grows,
            dispatch: Mutex::new(Dispatch { kernel: copy, sizes }),
            attachment: Attachment::new(),
        }))
    }

    pub fn sizes(&self) -> Sizes {
        self.dispatch.lock().sizes.clone()
    }

    pub(crate) fn has_unset_arguments(&self) -> bool {
        self.dispatch.lock().kernel.has_unset_arguments()
    }

    /// The launch as it is now. Later updates do not change the result.
    pub(crate) fn command(&self, queue: &Queue) -> Result<Command> {
        let dispatch = self.dispatch.lock();
        dispatch.kernel.launch(queue, dispatch.sizes.range())
    }

    pub(crate) fn check_may_change(&self, fields: Updatable) -> Result<()> {
        let fixed = fields - self.updatable;
        ensure!(fixed.is_empty(), InvalidOperation, "the launch was not recorded as {fixed:?}");
        Ok(())
    }

    /// A copy to be changed, then checked, and then put in the original's place.
    pub(crate) fn draft(&self) -> Dispatch {
        let dispatch = self.dispatch.lock();
        Dispatch { kernel: dispatch.kernel.duplicate(), sizes: dispatch.sizes.clone() }
    }

    pub(crate) fn check(&self, draft: &Dispatch, queue: &Queue) -> Result<()> {
        let range = draft.kernel.check_launch(queue, draft.sizes.range())?;
        ensure!(
            range.has_uniform_groups() == self.first_range.has_uniform_groups(),
            InvalidOperation,
            "an update cannot change whether the work-group size divides the global size"
        );
        let (groups, most) = (range.group_count(), self.first_range.group_count());
        if self.never_grows && groups > most {
            HostChecks::of(queue.context.device())
                .inspect(|checks| checks.adds_work_groups(self.kernel.kernel.name(), groups, most));
        }
        Ok(())
    }

    pub(crate) fn replace(&self, draft: Dispatch) {
        *self.dispatch.lock() = draft;
    }
}
