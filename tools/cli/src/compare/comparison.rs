//! Compares one launch: runs it on refcl and on the device, and comes to a verdict.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use refcl::internal::Writer;
use refcl_builtins::types::Arithmetic;
use refcl_checks::{Finding, Kind, Severity};
use refcl_launch::{Description, Difference, Launch, Memory, Storage, Tolerance};
use refcl_legal::{Case, Culprit, DeviceTraits, Judge, Neighbourhood, locate};
use xxhash_rust::xxh3::xxh3_128;

use super::buffer::{BufferComparison, Judgement, Results};
use super::guards::{Guarded, StrayWrite};
use super::{dumps, pattern};
use crate::foreign::{Driver, Failure};
use crate::launch::{Loaded, Reader};

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Identical,
    Legal,
    WithinTolerance,
    NotDecided,
    Different,
    Illegal,
    Crashed,
    Hung,
    NotCompared,
}

impl Verdict {
    pub const ALL: [Self; 9] = {
        use Verdict::*;
        [
            Identical,
            Legal,
            WithinTolerance,
            NotDecided,
            Different,
            Illegal,
            Crashed,
            Hung,
            NotCompared,
        ]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::Identical => "identical",
            Self::Legal => "legal",
            Self::WithinTolerance => "within tolerance",
            Self::NotDecided => "not decided",
            Self::Different => "different",
            Self::Illegal => "illegal",
            Self::Crashed => "crashed",
            Self::Hung => "hung",
            Self::NotCompared => "not compared",
        }
    }

    pub fn is_wrong(self) -> bool {
        matches!(self, Self::Different | Self::Illegal | Self::Crashed | Self::Hung)
    }

    pub fn is_open(self) -> bool {
        matches!(self, Self::NotDecided | Self::NotCompared)
    }

    pub fn count(self, comparisons: &[Comparison]) -> usize {
        comparisons.iter().filter(|comparison| comparison.verdict == self).count()
    }
}

/// What became of one launch.
pub struct Comparison {
    pub path: PathBuf,
    pub kernel: String,
    pub verdict: Verdict,
    /// Why there are no results, or why results outside their ranges do not convict the device.
    pub problem: Option<String>,
    pub buffers: Vec<BufferComparison>,
    pub stray_writes: Vec<StrayWrite>,
    /// The inputs that no dump brought back, so that nothing shows them to be unchanged.
    pub not_returned: Vec<String>,
    /// Faults of the kernel's, which leave a device free to give other results.
    pub findings: Vec<Finding>,
    pub location: Option<Location>,
    /// How long the ranges and the rulings took.
    pub judging_seconds: f64,
}

/// What probing found.
pub enum Location {
    Found(Box<Culprit>),
    /// With probes, the results are no longer wrong.
    Vanished,
    /// Every value that was noted is in its range, and the log had room for all of them or not.
    NotInValues {
        group: [u64; 3],
        is_complete: bool,
    },
    Failed(String),
}

impl Comparison {
    pub fn new(path: &Path, kernel: &str) -> Self {
        Self {
            path: path.into(),
            kernel: kernel.into(),
            verdict: Verdict::Identical,
            problem: None,
            buffers: Vec::new(),
            stray_writes: Vec::new(),
            not_returned: Vec::new(),
            findings: Vec::new(),
            location: None,
            judging_seconds: 0.0,
        }
    }

    pub fn ended(self, verdict: Verdict, problem: String) -> Self {
        Self { verdict, problem: Some(problem), ..self }
    }
}

/// Where the results come from.
pub enum Subject {
    Driver(Box<Driver>),
    Dumps(PathBuf),
}

impl fmt::Display for Subject {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Driver(driver) => write!(formatter, "on {}", driver.identity),
            Self::Dumps(folder) => write!(formatter, "dumped in {}", folder.display()),
        }
    }
}

impl Subject {
    fn traits(&self) -> DeviceTraits {
        let Self::Driver(driver) = self else { return DeviceTraits::default() };
        let identity = &driver.identity;
        let flushing = identity.types.iter().filter(|it| !identity.subnormals.contains(it));
        DeviceTraits {
            embedded: identity.embedded,
            flushing: flushing.copied().map(Arithmetic::scalar_type).collect(),
            truncating: identity.rounds_toward_zero.iter().map(|it| it.scalar_type()).collect(),
            sub_group_size: identity.sub_group_size,
            obeys_required_sub_group_size: identity.obeys_required_sub_group_size,
        }
    }
}

pub struct Comparer {
    pub reader: Reader,
    pub subject: Subject,
    /// Takes the place of each launch's own.
    pub profile: Option<String>,
    pub tolerance: Option<Tolerance>,
    pub locates: bool,
    /// Whether to keep what a page shows.
    pub draws: bool,
    /// Where a profile and the device disagree, each once.
    pub warnings: Vec<String>,
}

