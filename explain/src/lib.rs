//! Shows people what a kernel does: counts, a page and a debugger.

mod access_log;

pub use access_log::{AccessLog, ChosenItems};
