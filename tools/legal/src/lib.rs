//! Judges another device's results by what the specification allows for one launch.
//!
//! The kernel runs on the engine as usual, while an observer carries beside each value the
//! `range` of all that a legal device could have there. A result outside its range is illegal.
//!
//! - `analysis` finds the values that may differ between devices at all. They are called *loose*.
//! - `plan` gives each loose value a column, with a range for each lane, and puts probes in the
//!   kernel that run the steps which fill the columns.
//! - `rules` says how each operation's range follows from its operands' ranges.
//! - `watch` runs the steps, and keeps the ranges of stored values in a `shadow` of memory.
//! - `judge` decides which runs to make, and rules on each number.
//! - `locate` has the device note its intermediate values, and rules on those.
//!
//! Every rule may give too wide a range, and never too narrow a one. So *illegal* is a proof, and
//! *legal* says that no operation, taken alone, rules the result out.

#![forbid(unsafe_code)]

mod allowance;
mod analysis;
mod judge;
mod locate;
mod plan;
mod precision;
mod range;
mod rules;
mod shadow;
mod watch;

pub use allowance::DeviceTraits;
pub use judge::{Allowed, Case, Judge, Ruling, Verdict};
pub use locate::{Culprit, Event, Located, Neighbourhood, Observed, locate};
pub use range::{Doubt, Reason};
