//! The rulings on one buffer's numbers, summed up.

use std::collections::BTreeMap;

use anyhow::Result;
use refcl::internal::Writer;
use refcl_launch::{Binding, Difference, Launch, Memory, Number, Slot, Storage};
use refcl_legal::{self as legal, Allowed, Doubt, Judge, Reason};

use super::comparison::Verdict;

/// A range proves too little if it is wider than both these shares: of the buffer's largest
/// result, and of the launch's largest floating-point input, which results that cancel are small beside.
const TOO_WIDE_SHARES: [f64; 2] = [1.0 / 16.0, 1.0 / 4096.0];
/// How many legal numbers a page draws against their ranges, and how many illegal ones.
const MOST_DRAWN: usize = 160;
/// The most cells along each side of a map.
const MAP_SIDE: usize = 64;

pub struct BufferComparison {
    pub name: String,
    /// Of the device's bytes, which tells whether two runs gave the same.
    pub hash: u128,
    pub difference: Difference,
    /// None if it has a tolerance, or nothing differs.
    pub judgement: Option<Judgement>,
    /// Who wrote the first wrong number, on refcl. None if nobody did.
    pub writer: Option<Writer>,
    /// What the illegal numbers have in common.
    pub patterns: Vec<String>,
    /// Whether the launch can convict no device, so that a number out of its range is not illegal.
    pub is_excused: bool,
}

impl BufferComparison {
    pub fn verdict(&self) -> Verdict {
        match &self.judgement {
            Some(judgement) if judgement.illegal > 0 => Verdict::Illegal,
            Some(judgement) if judgement.not_decided > 0 => Verdict::NotDecided,
            Some(_) => Verdict::Legal,
            None if self.difference.beyond_tolerance > 0 => Verdict::Different,
            None if self.difference.differing > 0 => Verdict::WithinTolerance,
            None => Verdict::Identical,
        }
    }

    /// Of the number that most needs explaining. Legal ones need none.
    pub fn first_offset(&self) -> Option<usize> {
        match &self.judgement {
            Some(judgement) => judgement.first.as_ref().map(|it| it.offset),
            None => self.difference.first.as_ref().map(|it| it.offset),
        }
    }
}

/// One buffer, as refcl and the device left it.
#[derive(Clone, Copy)]
pub struct Results<'a> {
    pub launch: &'a Launch,
    pub binding: &'a Binding,
    pub memory: &'a Memory,
    pub reference: &'a [u8],
    pub actual: &'a [Storage],
}

/// A number that differs.
#[derive(Clone, Debug)]
pub struct Ruled {
    pub offset: usize,
    pub subscript: String,
    /// Of the same type as `actual`, unless the buffer is declared with another type than was stored.
    pub expected: Number,
    pub actual: Number,
    pub verdict: Verdict,
    pub allowed: Option<Allowed>,
    /// By how many ULPs, or units, it is outside. None for a NaN on one side alone.
    pub excess: Option<u64>,
}

/// Where in a buffer the differences lie.
#[derive(Default)]
pub struct Map {
    /// In elements.
    pub row_length: usize,
    /// The elements that one cell covers, across and down.
    pub cell: [usize; 2],
    pub size: [usize; 2],
    /// The worst in each, row by row.
    pub cells: Vec<Verdict>,
}

#[derive(Default)]
pub struct Judgement {
    pub legal: u64,
    pub illegal: u64,
    pub not_decided: u64,
    /// The first that is illegal, or else the first that is not decided.
    pub first: Option<Ruled>,
    /// The illegal one that is furthest outside its range.
    pub worst: Option<Ruled>,
    pub illegal_offsets: Vec<usize>,
    /// Why numbers are not decided, the commonest first, with how many.
    pub doubts: Vec<(String, u64)>,
    /// What lets the buffer differ.
    pub freedoms: Vec<String>,
    /// The median and the greatest width in ULPs, among the ranges that decided a number.
    pub widths: Option<[u64; 2]>,
    pub map: Map,
    pub drawn: Vec<Ruled>,
}

