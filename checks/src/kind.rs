//! The kinds of finding. Their names are part of the report and suppression formats.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Fails a run.
    Error,
    /// refcl could not judge part of the run, which therefore does not pass.
    Undecided,
    /// Correct programs do this too, so it is reported and fails nothing.
    Warning,
}

macro_rules! kinds {
    ($($kind:ident = $name:literal, $severity:ident, $summary:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Kind {
            $(#[doc = $summary] #[serde(rename = $name)] $kind,)*
        }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$kind => $name,)* }
            }

            pub const fn severity(self) -> Severity {
                match self { $(Self::$kind => Severity::$severity,)* }
            }

            pub const fn summary(self) -> &'static str {
                match self { $(Self::$kind => $summary,)* }
            }
        }
    };
}

kinds! {
    OutOfBounds = "out-of-bounds", Error, "An access outside its buffer, array or image.";
    InvalidPointer = "invalid-pointer", Error, "An access through a null or dangling pointer.";
    Misaligned = "misaligned", Error, "An access at an address that its type does not allow.";
    ForbiddenAccess = "forbidden-access", Error, "A use of memory against its flags.";
    DivisionByZero = "division-by-zero", Error, "An integer division or remainder by zero.";
    Unreachable = "unreachable", Error, "A trap, or code that was marked unreachable, is reached.";
    BarrierDivergence = "barrier-divergence", Error, "Only part of a group reaches a barrier.";
    Printf = "printf", Error, "A call of printf that cannot print what it was given.";
    EndlessWait = "endless-wait", Error, "Work-items wait for a change that cannot come.";
    StepLimit = "step-limit", Error, "A kernel runs for longer than the limit that was set.";
    DataRace = "data-race", Error, "Two work-items access the same byte, unordered, and one writes.";
    Uninitialized = "uninitialized", Error, "A value that was never set has an effect.";
    SignedOverflow = "signed-overflow", Error, "Signed integer arithmetic overflows.";
    Nan = "nan", Error, "An operation makes a NaN from numbers.";
    Infinity = "infinity", Error, "An operation makes an infinity from finite numbers.";
    UnorderedCommands = "unordered-commands", Error, "Two commands conflict, with no order set.";
    MappedBuffer = "mapped-buffer", Error, "A command uses memory that the host has mapped.";
    ReleasedObject = "released-object", Error, "A handle is used after its last release.";
    Unchecked = "unchecked", Undecided, "A check could not cover part of the run.";
    LeftOut = "left-out", Warning, "A kernel that is not among those to check has a fault.";
    Leak = "leak", Warning, "Objects are never released.";
    ApiError = "api-error", Warning, "An API call breaks a rule and returns an error.";
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("'{0}' is not a kind of finding")]
pub struct UnknownKind(String);

impl FromStr for Kind {
    type Err = UnknownKind;

    fn from_str(name: &str) -> Result<Self, UnknownKind> {
        let found = Self::ALL.iter().find(|kind| kind.name() == name);
        found.copied().ok_or_else(|| UnknownKind(name.into()))
    }
}

impl Display for Kind {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Display for Severity {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Undecided => "undecided",
            Self::Warning => "warning",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_is_read_from_its_name() {
        assert_eq!("data-race".parse(), Ok(Kind::DataRace));
        assert_eq!("race".parse::<Kind>(), Err(UnknownKind("race".into())));
    }
}
