//! Picks the few things most worth fixing in a launch, and says them in plain words.
//!
//! Findings come first. The rest are ranked by the share of their resource that they waste.

use std::collections::HashSet;

use refcl_checks::{Finding, Kind, Severity};
use serde::Serialize;

use crate::counts::{AccessStats, Example, LineStats, Request, Stats};
use crate::model::{BANK_BYTES, Unit};
use crate::outline::Line;
use crate::words::{counted, grouped, percent};

const MAX_ADVICE: usize = 3;
/// Smaller shares of a launch's lanes, traffic or additions are not worth a beginner's time.
const MIN_WASTE: f64 = 0.3;
/// Atomics that scatter at random meet now and then. More turns than this on average is a queue.
const MIN_QUEUE: u64 = 4;
const NARROW_GROUP: &str = "The work-group's rows are shorter than a sub-group";

#[derive(Debug, Serialize)]
pub struct Advice {
    #[serde(flatten)]
    pub place: Line,
    pub title: String,
    pub problem: String,
    pub remedy: String,
    pub evidence: Evidence,
}

/// What the page shows for a piece of advice.
#[derive(Debug, Serialize)]
#[serde(tag = "show", rename_all = "lowercase")]
pub enum Evidence {
    Finding {
        finding: usize,
    },
    Access {
        access: usize,
    },
    /// The timeline, at the advice's line.
    Lanes,
}

pub fn advise(stats: &Stats, findings: &[Finding]) -> Vec<Advice> {
    let mut all =
        Vec::from_iter(by_urgency(findings).into_iter().map(|(index, it)| fault(index, it)));
    all.dedup_by(|next, first| (&next.place, &next.title) == (&first.place, &first.title));
    // The counts of a launch that was broken off are mostly those of the loop that it was stuck in.
    if !findings.iter().any(|it| matches!(it.kind, Kind::EndlessWait | Kind::StepLimit)) {
        let has_unset_values = findings.iter().any(|it| it.kind == Kind::Uninitialized);
        all.extend(waste(stats, has_unset_values));
    }
    all.truncate(MAX_ADVICE);
    all
}

/// Errors come before warnings, and causes before their effects: a barrier that some miss leads to
/// races, and a race to unset values.
pub fn by_urgency(findings: &[Finding]) -> Vec<(usize, &Finding)> {
    let mut ordered = Vec::from_iter(findings.iter().enumerate());
    ordered.sort_by_key(|(_, it)| {
        (it.severity, it.kind != Kind::BarrierDivergence, it.kind == Kind::Uninitialized)
    });
    ordered
}

fn waste(stats: &Stats, has_unset_values: bool) -> Vec<Advice> {
    // What stands in for an unset value may be large enough to swallow anything.
    let rounding = lost_additions(stats).filter(|_| !has_unset_values);
    let accesses = (0..stats.accesses.len()).filter_map(|index| costly_access(stats, index));
    let mut ranked: Vec<(f64, Advice)> =
        accesses.chain(idle_lanes(stats)).chain(rounding).collect();
    ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
    // One change mends all the accesses of a line to one array, or all that suffer from the launch's shape.
    let mut told = HashSet::new();
    ranked.retain(|(_, Advice { title, place, .. })| {
        told.insert((title.clone(), (title != NARROW_GROUP).then(|| place.clone())))
    });
    ranked.into_iter().map(|(_, advice)| advice).collect()
}