impl Judgement {
    pub fn new(judge: &mut Judge, results: Results, draws: bool) -> Result<Self> {
        let Results { binding, memory, reference, actual, .. } = results;
        let (bytes, too_wide) = (memory.bytes(actual), too_wide(results));
        let mut judgement =
            Self { map: if draws { Map::new(results) } else { Map::default() }, ..Self::default() };
        let (mut doubts, mut widths, mut chosen) =
            (BTreeMap::<Doubt, u64>::new(), Vec::new(), false);
        let (mut is_reordered, mut drawn) = (None, <[EvenSample; 2]>::default());
        let differs = |slot: &Slot| {
            let [expected, actual] = [reference, bytes].map(|it| slot.read(it));
            expected != actual && !(expected.to_f64().is_nan() && actual.to_f64().is_nan())
        };
        for slot in binding.element.slots(bytes.len()).filter(differs) {
            let too_wide = too_wide[usize::from(slot.ty.is_float())];
            let ruling = judge.rule(
                memory.storage,
                memory.range.start + slot.offset,
                slot.ty,
                &actual[memory.storage],
                too_wide,
            )?;
            let (verdict, allowed, excess) = match ruling.verdict {
                legal::Verdict::Legal(allowed) => (Verdict::Legal, allowed, None),
                legal::Verdict::Illegal { allowed, excess } => {
                    (Verdict::Illegal, Some(allowed), excess)
                }
                legal::Verdict::NotDecided(Doubt { reason: Reason::AtomicOrder, .. })
                    if *is_reordered.get_or_insert_with(|| {
                        is_permutation(binding.element.size(), reference, bytes)
                    }) =>
                {
                    (Verdict::Legal, None, None)
                }
                legal::Verdict::NotDecided(doubt) => {
                    *doubts.entry(doubt).or_default() += 1;
                    (Verdict::NotDecided, None, None)
                }
            };
            chosen |= ruling.verdict == legal::Verdict::Legal(None);
            widths.extend(allowed.filter(|_| ruling.actual.ty.is_float()).map(|it| it.steps));
            let ruled = || Ruled {
                offset: slot.offset,
                subscript: slot.subscript(),
                expected: slot.read(reference),
                actual: ruling.actual,
                verdict,
                allowed,
                excess,
            };
            judgement.note(verdict, slot.offset, excess, ruled);
            if draws {
                judgement.map.mark(slot.offset / binding.element.size(), verdict);
                if allowed.is_some() {
                    drawn[usize::from(verdict == Verdict::Illegal)].offer(ruled);
                }
            }
        }
        judgement.drawn = drawn.map(|it| it.kept).concat();
        judgement.drawn.sort_by_key(|it| it.offset);
        // Doubts at different places in one line read the same.
        let mut by_words = BTreeMap::<String, u64>::new();
        doubts
            .into_iter()
            .for_each(|(doubt, count)| *by_words.entry(judge.explain(doubt)).or_default() += count);
        judgement.doubts = by_words.into_iter().collect();
        judgement.doubts.sort_by_key(|it| std::cmp::Reverse(it.1));
        judgement.freedoms = judge.freedoms(memory.storage);
        judgement.freedoms.extend(chosen.then(|| "values that the device chooses".into()));
        judgement.freedoms.extend(
            (is_reordered == Some(true)).then(|| "the same elements in another order".into()),
        );
        if let Some(&greatest) = widths.iter().max() {
            let middle = widths.len() / 2;
            judgement.widths = Some([*widths.select_nth_unstable(middle).1, greatest]);
        }
        Ok(judgement)
    }

    fn note(
        &mut self,
        verdict: Verdict,
        offset: usize,
        excess: Option<u64>,
        ruled: impl Fn() -> Ruled,
    ) {
        match verdict {
            Verdict::Legal => return self.legal += 1,
            Verdict::Illegal => {
                self.illegal += 1;
                self.illegal_offsets.push(offset);
                let size = |excess: Option<u64>| excess.unwrap_or(u64::MAX);
                if self.worst.as_ref().is_none_or(|worst| size(excess) > size(worst.excess)) {
                    self.worst = Some(ruled());
                }
            }
            _ => self.not_decided += 1,
        }
        if self.first.as_ref().is_none_or(|first| verdict > first.verdict) {
            self.first = Some(ruled());
        }
    }
}

/// Numbers that are spread evenly over all that were offered.
#[derive(Default)]
struct EvenSample {
    kept: Vec<Ruled>,
    offered: usize,
    halvings: u32,
}

impl EvenSample {
    fn offer(&mut self, ruled: impl Fn() -> Ruled) {
        if self.offered.trailing_zeros() >= self.halvings {
            if self.kept.len() == MOST_DRAWN {
                self.kept = self.kept.drain(..).step_by(2).collect();
                self.halvings += 1;
            }
            self.kept.push(ruled());
        }
        self.offered += 1;
    }
}

/// For integers, and for floating-point numbers.
fn too_wide(Results { launch, binding, reference, .. }: Results) -> [f64; 2] {
    let largest = |binding: &Binding, bytes: &[u8], is_float: bool| {
        if binding.element.component().is_some_and(|it| it.is_float() != is_float) {
            return 0.0;
        }
        let numbers =
            binding.element.slots(bytes.len()).filter(|slot| slot.ty.is_float() == is_float);
        numbers
            .map(|slot| slot.read(bytes).to_f64().abs())
            .filter(|it| it.is_finite())
            .fold(0.0, f64::max)
    };
    let inputs = launch
        .memories()
        .map(|(binding, memory)| largest(binding, memory.bytes(&launch.storages), true));
    let [of_results, of_inputs] = TOO_WIDE_SHARES;
    let [integers, floats] =
        [false, true].map(|is_float| of_results * largest(binding, reference, is_float));
    [integers, floats.max(of_inputs * inputs.fold(0.0, f64::max))]
}

fn is_permutation(element_bytes: usize, reference: &[u8], actual: &[u8]) -> bool {
    let [reference, actual] = [reference, actual].map(|bytes| {
        let mut elements: Vec<_> = bytes.chunks(element_bytes).collect();
        elements.sort_unstable();
        elements
    });
    reference == actual
}

impl Map {
    /// Its rows are the image's, or the launch's if they fit the buffer, or else make it square.
    fn new(Results { launch, binding, memory, .. }: Results) -> Self {
        let count = memory.range.len().div_ceil(binding.element.size());
        let row_length = match (memory.image, &launch.sizes.global[..]) {
            (Some(image), _) if image.extent[1] > 1 => image.pitch[1] / image.pitch[0],
            (_, &[width, height, ..])
                if height > 1 && count.is_multiple_of((width * height).max(1)) && width > 0 =>
            {
                count / height
            }
            _ => count.isqrt().next_power_of_two().max(MAP_SIDE).min(count),
        }
        .max(1);
        let extent = [row_length, count.div_ceil(row_length)];
        let cell = extent.map(|it| it.div_ceil(MAP_SIDE).max(1));
        let size = [0, 1].map(|axis| extent[axis].div_ceil(cell[axis]));
        Self { row_length, cell, size, cells: vec![Verdict::Identical; size[0] * size[1]] }
    }

    fn mark(&mut self, element: usize, verdict: Verdict) {
        let (x, y) =
            (element % self.row_length / self.cell[0], element / self.row_length / self.cell[1]);
        let cell = &mut self.cells[y * self.size[0] + x];
        *cell = verdict.max(*cell);
    }
}
