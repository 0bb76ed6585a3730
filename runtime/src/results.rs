//! Runs a launch that is bound to its program, and judges what it leaves in memory.

use refcl_launch::{BufferResult, Difference, Launch, Storage};

use crate::replay::Replay;
use crate::{Error, Outcome, Program, Result};

#[derive(Clone, Debug)]
pub struct Results {
    pub launch: Launch,
    /// What each of the launch's storages holds afterwards.
    pub storages: Vec<Storage>,
    pub outcome: Outcome,
    /// One for each of [`Launch::memories`].
    differences: Vec<Option<Difference>>,
}

impl Results {
    /// Runs the launch, which must have been bound to the program's module. An error is `refused` if
    /// the device cannot take such a launch, and else comes from running it.
    pub fn of<E: From<Error>>(
        program: &Program,
        launch: Launch,
        refused: impl FnOnce(Error) -> E,
    ) -> Result<Self, E> {
        let (outcome, storages) = Replay::new(program, &launch).map_err(refused)?.run()?;
        Ok(Self { differences: launch.differences(&storages), launch, storages, outcome })
    }

    pub fn buffers(&self) -> impl Iterator<Item = BufferResult<'_>> {
        let memories = self.launch.memories().zip(&self.differences);
        memories.map(|((binding, memory), difference)| BufferResult {
            binding,
            memory,
            bytes: memory.bytes(&self.storages),
            difference: difference.as_ref(),
        })
    }

    /// Empty if the launch ran to its end and all is as expected. Findings are not among them.
    pub fn complaints(&self) -> Vec<String> {
        let early_end = self.outcome.aborted.then(|| "the launch ended early".into());
        self.buffers().filter_map(|buffer| buffer.complaint()).chain(early_end).collect()
    }
}
