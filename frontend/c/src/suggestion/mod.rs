//! Advice on a name that nothing declares: what OpenCL C calls the same thing, which version has
//! it, or which name is spelled almost like it.

mod foreign;
mod vocabulary;

use refcl_builtins::capability::{Capabilities, Dialect, Version};
use refcl_library::is_builtin;

pub use self::foreign::cuda_qualifier;
pub use self::vocabulary::{keywords, predefined_values, type_names};
use crate::FEATURES_FROM_2_0;
use crate::predeclared::{predeclared_enumerator, predeclared_type};

/// The pairs of characters that one speller compares before it gives up.
const MAX_SPELLING_WORK: usize = 16 << 20;
/// What looking at a candidate costs, in the same unit.
const WORK_PER_CANDIDATE: usize = 8;

/// Finds near names. Its work is bounded, however many names a program has or misspells.
#[derive(Default)]
pub struct Speller {
    work: usize,
}

impl Speller {
    /// The end of a message about `name`, from its semicolon on. It may be empty.
    pub fn advise<'a>(
        &mut self,
        name: &str,
        dialect: Dialect,
        candidates: impl Iterator<Item = &'a str>,
    ) -> String {
        if let Some(reason) = why_missing(name, dialect) {
            format!("; {reason}")
        } else if let Some(word) = foreign::translation(name, dialect) {
            format!("; in OpenCL C, use '{word}'")
        } else {
            self.did_you_mean(name, candidates)
        }
    }

    /// As [`Self::advise`], by spelling alone.
    pub fn did_you_mean<'a>(
        &mut self,
        name: &str,
        candidates: impl Iterator<Item = &'a str>,
    ) -> String {
        let nearest = self.nearest(name, candidates);
        nearest.map(|near| format!("; did you mean '{near}'?")).unwrap_or_default()
    }

    /// The candidate that takes the fewest edits, if that is at most one for every three letters.
    /// Case counts only between equals, and then the alphabet, so their order does not matter.
    pub fn nearest<'a>(
        &mut self,
        name: &str,
        candidates: impl Iterator<Item = &'a str>,
    ) -> Option<&'a str> {
        self.charge(name.len())?;
        let (lowercase, most_edits) = (name.to_ascii_lowercase(), name.len() / 3);
        let mut best = None;
        for candidate in candidates {
            self.charge(WORK_PER_CANDIDATE)?;
            if candidate.len().abs_diff(name.len()) > most_edits {
                continue;
            }
            self.charge(name.len() * candidate.len())?;
            let edits = strsim::osa_distance(&lowercase, &candidate.to_ascii_lowercase());
            if edits <= most_edits && candidate != name {
                let rank = (edits, strsim::osa_distance(name, candidate), candidate);
                best = Some(best.map_or(rank, |best| rank.min(best)));
            }
        }
        best.map(|(.., candidate)| candidate)
    }

    fn charge(&mut self, work: usize) -> Option<()> {
        self.work = self.work.saturating_add(work);
        (self.work <= MAX_SPELLING_WORK).then_some(())
    }
}

/// For a name of OpenCL C that this dialect lacks.
fn why_missing(name: &str, dialect: Dialect) -> Option<&'static str> {
    let exists = |version, capabilities| {
        let dialect = Dialect { version, capabilities };
        is_builtin(name, dialect)
            || predeclared_type(name, dialect).is_some()
            || predeclared_enumerator(name, dialect).is_some()
    };
    if exists(dialect.version, dialect.capabilities) || !exists(Version::V3_1, Capabilities::ALL) {
        return None;
    }
    let before_2_0 = FEATURES_FROM_2_0.into_iter().fold(Capabilities::ALL, Capabilities::without);
    Some(match dialect.version < Version::V2_0 && !exists(dialect.version, before_2_0) {
        true => "it needs -cl-std=CL2.0 or later",
        false => "it belongs to an extension or a feature that this device lacks",
    })
}
