//! Rules on each number of a device's that differs from refcl's.
//!
//! A *covering* run, with its flipped twin if it has one, gives ranges that hold every legal result:
//! a number outside them is illegal, and one inside is legal. Where those ranges are unknown, runs
//! that *follow* one way through the kernel can still find a number legal, but never illegal. Each run
//! is made only when a number needs it.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use refcl::internal::{Replay, on_large_stack};
use refcl::{Program, Result, Status};
use refcl_builtins::collective::Team;
use refcl_builtins::types::{Arithmetic, ScalarType, Sign};
use refcl_ir::passes::{Level, prepare};
use refcl_ir::{Function, Number, Op, SpanId, WorkItemQuery};
use refcl_launch::{Launch, Storage, Value};
use rustc_hash::FxHashMap;

use crate::allowance::{Allowance, DeviceTraits};
use crate::analysis::{Analysis, Place};
use crate::plan::{Plan, instrument};
use crate::precision::Precision;
use crate::range::{Doubt, Range, Reason};
use crate::rules::Aim;
use crate::watch::{AreaState, Pass, Watch};

/// The least and the greatest value that a number may have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Allowed {
    pub low: Number,
    pub high: Number,
    /// How many values of the type lie from one to the other.
    pub steps: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// With no range if the device chooses the value.
    Legal(Option<Allowed>),
    /// With how many values of the type it lies outside, unless one side is a NaN.
    Illegal {
        allowed: Allowed,
        excess: Option<u64>,
    },
    NotDecided(Doubt),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ruling {
    /// The value that the kernel stored, which is longer than the number that was asked about if the
    /// buffer is declared as bytes, say.
    pub actual: Number,
    pub verdict: Verdict,
}

/// A launch, and what is known of the device that ran it.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub launch: &'a Launch,
    /// Where the paths of `-I` options start.
    pub folder: &'a Path,
    /// Has the device's profile.
    pub device: &'a refcl::Device,
    pub traits: &'a DeviceTraits,
    /// Whether the checks found that the launch uses an implementation-defined value.
    pub device_chooses: bool,
}

/// What one run left.
struct Run {
    /// None if it ended early.
    contents: Option<Vec<Storage>>,
    storages: FxHashMap<usize, (Place, AreaState)>,
    has_other_way: bool,
}

pub struct Judge<'a> {
    launch: &'a Launch,
    folder: &'a Path,
    program: Program,
    allowance: Allowance,
    analysis: Analysis,
    function: Function,
    plan: Plan,
    runs: Vec<(Pass, Run)>,
    /// Once it has been run, with nothing if it ended early.
    twin: Option<Option<Vec<Storage>>>,
}

impl<'a> Judge<'a> {
    pub fn new(Case { launch, folder, device, traits, device_chooses }: Case<'a>) -> Result<Self> {
        let program = Program::from_units(&device.marking_leeway(), &launch.units, folder)?;
        let allowance = Allowance::new(&program, traits, device_chooses);
        let storage = |index: usize| match &launch.arguments[index].value {
            Value::Memory(memory) => Some(memory.storage),
            _ => None,
        };
        let first_alias = |index| {
            (0..index)
                .find(|&it| storage(it).is_some() && storage(it) == storage(index))
                .unwrap_or(index)
        };
        let first_alias: Vec<_> = (0..launch.arguments.len()).map(first_alias).collect();
        let (module, kernel) = (program.module(), program.kernel(&launch.kernel)?.function_id());
        let (analysis, (function, plan)) = on_large_stack(|| {
            let function = prepare(module, kernel, Level::Full)
                .map_err(|it| Status::OutOfResources.because(it))?;
            let analysis = Analysis::new(module, &function, &allowance, &first_alias);
            let instrumented = instrument(function, &analysis, &allowance);
            Ok((analysis, instrumented))
        })?;
        Ok(Self {
            launch,
            folder,
            program,
            allowance,
            analysis,
            function,
            plan,
            runs: Vec::new(),
            twin: None,
        })
    }

