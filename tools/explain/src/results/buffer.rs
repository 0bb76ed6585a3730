//! Chooses what the page holds of one buffer.
//!
//! The unit is a *number*: a scalar, or one component or member of an element. A small buffer is
//! held whole. Of a large one the page holds some blocks of numbers, those with the first wrong ones
//! before all others, and a coarse sample from which to draw it.

use std::collections::BTreeSet;
use std::ops::Range;

use refcl_interp::View;
use refcl_ir::Number;
use refcl_launch::{BufferResult, Launch, Slot, Tolerance};
use serde::Serialize;

use super::Watched;
use super::origins::Origin;

const BLOCK_NUMBERS: usize = 64;
/// A sample has at most this many cells along each side.
const SAMPLE_SIDE: usize = 64;
/// The numbers of a wider element go by their position, not by name.
const MAX_NAMED_FIELDS: usize = 256;

#[derive(Debug, Serialize)]
pub struct BufferView {
    name: String,
    numbers: usize,
    /// The numbers in one element, and what follows its subscript for each, such as `.x`.
    width: usize,
    fields: Vec<String>,
    /// The elements in one row, and whether the launch suggests that, or it only suits a picture.
    columns: usize,
    is_matrix: bool,
    /// How many numbers are not as expected. None if nothing is expected.
    wrong: Option<u64>,
    tolerance: Option<String>,
    parts: Vec<Part>,
    /// Only if the parts are not the whole.
    sample: Option<Sample>,
}

/// Numbers that follow each other.
#[derive(Debug, Serialize)]
struct Part {
    start: usize,
    /// None where memory that started with no contents still has none.
    actual: Vec<Option<String>>,
    /// None inside it where such memory should be left alone.
    expected: Option<Vec<Option<String>>>,
    /// Only if the launch changed any of them, and they had contents.
    before: Option<Vec<Option<String>>>,
    /// Counted from the buffer's start.
    wrong: Vec<usize>,
    /// None if nothing wrote any of them, or the launch was not followed.
    origins: Option<Vec<Option<Origin>>>,
}

/// The buffer's rows and columns in cells of `step` elements, each shown by its first number.
#[derive(Debug, Serialize)]
struct Sample {
    step: [usize; 2],
    actual: Vec<Option<f32>>,
    expected: Option<Vec<Option<f32>>>,
    /// The cells that have a wrong number anywhere in them.
    wrong: BTreeSet<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct ShownNumber {
    pub index: usize,
    pub is_wrong: bool,
}

pub struct Shown<'a> {
    pub result: BufferResult<'a>,
    /// Those of the first element.
    fields: Vec<Slot<'a>>,
    count: usize,
    matrix_columns: Option<usize>,
    /// In order.
    pub numbers: Vec<ShownNumber>,
    /// One for each of `numbers`, once the launch has been followed. None for a number to which the
    /// second run gave another value.
    pub origins: Vec<Option<Origin>>,
}

impl<'a> Shown<'a> {
    /// Chooses at most `room` numbers.
    pub fn choose(launch: &'a Launch, result: BufferResult<'a>, room: usize) -> Self {
        let (element, bytes) = (&result.binding.element, result.bytes.len());
        let (whole, rest) = (bytes / element.size(), bytes % element.size());
        let image_columns = result.memory.image.map(|image| image.pitch[1] / element.size());
        let mut shown = Self {
            result,
            fields: element.slots(element.size()).collect(),
            count: whole * element.width() + element.slots(rest).count(),
            matrix_columns: (image_columns.or_else(|| guess_columns(whole, &launch.sizes.global)))
                .filter(|columns| (2..whole).contains(columns)),
            numbers: Vec::new(),
            origins: Vec::new(),
        };
        let (all_blocks, room) = (shown.count.div_ceil(BLOCK_NUMBERS), room / BLOCK_NUMBERS);
        let mut blocks = BTreeSet::new();
        let mut take = |wanted: &mut dyn Iterator<Item = usize>, limit: usize| {
            while let Some(block) = (blocks.len() < limit).then(|| wanted.next()).flatten() {
                blocks.insert(block);
            }
        };
        take(&mut shown.wrong().map(|index| index / BLOCK_NUMBERS), room / 2);
        take(&mut all_blocks.checked_sub(1).into_iter().chain(0..all_blocks), room);
        let indices = blocks.iter().flat_map(|it| it * BLOCK_NUMBERS..(it + 1) * BLOCK_NUMBERS);
        shown.numbers = (indices.take_while(|&index| index < shown.count))
            .map(|index| ShownNumber { index, is_wrong: shown.is_wrong(index) })
            .collect();
        shown
    }