impl Comparer {
    pub fn compare(&mut self, path: &Path) -> Result<Comparison> {
        let mut description = Description::read(path)?;
        // What a launch expects is what its own profile gives.
        let keeps_expected = self.profile.is_none() || !description.is_capture;
        let is_capture = description.is_capture;
        description.device = self.profile.clone().or(description.device);
        if let Subject::Driver(driver) = &mut self.subject {
            driver.follow(&description);
        }
        let loaded = self.reader.load(description, path)?;
        let launch = &loaded.launch;
        self.warn_of_disagreements(&loaded);
        let (outcome, computed) = loaded.replay()?.run()?;
        let has = |kind| outcome.findings.iter().any(|it| it.kind == kind);
        let mut comparison = Comparison::new(path, &launch.kernel);
        comparison.findings = outcome
            .findings
            .iter()
            .filter(|it| it.severity != Severity::Warning)
            .cloned()
            .collect();
        if outcome.aborted {
            return Ok(
                comparison.ended(Verdict::NotCompared, "a fault ends it early on refcl".into())
            );
        }
        if let Some(cause) = loaded.obstacle_to_comparison() {
            return Ok(comparison.ended(Verdict::NotCompared, cause.into()));
        }
        if loaded.launch.memories().any(|it| it.1.image.is_some_and(|image| image.levels > 1)) {
            let cause = "refcl cannot judge what a device does with a mipmapped image";
            return Ok(comparison.ended(Verdict::NotCompared, cause.into()));
        }
        let results = match &mut self.subject {
            Subject::Driver(driver) => match run_guarded(driver, &loaded, launch) {
                Ok(results) => results,
                Err(failure) => {
                    let verdict = match failure {
                        Failure::Refused(_) => Verdict::NotCompared,
                        Failure::Crashed(_) => Verdict::Crashed,
                        Failure::Hung => Verdict::Hung,
                    };
                    return Ok(comparison.ended(verdict, failure.to_string()));
                }
            },
            Subject::Dumps(folder) => {
                dumps::read(folder, path, launch, &computed, &mut comparison.not_returned)?
            }
        };
        let (actual, traits) = (results.0, self.subject.traits());
        comparison.stray_writes = results.1;
        let case = Case {
            launch,
            folder: path.parent().unwrap_or(path),
            device: loaded.device(),
            traits: &traits,
            device_chooses: has(Kind::DeviceDependent),
        };
        let mut judge = None;
        for (binding, memory) in launch.memories() {
            let tolerance = self.tolerance_for(memory);
            let expected = memory.expected.as_deref().filter(|_| keeps_expected);
            let reference = expected.unwrap_or(memory.bytes(&computed));
            let between = |other| {
                Difference::between(
                    &binding.element,
                    reference,
                    memory.bytes(other),
                    tolerance.unwrap_or_default(),
                )
            };
            let difference = between(&actual);
            // With a race, refcl itself may give other results this time, and a warning says why.
            let must_repeat = (is_capture || tolerance.is_none()) && !has(Kind::DataRace);
            if difference.beyond_tolerance > 0
                && must_repeat
                && expected.is_some()
                && between(&computed).beyond_tolerance > 0
            {
                return Ok(comparison.ended(Verdict::NotCompared, stale(&binding.name, is_capture)));
            }
            let started = std::time::Instant::now();
            let judgement = match tolerance {
                None if difference.differing > 0 => {
                    let judge = match &mut judge {
                        Some(judge) => judge,
                        None => judge.insert(Judge::new(case)?),
                    };
                    Some(Judgement::new(
                        judge,
                        Results { launch, binding, memory, reference, actual: &actual },
                        self.draws,
                    )?)
                }
                _ => None,
            };
            comparison.judging_seconds += started.elapsed().as_secs_f64();
            comparison.buffers.push(BufferComparison {
                name: binding.name.clone(),
                hash: xxh3_128(memory.bytes(&actual)),
                difference,
                judgement,
                writer: None,
                patterns: Vec::new(),
                is_excused: false,
            });
        }
        let of_guards = (!comparison.stray_writes.is_empty()).then_some(Verdict::Illegal);
        comparison.verdict = comparison
            .buffers
            .iter()
            .map(BufferComparison::verdict)
            .chain(of_guards)
            .max()
            .unwrap_or(Verdict::Identical);
        if comparison.verdict == Verdict::Illegal
            && let Some(excuse) = excuse(&comparison.findings, judge.as_ref())
        {
            comparison.buffers.iter_mut().for_each(|it| it.is_excused = true);
            let is_different =
                comparison.buffers.iter().any(|it| it.verdict() == Verdict::Different);
            comparison = comparison
                .ended(if is_different { Verdict::Different } else { Verdict::NotDecided }, excuse);
        }
        self.trace_back(path, &loaded, &actual, &mut comparison)?;
        if self.locates
            && comparison.verdict.is_wrong()
            && let Subject::Driver(driver) = &mut self.subject
        {
            let location = probe(driver, &loaded, case, &comparison, (&computed, &mut judge));
            comparison.location =
                Some(location.unwrap_or_else(|error| Location::Failed(format!("{error:#}"))));
        }
        Ok(comparison)
    }

    fn tolerance_for(&self, memory: &Memory) -> Option<Tolerance> {
        [self.tolerance, memory.tolerance].into_iter().flatten().reduce(Tolerance::or)
    }