    /// Why the device may have run another launch than refcl did, which no range allows for.
    pub fn other_shape(&self) -> Option<String> {
        use WorkItemQuery::*;
        let ops = || {
            self.analysis.blocks.iter().flat_map(|&it| self.function.insts_of(it)).map(|it| &it.op)
        };
        let has_sub_groups = ops().any(|op| {
            matches!(
                op,
                Op::WorkItem(MaxSubGroupSize) | Op::Collective { team: Team::SubGroup, .. }
            )
        });
        let required = self.function.kernel.as_ref().and_then(|it| it.required_sub_group_size);
        let ours = required.unwrap_or(self.allowance.profile.sub_group_size);
        if has_sub_groups
            && !(required.is_some() && self.allowance.device.obeys_required_sub_group_size)
            && let Some(theirs) = self.allowance.device.sub_group_size.filter(|&it| it != ours)
        {
            return Some(format!(
                "the kernel uses sub-groups, of {theirs} on the device and of {ours} {}",
                if required.is_some() { "by its attribute" } else { "in the profile" }
            ));
        }
        let has_groups = ops().any(|op| {
            matches!(
                op,
                Op::WorkItem(
                    LocalId(_) | LocalSize(_) | EnqueuedLocalSize(_) | GroupId(_) | GroupCount(_)
                ) | Op::Collective { .. }
                    | Op::Barrier(_)
            )
        });
        let is_required =
            self.function.kernel.as_ref().is_some_and(|it| it.required_group_size.is_some());
        (has_groups && self.launch.sizes.local.is_none() && !is_required)
            .then(|| "the kernel uses work-groups, whose size the launch leaves to the device; give it 'local'".into())
    }

    /// The freedoms that reach a storage, each with the place where the kernel first has it.
    pub fn freedoms(&self, storage: usize) -> Vec<String> {
        let place =
            self.runs.first().and_then(|(_, run)| run.storages.get(&storage)).map(|it| it.0);
        let freedoms =
            self.analysis.freedoms.among(place.map_or(0, |it| self.analysis.in_memory(it)));
        freedoms.map(|it| format!("{} ({})", it.words, self.line(it.span))).collect()
    }

    pub fn explain(&self, doubt: Doubt) -> String {
        match doubt.reason {
            Reason::TooWide if doubt.span == self.function.declared => doubt.reason.words().into(),
            reason => format!("{} ({})", reason.words(), self.line(doubt.span)),
        }
    }

    fn line(&self, span: SpanId) -> String {
        let source = &self.program.module().source;
        format!("{}:{}", source.file_name(span), source.line(span))
    }

    /// Rules on the number of type `ty` at an offset in `actual`, which is a whole storage. To lie in
    /// a range that is wider than `too_wide` proves too little to be called legal.
    pub fn rule(
        &mut self,
        storage: usize,
        offset: usize,
        ty: Arithmetic,
        actual: &[u8],
        too_wide: f64,
    ) -> Result<Ruling> {
        let ruling = self.rule_by(Aim::Cover, storage, offset, ty, actual, too_wide)?;
        if let Verdict::NotDecided(_) = ruling.verdict {
            let followed = self.rule_by(Aim::Follow, storage, offset, ty, actual, too_wide)?;
            if let Verdict::Legal(_) = followed.verdict {
                return Ok(followed);
            }
            let actual = Number::read(ty, &actual[offset..]);
            if self.twin()?.is_some_and(|it| Number::read(ty, &it[storage][offset..]) == actual) {
                let verdict = Verdict::Legal(Some(Allowed { low: actual, high: actual, steps: 0 }));
                return Ok(Ruling { actual, verdict });
            }
        }
        Ok(ruling)
    }

    /// The results of a refcl that contracts if the profile's does not, and the reverse. However wide
    /// a range has grown, that is one more legal device, and often just what a compiler does.
    fn twin(&mut self) -> Result<Option<&[Storage]>> {
        if self.twin.is_none() {
            let mut settings = self.program.device().settings().clone();
            let profile = &mut settings.profile;
            (profile.contract, profile.half.contract, profile.double.contract) =
                (!profile.contract, None, None);
            let program = Program::from_units(
                &refcl::Device::new(settings),
                &self.launch.units,
                self.folder,
            )?;
            let (outcome, contents) = Replay::new(&program, self.launch)?.run()?;
            self.twin = Some((!outcome.aborted).then_some(contents));
        }
        Ok(self.twin.as_ref().and_then(Option::as_deref))
    }

