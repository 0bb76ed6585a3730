//! Holds what a launch left in memory against what its file expects.

use crate::{Binding, Difference, Launch, Memory, Mismatch, Number, Storage};

/// One buffer, image or variable after a launch.
#[derive(Clone, Copy, Debug)]
pub struct BufferResult<'a> {
    pub binding: &'a Binding,
    pub memory: &'a Memory,
    /// What it held as the launch started.
    pub before: &'a [u8],
    pub bytes: &'a [u8],
    /// None if nothing is expected of it.
    pub difference: Option<&'a Difference>,
}

impl Launch {
    /// How each of [`Self::memories`] differs in `results` from what is expected of it.
    pub fn differences(&self, results: &[Storage]) -> Vec<Option<Difference>> {
        let of = |(binding, memory): (&Binding, &Memory)| {
            memory.difference(&binding.element, results, memory.tolerance.unwrap_or_default())
        };
        self.memories().map(of).collect()
    }
}

impl BufferResult<'_> {
    /// The first number that is beyond the tolerance.
    pub fn first_wrong(&self) -> Option<&Mismatch> {
        self.difference.filter(|it| it.beyond_tolerance > 0)?.first.as_ref()
    }

    /// Whether one of its numbers is as expected, or near enough.
    pub fn accepts(&self, expected: Number, actual: Number) -> bool {
        self.memory.tolerance.unwrap_or_default().accepts(&self.binding.element, expected, actual)
    }

    /// Whether a number at this offset is what stood in for contents that nothing had written. A write
    /// of the very same bits looks no different.
    pub fn is_filler(&self, offset: usize, number: Number) -> bool {
        self.memory.is_unwritten && Number::read(number.ty, &self.before[offset..]) == number
    }

    /// What is wrong with it, if anything is.
    pub fn complaint(&self) -> Option<String> {
        let Mismatch { offset, subscript, expected, actual, gap } = self.first_wrong()?;
        let (name, Difference { beyond_tolerance: wrong, numbers, .. }) =
            (&self.binding.name, self.difference?);
        let state = match self.is_filler(*offset, *actual) {
            true => format!("looks unwritten, and should be {expected}"),
            false => format!("is {actual}, not {expected} ({gap})"),
        };
        Some(format!(
            "{wrong} of the {numbers} numbers in {name} are not as expected; {name}{subscript} {state}"
        ))
    }
}
