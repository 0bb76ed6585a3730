//! Tests of everything from options and text to the syntax tree.

mod errors;
mod grammar;
mod literal;
mod options;
mod preprocess;

use super::Parsed;
use crate::{Options, Source, Target};

fn source(text: &str) -> Source<'_> {
    Source { name: "test.cl", bytes: text.as_bytes() }
}

fn parse(text: &str) -> Parsed {
    let (options, target) = (Options::default(), Target::default());
    super::parse(source(text), &[], &options, &target, options.dialect(&target).unwrap())
}

fn log(text: &str) -> String {
    let parsed = parse(text);
    parsed.diagnostics.render(&parsed.sources)
}

/// The first line of each entry in a log, without the file's name.
fn headlines(log: &str) -> Vec<&str> {
    log.lines().filter_map(|line| line.strip_prefix("test.cl:")).collect()
}

/// Runs on a stack as large as the one that programs are read on.
fn on_large_stack(test: impl FnOnce()) {
    stacker::grow(crate::READING_STACK_BYTES, test);
}
