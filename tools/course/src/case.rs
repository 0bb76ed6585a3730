//! One input of an exercise, made ready to judge kernels by: its bytes, and what they must become.
//!
//! An output to which the launch file gives no data starts as a filler, and counts as unwritten. There
//! are two fillers, and runs take turns with them. No element is right under both unless the kernel
//! writes it, so a kernel cannot pass on what the memory held by chance. In the same way two runs of
//! the reference show which bytes it leaves alone, and a submission must leave those alone too.

use refcl::internal::Results;
use refcl::{Profile, Settings};
use refcl_builtins::types::{AddressSpace, Permission};
use refcl_ir::{KernelParameter, ParameterKind};
use refcl_launch::{Description, Launch, Value};

use crate::source::{Built, Source};
use crate::{Exercise, Input, Result};

/// As numbers of any type, these are far from zero and from each other.
const FILLERS: [u8; 2] = [0xCD, 0x5A];

pub struct Case {
    pub input: Input,
    /// What its launches are built and run with, but for the seed.
    pub settings: Settings,
    /// Its parameters give the arguments their types.
    pub starter: Built,
    /// One for each filler.
    launches: [Launch; 2],
}

impl Case {
    /// It expects what the launch file expects, and that the inputs stay as they are.
    pub fn new(exercise: &Exercise, input: &Input, settings: &Settings) -> Result<Self> {
        let (folder, mut description) = (&exercise.folder, input.description.clone());
        let mut settings = settings.clone();
        if let Some(name) = &description.device {
            let unknown = |cause| folder.mistake(&input.file, format!("device '{name}': {cause}"));
            settings.profile = Profile::named(name).map_err(unknown)?;
        }
        let name = folder.path(Exercise::STARTER).display().to_string();
        let built = Source { name: &name, text: &exercise.starter }.build(&description, &settings);
        let program = built.map_err(|error| {
            let cause = format!("the starter must build:\n{}", error.message);
            folder.mistake(Exercise::STARTER, cause)
        })?;
        description.leave_blanks_unwritten();
        let max_size = settings.profile.max_allocation_bytes.try_into().unwrap_or(usize::MAX);
        let mut launch = description.bind(program.module(), max_size)?;
        let kernel = program.kernel(&launch.kernel).map_err(|cause| description.refused(cause))?;
        let starter = Built { program, kernel };
        for (index, _) in starter.parameters().iter().enumerate().filter(|it| is_input(it.1)) {
            keep_unchanged(&mut launch, index);
        }
        let launches = FILLERS.map(|filler| filled(launch.clone(), filler));
        Ok(Self { input: input.clone(), settings, starter, launches })
    }

    /// The launch that runs under a seed, with the starter's types.
    pub fn launch(&self, seed: Option<u64>) -> &Launch {
        &self.launches[(seed.unwrap_or(0) % 2) as usize]
    }

    /// The same for another source.
    pub fn description(&self, seed: Option<u64>, source: Source) -> Description {
        let mut description = self.input.description.following(self.launch(seed));
        description.units = source.units_for(&description);
        description.seed = seed.or(description.seed);
        description
    }

    /// Expects the reference's results with no seed and with seed 1, wherever nothing is expected yet.
    pub fn learn_from(&mut self, reference: [&Results; 2], scratch: &[String]) {
        let is_open = Vec::from_iter(self.launches[0].memories().map(|(binding, memory)| {
            memory.expected.is_none() && !scratch.contains(&binding.name)
        }));
        for (launch, filler) in self.launches.iter_mut().zip(FILLERS) {
            for (memory, _) in launch.memories_mut().zip(&is_open).filter(|it| *it.1) {
                let [first, second] = reference.map(|results| memory.bytes(&results.storages));
                let expected = first.iter().zip(second).map(|(&first, &second)| {
                    if memory.is_unwritten && [first, second] == FILLERS { filler } else { first }
                });
                memory.expected = Some(expected.collect());
            }
        }
    }

    /// Whether a byte of one of the launch's memories must stay as it starts, under either filler.
    pub fn keeps(&self, memory: usize, offset: usize) -> bool {
        self.launches.iter().all(|launch| {
            let memory = launch.memories().nth(memory).map(|it| it.1);
            memory.is_some_and(|it| {
                it.expected
                    .as_ref()
                    .is_some_and(|to| to[offset] == it.bytes(&launch.storages)[offset])
            })
        })
    }

    /// Whether a kernel that does nothing gets it wrong.
    pub fn demands_work(&self) -> bool {
        self.launches.iter().any(|launch| {
            let differences = launch.differences(&launch.storages);
            differences.iter().flatten().any(|difference| difference.beyond_tolerance > 0)
        })
    }

    /// Right kernels round differently, so a teacher has to say how much that may matter.
    pub fn check_tolerances(&self, exercise: &Exercise) -> Result<()> {
        let launch = self.launch(None);
        for (binding, memory) in launch.memories().filter(|it| it.1.tolerance.is_none()) {
            let changes =
                memory.expected.as_ref().is_some_and(|it| it != memory.bytes(&launch.storages));
            let mut numbers = binding.element.slots(binding.element.size());
            if changes && numbers.any(|slot| slot.ty.is_float()) {
                let cause = format!(
                    "{} holds floating-point results, so it needs 'ulps', 'absolute' or 'relative'; \
                     'ulps = 0' asks for the very same bits",
                    binding.name
                );
                return Err(exercise.folder.mistake(&self.input.file, cause));
            }
        }
        Ok(())
    }
}

/// Whether a kernel may only read the parameter's memory.
pub fn is_input(parameter: &KernelParameter) -> bool {
    match parameter.kind {
        ParameterKind::Image { permission, .. } => permission == Permission::ReadOnly,
        ParameterKind::Pointer(space) => parameter.is_const || space == AddressSpace::Constant,
        _ => false,
    }
}

/// An input may change only if it shares its memory with another argument.
fn keep_unchanged(launch: &mut Launch, argument: usize) {
    let Value::Memory(memory) = &launch.arguments[argument].value else { return };
    let mut kept = memory.clone();
    kept.is_unwritten = false;
    if launch.is_alone(memory) {
        kept.expected.get_or_insert_with(|| memory.bytes(&launch.storages).into());
    }
    launch.arguments[argument].value = Value::Memory(kept);
}

fn filled(mut launch: Launch, filler: u8) -> Launch {
    let blanks = launch.memories().filter(|it| it.1.is_unwritten).map(|it| it.1.storage);
    for storage in Vec::from_iter(blanks) {
        launch.storages[storage].fill(filler);
    }
    launch
}