    fn warn_of_disagreements(&mut self, loaded: &Loaded) {
        let Subject::Driver(driver) = &self.subject else { return };
        for warning in crate::profile::disagreements(loaded.device().profile(), &driver.identity) {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }

    /// Finds who wrote the wrong numbers on refcl, and what those have in common.
    fn trace_back(
        &mut self,
        path: &Path,
        loaded: &Loaded,
        actual: &[Storage],
        comparison: &mut Comparison,
    ) -> Result<()> {
        let launch = &loaded.launch;
        for ((binding, memory), buffer) in launch.memories().zip(&mut comparison.buffers) {
            let Some(first) = buffer.first_offset() else { continue };
            let illegal = buffer.judgement.as_ref().map_or(&[][..], |it| &it.illegal_offsets);
            let [wrong, all] = pattern::samples(&binding.element, memory.range.len(), illegal);
            let offsets = [first].into_iter().chain(wrong.iter().chain(&all).copied());
            let bytes: Vec<_> =
                offsets.map(|offset| (memory.storage, memory.range.start + offset)).collect();
            // Reading it again gives program-scope variables their first values.
            let replay = self.reader.read(path)?.replay()?;
            let (range, sub_group_size) = (replay.range(), replay.sub_group_size());
            let writers = replay.last_writers(&bytes)?;
            let (wrong, all) = writers[1..].split_at(wrong.len());
            buffer.patterns = pattern::of_writers(wrong, all, &range, sub_group_size);
            buffer.patterns.extend(pattern::of_values(
                &binding.element,
                illegal,
                memory.bytes(&launch.storages),
                memory.bytes(actual),
            ));
            buffer.writer = writers.into_iter().next().flatten();
        }
        Ok(())
    }
}

fn run_guarded(
    driver: &mut Driver,
    loaded: &Loaded,
    launch: &Launch,
) -> Result<(Vec<Storage>, Vec<StrayWrite>), Failure> {
    let guarded = Guarded::for_driver(launch, loaded.device().profile().max_allocation_bytes);
    Ok(guarded.take_apart(driver.run(&guarded.launch(), loaded.has_state())?))
}

fn stale(buffer: &str, is_capture: bool) -> String {
    match is_capture {
        true => format!(
            "refcl itself no longer gives what was captured in '{buffer}', so that cannot judge a device; \
             capture again, or remove 'expect'"
        ),
        false => format!(
            "refcl itself does not give what '{buffer}' expects, so that cannot judge a device; give a \
             tolerance, or remove 'expect'"
        ),
    }
}

/// Why a result outside its range may not be the device's fault.
fn excuse(findings: &[Finding], judge: Option<&Judge>) -> Option<String> {
    let cause = match findings.iter().map(|it| it.severity == Severity::Error).max() {
        Some(true) => "the kernel has a race or undefined behaviour".into(),
        Some(false) => "the checks could not cover the whole kernel".into(),
        None => judge?.other_shape()?,
    };
    Some(format!("some results are not what refcl allows, but {cause}"))
}

/// Probes the work-group that wrote the first wrong number. If none did, it is the first group for a
/// write before a buffer, and else the last.
fn probe<'a>(
    driver: &mut Driver,
    loaded: &Loaded,
    case: Case<'a>,
    comparison: &Comparison,
    (computed, judge): (&[Storage], &mut Option<Judge<'a>>),
) -> Result<Location> {
    let range = loaded.replay()?.range();
    let wrong = comparison.buffers.iter().filter(|it| it.verdict().is_wrong());
    let group =
        wrong.filter_map(|it| it.writer.as_ref()).map(|it: &Writer| it.work_item.group).next();
    let group = group.unwrap_or(match comparison.stray_writes.first() {
        Some(stray) if stray.offset < 0 => [0; 3],
        _ => range.group_counts().map(|count| count.saturating_sub(1)),
    });
    let first =
        std::array::from_fn(|axis| range.offset[axis] + group[axis] * u64::from(range.local[axis]));
    let mut strays = None;
    let located =
        locate(case, Neighbourhood { first, size: range.local_size(group) }, &mut |launch| {
            let (results, stray_writes) =
                run_guarded(driver, loaded, launch).map_err(|it| it.to_string())?;
            strays.get_or_insert(stray_writes.len());
            Ok(results)
        })?;
    let mut is_still_wrong = strays != Some(0);
    for (binding, memory) in case.launch.memories() {
        if !is_still_wrong && memory.bytes(computed) != memory.bytes(&located.results) {
            let judge = match judge {
                Some(judge) => judge,
                None => judge.insert(Judge::new(case)?),
            };
            let results = Results {
                launch: case.launch,
                binding,
                memory,
                reference: memory.bytes(computed),
                actual: &located.results,
            };
            is_still_wrong = Judgement::new(judge, results, false)?.illegal > 0;
        }
    }
    Ok(match located.culprit {
        _ if !is_still_wrong && comparison.verdict == Verdict::Illegal => Location::Vanished,
        Some(culprit) => Location::Found(Box::new(culprit)),
        None => Location::NotInValues { group, is_complete: located.is_complete },
    })
}
