//! The kinds of finding. Their names are part of the report and suppression formats.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Fails a run.
    Error,
    /// refcl could not judge part of the run, which therefore does not pass.
    Undecided,
    /// It is not portable, or undefined on paper and harmless on any device. It fails only a run
    /// that is strict.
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

            /// That of most findings of the kind. Some harmless ones are only warnings.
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
    Unreachable = "unreachable", Error, "A trap, a failing assert, or code that was marked unreachable, is reached.";
    FalseAssumption = "false-assumption", Error, "What a compiler was told to assume is false.";
    BarrierDivergence = "barrier-divergence", Error, "Only part of a group reaches a barrier.";
    Printf = "printf", Error, "A call of printf that cannot print what it was given.";
    EndlessWait = "endless-wait", Error, "A loop or a wait can never end.";
    StepLimit = "step-limit", Error, "A kernel runs for longer than the limit that was set.";
    DataRace = "data-race", Error, "Two work-items access the same byte, unordered, and one writes.";
    Uninitialized = "uninitialized", Error, "A value that was never set has an effect.";
    UndefinedValue = "undefined-value", Error, "A result that is not defined has an effect.";
    DeviceDependent = "device-dependent", Warning, "A result that the device chooses has an effect.";
    InvalidOperand = "invalid-operand", Error, "A builtin is given something that it must not be.";
    AsyncCopy = "async-copy", Error, "An async copy is not waited for in time.";
    PipeMisuse = "pipe-misuse", Error, "A use of a pipe or a reservation that is not defined.";
    EnqueueMisuse = "enqueue-misuse", Error, "A kernel misuses a device queue, or an event of one.";
    ImageMisuse = "image-misuse", Error, "A use of an image whose result is not defined.";
    Aliasing = "aliasing", Error, "Two arguments share memory that they must not.";
    ForwardProgress = "forward-progress", Warning, "A wait needs progress that no GPU promises.";
    SignedOverflow = "signed-overflow", Error, "Signed integer arithmetic overflows.";
    Nan = "nan", Error, "An operation makes a NaN from numbers.";
    Infinity = "infinity", Error, "An operation makes an infinity from finite numbers.";
    UnorderedCommands = "unordered-commands", Error, "Two commands conflict, with no order set.";
    MappedBuffer = "mapped-buffer", Error, "A command uses memory that the host has mapped.";
    HostMemory = "host-memory", Error, "The host uses memory while that is the device's.";
    MissingFlush = "missing-flush", Warning, "The host counts on a command that was not flushed.";
    Semaphore = "semaphore", Error, "Signals of a semaphore and waits for it do not alternate.";
    ReleasedObject = "released-object", Error, "A handle is used after its last release.";
    Unchecked = "unchecked", Undecided, "A check could not cover part of the run.";
    LeftOut = "left-out", Warning, "A kernel that is not among those to check has a fault.";
    Stale = "stale", Warning, "A baseline or a suppression accepts what was not found.";
    Leak = "leak", Warning, "Objects are never released.";
    ApiError = "api-error", Warning, "An API call breaks a rule and returns an error.";
}

impl Kind {
    /// Whether it says something of the run and its files, not of a kernel or a host program.
    pub fn is_about_run(self) -> bool {
        matches!(self, Self::Unchecked | Self::LeftOut | Self::Stale)
    }
}

/// What is wrong in a data race.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RaceClass {
    /// Within a work-group, with no barrier between.
    MissingBarrier,
    /// The barrier between does not fence this memory.
    MissingFence,
    /// Within a sub-group, where only running in step would order the two.
    LockStep,
    /// One instruction of two work-items.
    SharedElement,
    BetweenGroups,
    /// A plain access and an atomic one, in different work-groups.
    PlainAndAtomic,
    /// Two atomic operations whose scopes do not hold both work-items.
    NarrowScope,
    /// An async copy and an access before it.
    AsyncCopy,
    /// Two writes of equal values.
    SameValue,
    /// A read that has ended by a barrier with other flags, and a write after that.
    ReadBeforeBarrier,
    /// A plain read that only gives a compare-and-swap its first guess.
    SeedsExchange,
}

impl RaceClass {
    pub fn is_harmless(self) -> bool {
        matches!(self, Self::SameValue | Self::ReadBeforeBarrier | Self::SeedsExchange)
    }
}

impl Display for RaceClass {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.serialize(f)
    }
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