fn share(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

fn sentence(text: &str) -> String {
    let mut characters = text.trim_end_matches('.').chars();
    let first = characters.next().map(|first| first.to_ascii_uppercase());
    first.map_or_else(String::new, |first| format!("{first}{}.", characters.as_str()))
}

fn fault(index: usize, finding: &Finding) -> Advice {
    let severity = if finding.severity == Severity::Warning { ", a warning" } else { "" };
    Advice {
        place: Line::from(&finding.place),
        title: format!(
            "{} ({}{severity})",
            finding.kind.summary().trim_end_matches('.'),
            finding.kind
        ),
        problem: sentence(&finding.place.message),
        remedy: sentence(&finding.help),
        evidence: Evidence::Finding { finding: index },
    }
}

fn costly_access(stats: &Stats, index: usize) -> Option<(f64, Advice)> {
    let access = &stats.accesses[index];
    let (totals, cost) = (&stats.summary.totals, access.traffic.cost);
    let (total, factor) = match access.unit {
        Unit::Transaction => (totals.transactions, 2),
        Unit::Pass => (totals.passes, 2),
        Unit::Turn => (totals.turns, MIN_QUEUE),
    };
    if cost.actual < cost.ideal * factor || share(total.excess(), total.actual) < MIN_WASTE {
        return None;
    }
    let (title, cause, remedy) = diagnose(stats, access);
    let problem = format!(
        "{cause} That takes {}, where {} would do.",
        counted(cost.actual, access.unit.noun()),
        grouped(cost.ideal)
    );
    let (place, evidence) = (access.place.clone(), Evidence::Access { access: index });
    let advice = Advice { place, title, problem, remedy, evidence };
    Some((share(cost.excess(), total.actual), advice))
}

/// The title, the cause and the remedy.
fn diagnose(stats: &Stats, access: &AccessStats) -> (String, String, String) {
    let (name, verb, worst) = (&access.memory, access.kind.verb(), &access.traffic.worst.request);
    let (actual, stride) = (worst.cost.actual, stride(worst));
    let pattern = match stride {
        Some(bytes) => {
            format!("Neighbouring lanes {verb} '{name}' {} apart", counted(bytes, "byte"))
        }
        None => format!("The lanes {verb} scattered parts of '{name}'"),
    };
    let (width, row) = (stats.summary.model.sub_group_size, stats.summary.local[0]);
    let wider = format!(
        "The index is fine. Work-groups that are {width} wide in dimension 0 would put each \
         sub-group in one row."
    );
    let (title, cause, remedy) = match (access.unit, Spread::of(stats, &access.traffic.worst)) {
        (Unit::Transaction, Spread::Straddling) => (
            format!("Accesses to '{name}' straddle cache lines"),
            format!("The lanes {verb} neighbouring elements, but not from the start of a line."),
            "Start each sub-group's share at a multiple of the line size, for example by padding rows.",
        ),
        (Unit::Transaction, Spread::Gaps) => (
            format!("Idle lanes leave gaps in the accesses to '{name}'"),
            format!(
                "Only some lanes {verb} '{name}' here, but the cache lines between them move whole."
            ),
            "Give the work to neighbouring work-items, and keep their elements side by side.",
        ),
        (Unit::Transaction, Spread::Rows(rows)) => (
            NARROW_GROUP.into(),
            format!(
                "A sub-group spans {rows} rows of {row} work-items. The lanes of each row stay \
                 together in '{name}', but {verb} just part of a cache line."
            ),
            wider.as_str(),
        ),
        (Unit::Transaction, Spread::Apart) => (
            format!("Accesses to '{name}' are not coalesced"),
            format!("{pattern}, so one sub-group touches up to {actual} cache lines at once."),
            "Let neighbouring work-items use neighbouring elements: make get_global_id(0) the \
             fastest-moving part of the index, or rearrange the data in local memory.",
        ),
        (Unit::Pass, _) => {
            let row_bytes = u64::from(stats.summary.model.banks) * BANK_BYTES;
            (
                format!("Bank conflicts on '{name}'"),
                format!("{pattern}, so up to {actual} different words are wanted from one bank."),
                if stride.is_some_and(|bytes| bytes.is_multiple_of(row_bytes)) {
                    "Make each row of the array one element longer, so that a column runs across \
                     all the banks."
                } else {
                    "Let neighbouring work-items use neighbouring words, or words an odd number apart."
                },
            )
        }
        (Unit::Turn, _) => (
            format!("Atomics on '{name}' queue up"),
            format!("Up to {actual} lanes of a sub-group update the same address, one at a time."),
            "Combine the values first, for example with sub_group_reduce_add, and let one lane do \
             the atomic.",
        ),
    };
    (title, cause, remedy.into())
}

/// Why a request touches more cache lines than its bytes would fill.
enum Spread {
    /// Its lanes are side by side, and start in the middle of a line.
    Straddling,
    /// They would be side by side, if those between them took part.
    Gaps,
    /// They are side by side within each of so many rows of the work-group, and no row straddles.
    Rows(usize),
    Apart,
}

impl Spread {
    fn of(stats: &Stats, Example { sub_group, request, .. }: &Example) -> Self {
        let model = &stats.summary.model;
        let (first, line) = (sub_group * model.sub_group_size as usize, model.line_bytes.into());
        let lanes = (first..).zip(&request.offsets).filter_map(|(id, it)| Some((id, (*it)?)));
        let lanes: Vec<(usize, u64)> = lanes.collect();
        let are_together = |one: &(usize, u64), next: &(usize, u64)| {
            one.1.abs_diff(next.1) <= (next.0 - one.0) as u64 * request.bytes
        };
        let straddles = |piece: &[(usize, u64)]| {
            let offsets = || piece.iter().map(|it| it.1);
            let start = offsets().min().unwrap_or(0);
            let end = offsets().max().unwrap_or(0) + request.bytes;
            end.div_ceil(line) - start / line > (end - start).div_ceil(line)
        };
        let row = stats.summary.local[0] as usize;
        let rows = Vec::from_iter(lanes.chunk_by(|one, next| one.0 / row == next.0 / row));
        let pieces = Vec::from_iter(lanes.chunk_by(are_together));
        let is_whole = |piece: &&[(usize, u64)]| piece.chunk_by(are_together).count() == 1;
        let is_by_rows = row > 1 && rows.len() > 1 && rows.iter().all(is_whole);
        match pieces[..] {
            [all] if straddles(all) => Self::Straddling,
            [_] => Self::Gaps,
            _ if is_by_rows
                && row < model.sub_group_size as usize
                && !rows.iter().any(|it| straddles(it)) =>
            {
                Self::Rows(rows.len())
            }
            _ if is_by_rows && rows.iter().any(|it| straddles(it)) => Self::Straddling,
            _ => Self::Apart,
        }
    }
}

/// The distance between neighbouring lanes, if most of them keep the same one.
fn stride(request: &Request) -> Option<u64> {
    let distance = |pair: &[Option<u64>]| Some(pair[0]?.abs_diff(pair[1]?));
    let distances: Vec<u64> = request.offsets.windows(2).filter_map(distance).collect();
    let first = *distances.first().filter(|&&first| first > 0)?;
    (distances.iter().filter(|&&it| it == first).count() * 2 > distances.len()).then_some(first)
}

fn idle_lanes(stats: &Stats) -> Option<(f64, Advice)> {
    let (model, total) = (&stats.summary.model, &stats.summary.totals.activity);
    let slots = total.lane_slots(model);
    let waste = share(slots - total.active_lanes, slots);
    let idle = |line: &&LineStats| line.activity.lane_slots(model) - line.activity.active_lanes;
    let idlest = stats.lines.iter().rev().max_by_key(idle).filter(|_| waste >= MIN_WASTE)?;
    let outcome = format!("only {} of the lanes do work", percent(total.active_lanes, slots));

    let width = model.sub_group_size;
    let costliest = stats.lines.iter().rev().max_by_key(|line| line.activity.kept_idle);
    // The idle lanes that no branch accounts for have no work-item.
    let empty = (slots - total.active_lanes).saturating_sub(total.kept_idle);
    let advice = match costliest {
        Some(branch) if total.kept_idle > empty => Advice {
            place: branch.place.clone(),
            title: "Lanes diverge at a branch".into(),
            problem: format!(
                "The lanes of a sub-group go different ways here {}. Each way runs while the \
                 other lanes wait, so {outcome}.{}",
                counted(branch.activity.splits, "time"),
                match slots - total.active_lanes {
                    idle if idle == branch.activity.kept_idle => String::new(),
                    idle => format!(
                        " This branch causes {} of the waiting.",
                        percent(branch.activity.kept_idle, idle)
                    ),
                }
            ),
            remedy: format!(
                "Arrange the work so that each run of {width} neighbouring work-items goes the same way."
            ),
            evidence: Evidence::Lanes,
        },
        // No other size of work-group would fill a sub-group.
        _ if stats.summary.global.iter().product::<u64>() < width.into() => return None,
        _ => Advice {
            place: idlest.place.clone(),
            title: "Work-groups leave lanes empty".into(),
            problem: format!(
                "The work-groups do not fill their sub-groups of {width} lanes, so {outcome}."
            ),
            remedy: format!("Launch work-groups whose size is a multiple of {width}."),
            evidence: Evidence::Lanes,
        },
    };
    Some((waste, advice))
}

fn lost_additions(stats: &Stats) -> Option<(f64, Advice)> {
    let line = stats.lines.iter().max_by_key(|line| line.activity.lost_additions)?;
    let lost = line.activity.lost_additions;
    let waste = share(lost, stats.summary.totals.activity.additions);
    let advice = Advice {
        place: line.place.clone(),
        title: "Rounding swallows small terms".into(),
        problem: format!(
            "In {} of the {} here, one term is so much smaller than the other that the result \
             is just the larger one.",
            grouped(lost),
            counted(line.activity.additions, "addition")
        ),
        remedy:
            "Add numbers of like size first: sum in pairs, or keep the small terms apart until \
                 the end."
                .into(),
        evidence: Evidence::Lanes,
    };
    (waste >= MIN_WASTE).then_some((waste, advice))
}