    /// As [`Self::rule`], for the branches that refcl takes, however wide the range.
    pub fn rule_on_our_path(
        &mut self,
        storage: usize,
        offset: usize,
        actual: Number,
    ) -> Result<Verdict> {
        let run = self.run(Pass { aim: Aim::Locate, flips: false })?;
        let (_, _, range) = self.stored(run, storage, offset, actual.ty.scalar_type(), false);
        Ok(self.verdict(run, storage, offset, actual, range, f64::INFINITY))
    }

    /// What the storages hold after the run that [`Self::rule_on_our_path`] asks, unless it ended early.
    pub fn contents_on_our_path(&mut self) -> Result<Option<&[Storage]>> {
        let run = self.run(Pass { aim: Aim::Locate, flips: false })?;
        Ok(self.runs[run].1.contents.as_deref())
    }

    fn rule_by(
        &mut self,
        aim: Aim,
        storage: usize,
        offset: usize,
        ty: Arithmetic,
        actual: &[u8],
        too_wide: f64,
    ) -> Result<Ruling> {
        let rule_in = |judge: &Self, run: usize| {
            let (start, stored, range) = judge.stored(run, storage, offset, ty.scalar_type(), true);
            let is_declared = stored == ty.scalar_type();
            let actual = Number::read(
                if is_declared { ty } else { Number::signed(stored, 0).ty },
                &actual[start..],
            );
            let too_wide =
                if is_declared { too_wide } else { range.absolute().low.max(f64::MIN_POSITIVE) };
            Ruling { actual, verdict: judge.verdict(run, storage, start, actual, range, too_wide) }
        };
        let run = self.run(Pass { aim, flips: false })?;
        let ruling = rule_in(self, run);
        if matches!(ruling.verdict, Verdict::Legal(_)) || !self.runs[run].1.has_other_way {
            return Ok(ruling);
        }
        let run = self.run(Pass { aim, flips: true })?;
        let flipped = rule_in(self, run);
        Ok(match flipped.verdict {
            Verdict::Illegal { .. } => ruling,
            _ => flipped,
        })
    }

    /// The offset, type and range of the value that holds a number. Only if it `may_be_other` than
    /// the number itself does it take the type that the kernel stored.
    fn stored(
        &self,
        run: usize,
        storage: usize,
        offset: usize,
        ty: ScalarType,
        may_be_other: bool,
    ) -> (usize, ScalarType, Range) {
        let (run, span) = (&self.runs[run].1, self.function.declared);
        let Some(contents) = &run.contents else { return (offset, ty, Reason::Branch.at(span)) };
        let computed = Range::of_bits(
            ty,
            Number::read(Number::signed(ty, 0).ty, &contents[storage][offset..]).bits,
        );
        let Some((_, AreaState { shadow, .. })) = run.storages.get(&storage) else {
            return (offset, ty, computed);
        };
        match shadow.value_around(offset, ty.bytes()).filter(|_| may_be_other) {
            Some((start, stored, range)) => {
                let (stored, range) = range.as_float_bits(stored).unwrap_or((stored, range));
                (start, stored, range)
            }
            None => {
                let read = shadow.read(offset, ty, span);
                (
                    offset,
                    ty,
                    read.map_or(computed, |(stored, range)| {
                        range.reinterpreted([stored, ty], computed, span)
                    }),
                )
            }
        }
    }

