//! Shows people what a kernel does: counts under a model of a GPU, a page, and a debugger. It
//! never knows the API.
//!
//! [`Outline::instrument`] puts probes in a kernel. For each launch of it, an [`Explainer`] gives a
//! [`Watch`], whose observers follow the launch and which then publishes what they saw.

#![forbid(unsafe_code)]

mod access_log;
mod advice;
mod counts;
pub mod debugger;
mod explainer;
mod ids;
mod line_texts;
mod model;
mod outline;
mod page;
pub mod results;
mod trace;
mod value;
pub mod words;

pub use access_log::{AccessLog, ChosenItems, TRACE, TraceProbes};
pub use explainer::{COUNTS, Explainer, Explanation, MAX_DETAILED_GROUPS, Options, Watch};
pub use model::Model;
pub use outline::Outline;
pub use page::{PAGE, PAGE_STYLE, Page, PageText, add_results_to};
