//! Where `#pragma OPENCL EXTENSION cl_khr_fp16` has enabled `half`. The pragma holds from its place
//! in the text, whatever blocks open or close, so it is kept apart from the syntax tree.

use super::Preprocessor;
use crate::source::{Location, SourceMap};

/// Each pragma's place, as [`SourceMap::reading_order`] gives it, and whether it enables.
#[derive(Debug, Default)]
pub struct HalfPragmas(Vec<(Vec<u32>, bool)>);

impl HalfPragmas {
    pub fn enable(&self, at: Location, sources: &SourceMap) -> bool {
        let place = sources.reading_order(at);
        let before = &self.0[..self.0.partition_point(|(pragma, _)| *pragma <= place)];
        before.last().is_some_and(|&(_, enables)| enables)
    }
}

impl Preprocessor<'_> {
    pub(super) fn switch_half(&mut self, enables: bool, at: Location) {
        let pragmas = &mut self.tables.preprocessed.half_pragmas.0;
        if pragmas.last().is_some_and(|&(_, is_enabled)| is_enabled) != enables {
            // All of a macro's tokens have one place, and it may enable, use and disable.
            let from = if enables { at } else { at.after() };
            pragmas.push((self.tables.sources.reading_order(from), enables));
        }
    }
}
