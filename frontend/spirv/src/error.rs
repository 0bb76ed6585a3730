//! Why a module cannot be read, and where.

use refcl_ir::printable;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct Error {
    cause: String,
    /// `FILE:LINE:COLUMN`, if it is in a function.
    location: Option<String>,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(cause: impl ToString) -> Self {
        Self { cause: cause.to_string(), location: None }
    }

    pub(crate) fn within(self, place: impl std::fmt::Display) -> Self {
        Self { cause: format!("{place}: {}", self.cause), ..self }
    }

    pub(crate) fn located(self, location: String) -> Self {
        Self { location: Some(location), ..self }
    }

    pub(crate) fn log_line(&self, module: &str) -> String {
        let location = self.location.as_deref().unwrap_or(module);
        printable(&format!("{location}: error: {}", self.cause)) + "\n"
    }
}

macro_rules! bail {
    ($($message:tt)+) => {
        return Err($crate::Error::new(format!($($message)+)))
    };
}

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            $crate::error::bail!($($message)+);
        }
    };
}

pub(crate) use {bail, ensure};