    /// Where a number lies in the buffer.
    pub fn bytes_of(&self, index: usize) -> Range<usize> {
        let field = self.fields[index % self.fields.len()];
        let start = index / self.fields.len() * self.result.binding.element.size() + field.offset;
        start..start + field.ty.scalar_type().bytes()
    }

    /// The numbers that have any of these bytes.
    pub fn numbers_in(&self, bytes: Range<usize>) -> Range<usize> {
        let size = self.result.binding.element.size();
        let count_before = |offset: usize, is_before: fn(&Slot, usize) -> bool| {
            let own = self.fields.partition_point(|field| is_before(field, offset % size));
            (offset / size * self.fields.len() + own).min(self.count)
        };
        count_before(bytes.start, |field, at| field.offset + field.ty.scalar_type().bytes() <= at)
            ..count_before(bytes.end, |field, at| field.offset < at)
    }

    fn read(&self, buffer: &[u8], index: usize) -> Number {
        Number::read(self.fields[index % self.fields.len()].ty, &buffer[self.bytes_of(index)])
    }

    fn is_wrong(&self, index: usize) -> bool {
        self.result.memory.expected.as_ref().is_some_and(|expected| {
            !self.result.accepts(self.read(expected, index), self.read(self.result.bytes, index))
        })
    }

    fn wrong(&self) -> impl Iterator<Item = usize> {
        let count = self.result.difference.map_or(0, |it| it.beyond_tolerance as usize);
        (0..self.count).filter(|&index| self.is_wrong(index)).take(count)
    }

    /// None for what only stands in for contents.
    fn contents(&self, buffer: &[u8], index: usize) -> Option<Number> {
        let offset = self.bytes_of(index).start;
        Some(self.read(buffer, index)).filter(|&number| !self.result.is_filler(offset, number))
    }

    /// Each of the shown numbers, as it lies in the storages of a second run.
    pub fn watched(&self, storages: &[&View]) -> impl Iterator<Item = Watched> {
        let memory = self.result.memory;
        let start = storages[memory.storage].address() + memory.range.start as u64;
        self.numbers.iter().map(move |number| {
            let bytes = self.bytes_of(number.index);
            Watched {
                addresses: start + bytes.start as u64..start + bytes.end as u64,
                last_bits: Some(self.read(self.result.bytes, number.index).bits),
            }
        })
    }

    /// Whether a second run, which left these storages, gave a number the same value.
    pub fn is_repeated(&self, number: ShownNumber, storages: &[&View]) -> bool {
        let (memory, bytes) = (self.result.memory, self.bytes_of(number.index));
        let again = &mut [0; 8][..bytes.len()];
        storages[memory.storage].read(memory.range.start + bytes.start, again);
        *again == self.result.bytes[bytes]
    }

    pub fn into_view(mut self) -> BufferView {
        let mut origins = std::mem::take(&mut self.origins).into_iter();
        let runs = self.numbers.chunk_by(|one, next| one.index + 1 == next.index);
        let parts = runs.map(|run| self.part(run, origins.by_ref().take(run.len()).collect()));
        let elements = self.count.div_ceil(self.fields.len());
        let squarish = elements.isqrt().next_power_of_two().max(16).min(elements.max(1));
        let columns = self.matrix_columns.unwrap_or(squarish);
        let path = |field: &Slot| field.subscript().replacen("[0]", "", 1);
        BufferView {
            name: self.result.binding.name.clone(),
            numbers: self.count,
            width: self.fields.len(),
            fields: self.fields.iter().take(MAX_NAMED_FIELDS).map(path).collect(),
            columns,
            is_matrix: self.matrix_columns.is_some(),
            wrong: self.result.difference.map(|it| it.beyond_tolerance),
            tolerance: self.result.memory.tolerance.and_then(tolerance_text),
            parts: parts.collect(),
            sample: (self.numbers.len() < self.count).then(|| self.sample(elements, columns)),
        }
    }

