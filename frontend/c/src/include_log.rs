//! Keeps the headers that a source read, so that any compiler can read the same ones elsewhere.
//!
//! The name that an `#include` writes does not identify a file: `"config.h"` means one file in
//! `a/x.h` and another in `b/y.h`, and one file may be reached by several names. So each header
//! gets a name of its own with no folder in it, which no order of search can get wrong, and each
//! directive that wrote another name is rewritten. No line changes its number.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use refcl_ir::TranslationUnit;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::source::{Location, SourceMap};

/// Compilers save headers under their names, which file systems limit.
const MAX_NAME_CHARACTERS: usize = 48;

/// Files are told by the number of their inclusion in the [`SourceMap`]. The main file's is 0.
#[derive(Debug, Default)]
pub struct IncludeLog {
    directives: Vec<Directive>,
    latest_inclusion: FxHashMap<PathBuf, usize>,
    /// The names that `__has_include` found, and those that it did not.
    present: FxHashSet<String>,
    absent: FxHashSet<String>,
}

#[derive(Debug)]
struct Directive {
    written: String,
    /// All that follows the word `include`.
    operand: Location,
    file: PathBuf,
    inclusion: usize,
}

impl IncludeLog {
    /// `inclusion` is None if `#pragma once` kept the file from being read again.
    pub fn note_include(
        &mut self,
        written: String,
        operand: Location,
        file: PathBuf,
        inclusion: Option<usize>,
    ) {
        self.latest_inclusion.extend(inclusion.map(|it| (file.clone(), it)));
        let inclusion = self.latest_inclusion.get(&file).copied().unwrap_or(0);
        self.directives.push(Directive { written, operand, file, inclusion });
    }

    pub fn note_question(&mut self, name: String, is_found: bool) {
        if is_found { &mut self.present } else { &mut self.absent }.insert(name);
    }

    /// Gives the unit its headers.
    pub fn complete(&self, unit: &mut TranslationUnit, sources: &SourceMap) {
        let kept = self.kept_inclusions(sources);
        let mut taken: FxHashSet<_> = self.absent.iter().map(|it| it.to_lowercase()).collect();
        let mut names: BTreeMap<usize, String> = BTreeMap::new();
        let mut edits: BTreeMap<usize, Edits> = BTreeMap::new();
        for directive in &self.directives {
            let name = (names.entry(kept[directive.inclusion]))
                .or_insert_with(|| free_name(directive, &mut taken));
            if *name != directive.written {
                let (includer, range) = sources.inclusion_at(directive.operand);
                let edits = edits.entry(kept[includer]).or_default();
                edits.insert(range.start, (range, name.clone()));
            }
        }
        let edited = |inclusion| Some(rewritten(sources.text(inclusion), edits.get(&inclusion)?));
        if let Some(text) = edited(0) {
            unit.text = text;
        }
        for (inclusion, name) in names {
            let text = edited(inclusion).unwrap_or_else(|| sources.text(inclusion).clone());
            unit.headers.insert(name, text);
        }
        for name in &self.present {
            let only_found = || "#error this header was looked for, but never read\n".into();
            unit.headers.entry(name.clone()).or_insert_with(only_found);
        }
    }

    /// For each inclusion, the one that stands for it: the first of its file. But if a directive
    /// led to different files at different times, as `#include NAME` can, each stands for itself.
    fn kept_inclusions(&self, sources: &SourceMap) -> Vec<usize> {
        let each_itself: Vec<_> = (0..sources.inclusion_count()).collect();
        let (mut kept, mut first) = (each_itself.clone(), FxHashMap::default());
        for &Directive { ref file, inclusion, .. } in &self.directives {
            kept[inclusion] = *first.entry((file, sources.text(inclusion))).or_insert(inclusion);
        }
        let mut targets = FxHashMap::default();
        let is_steady = self.directives.iter().all(|directive| {
            let (includer, range) = sources.inclusion_at(directive.operand);
            let target = kept[directive.inclusion];
            *targets.entry((kept[includer], range)).or_insert(target) == target
        });
        if is_steady { kept } else { each_itself }
    }
}

/// The operands to replace in one text, by where they start, each with its new name.
type Edits = BTreeMap<usize, (Range<usize>, String)>;

/// `taken` is in lower case, as some file systems ignore case.
fn free_name(directive: &Directive, taken: &mut FxHashSet<String>) -> String {
    let skipped = directive.written.chars().count().saturating_sub(MAX_NAME_CHARACTERS);
    let plain = |c: char| if c.is_alphanumeric() || ".-+".contains(c) { c } else { '_' };
    let mut name: String = directive.written.chars().skip(skipped).map(plain).collect();
    while !taken.insert(name.to_lowercase()) {
        name = format!("{}-{name}", directive.inclusion);
    }
    name
}

fn rewritten(text: &str, edits: &Edits) -> Arc<str> {
    let (mut result, mut copied) = (String::new(), 0);
    for (range, name) in edits.values() {
        let joined_lines = " \\\n".repeat(text[range.clone()].matches('\n').count());
        result += &format!("{}\"{name}\"{joined_lines}", &text[copied..range.start]);
        copied = range.end;
    }
    (result + &text[copied..]).into()
}