    fn verdict(
        &self,
        run: usize,
        storage: usize,
        offset: usize,
        actual: Number,
        range: Range,
        too_wide: f64,
    ) -> Verdict {
        let run = &self.runs[run].1;
        let (contents, doubt) = (run.contents.as_ref(), range.doubt());
        let verdict = match (contents, doubt) {
            (_, Some(Doubt { reason: Reason::Chosen, .. })) => Verdict::Legal(None),
            (Some(contents), None) => {
                compare(actual, range, Number::read(actual.ty, &contents[storage][offset..]))
            }
            (_, doubt) => Verdict::NotDecided(
                doubt.unwrap_or(Doubt { reason: Reason::Branch, span: self.function.declared }),
            ),
        };
        match verdict {
            Verdict::Illegal { .. } => {
                let spoilt = run.storages.get(&storage).and_then(|(_, state)| *state.spoilt.lock());
                spoilt.map_or(verdict, Verdict::NotDecided)
            }
            // Where a choice has few outcomes, they are the ends.
            Verdict::Legal(Some(Allowed { low, high, steps }))
                if steps > 1
                    && high.to_f64() - low.to_f64() > too_wide
                    && ![low, high].contains(&actual) =>
            {
                Verdict::NotDecided(Doubt { reason: Reason::TooWide, span: self.function.declared })
            }
            _ => verdict,
        }
    }

    /// Gives the index of the run.
    fn run(&mut self, pass: Pass) -> Result<usize> {
        if let Some(index) = self.runs.iter().position(|it| it.0 == pass) {
            return Ok(index);
        }
        let program =
            if self.runs.is_empty() { self.program.clone() } else { self.program.reloaded()? };
        let (watch, contents) = Replay::new(&program, self.launch)?.run_observed(
            self.function.clone(),
            |launch, storages| {
                Watch::new(&self.plan, &self.analysis, &self.allowance, pass, launch, storages)
            },
        )?;
        let has_other_way = watch.has_other_way.load(Relaxed);
        self.runs.push((pass, Run { contents, has_other_way, storages: watch.into_storages() }));
        Ok(self.runs.len() - 1)
    }
}

/// `range` is known, and `computed` is what refcl has.
fn compare(actual: Number, range: Range, computed: Number) -> Verdict {
    let ty = actual.ty.scalar_type();
    if !ty.is_float() {
        return compare_integers(actual, range, computed);
    }
    let precision = Precision::of(ty);
    let [low, high] =
        [range.low, range.high].map(|end| Number { ty: actual.ty, bits: precision.bits(end) });
    let (range, value) = (Range { low: low.to_f64(), high: high.to_f64() }, actual.to_f64());
    let allowed = Allowed {
        low,
        high,
        steps: if range.low.is_nan() { 0 } else { precision.steps(range.low, range.high) },
    };
    match [value.is_nan(), range.low.is_nan()] {
        [true, true] => Verdict::Legal(Some(allowed)),
        [false, false] if range.holds(value) => Verdict::Legal(Some(allowed)),
        [false, false] => {
            let excess = precision.steps(value, value.clamp(range.low, range.high)).max(1);
            Verdict::Illegal { allowed, excess: Some(excess) }
        }
        _ => Verdict::Illegal { allowed, excess: None },
    }
}

fn compare_integers(actual: Number, range: Range, computed: Number) -> Verdict {
    let (ty, sign) = (actual.ty.scalar_type(), actual.ty.sign());
    let other_sign = if sign == Sign::Signed { Sign::Unsigned } else { Sign::Signed };
    let number = |value: i128| Number { ty: actual.ty, bits: ty.truncate(value as u64) };
    let [low, high] = match range.integers(ty, sign).or(range.integers(ty, other_sign)) {
        _ if range.is_single() => [computed.to_integer(); 2],
        Some(ends) => ends,
        // It wraps whichever way it is read.
        None => [range.low as i128, range.high as i128],
    };
    let allowed = Allowed { low: number(low), high: number(high), steps: (high - low) as u64 };
    let modulus = 1 << ty.bits();
    match (actual.to_integer() - low).rem_euclid(modulus) {
        above if above <= high - low => Verdict::Legal(Some(allowed)),
        above => Verdict::Illegal {
            allowed,
            excess: Some((above - (high - low)).min(modulus - above) as u64),
        },
    }
}