    fn part(&self, numbers: &[ShownNumber], origins: Vec<Option<Origin>>) -> Part {
        let (BufferResult { before, bytes, memory, .. }, start) = (self.result, numbers[0].index);
        let indices = || start..start + numbers.len();
        let texts =
            |buffer| indices().map(|it| Some(self.contents(buffer, it)?.to_string())).collect();
        let is_written = |origin: &Option<Origin>| origin.as_ref().is_none_or(Origin::is_written);
        let actual =
            indices().map(|index| match origins.get(index - start).is_some_and(is_written) {
                true => Some(self.read(bytes, index).to_string()),
                false => Some(self.contents(bytes, index)?.to_string()),
            });
        let has_changed = indices().any(|it| self.read(before, it) != self.read(bytes, it));
        Part {
            start,
            actual: actual.collect(),
            expected: memory.expected.as_deref().map(texts),
            before: (has_changed && !memory.is_unwritten).then(|| texts(before)),
            wrong: numbers.iter().filter(|it| it.is_wrong).map(|it| it.index).collect(),
            origins: origins.iter().any(is_written).then_some(origins),
        }
    }

    fn sample(&self, elements: usize, columns: usize) -> Sample {
        let (width, rows) = (self.fields.len(), elements.div_ceil(columns));
        let step = [columns, rows].map(|side| side.div_ceil(SAMPLE_SIDE));
        let firsts = (0..rows).step_by(step[1]).flat_map(|row| {
            (0..columns).step_by(step[0]).map(move |column| (row * columns + column) * width)
        });
        let firsts = Vec::from_iter(firsts.take_while(|&index| index < self.count));
        let values = |buffer| {
            firsts.iter().map(|&it| Some(self.contents(buffer, it)?.to_f64() as f32)).collect()
        };
        let cell = |index: usize| {
            let (row, column) = (index / width / columns, index / width % columns);
            row / step[1] * columns.div_ceil(step[0]) + column / step[0]
        };
        let mut is_wrong = vec![false; SAMPLE_SIDE * SAMPLE_SIDE];
        self.wrong().for_each(|index| is_wrong[cell(index)] = true);
        Sample {
            step,
            actual: values(self.result.bytes),
            expected: self.result.memory.expected.as_deref().map(values),
            wrong: (0..is_wrong.len()).filter(|&cell| is_wrong[cell]).collect(),
        }
    }
}

/// The length of a row, if a launch of two or more dimensions suggests one for so many elements.
fn guess_columns(elements: usize, global: &[usize]) -> Option<usize> {
    let &[across, down, ..] = global else { return None };
    let side = elements.isqrt();
    if across.checked_mul(down) == Some(elements) {
        Some(across)
    } else if side * side == elements {
        Some(side)
    } else if elements.is_multiple_of(across) {
        Some(across)
    } else {
        elements.checked_div(down).filter(|_| elements.is_multiple_of(down))
    }
}

/// `2 ULP or 0.001`
fn tolerance_text(Tolerance { ulps, absolute, relative }: Tolerance) -> Option<String> {
    let parts = [
        (ulps > 0).then(|| format!("{ulps} ULP")),
        (absolute > 0.0).then(|| format!("{absolute:?}")),
        (relative > 0.0).then(|| format!("{relative:?} of its size")),
    ];
    Some(Vec::from_iter(parts.into_iter().flatten()).join(" or ")).filter(|it| !it.is_empty())
}
