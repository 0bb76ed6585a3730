//! Lessons, exercises and their grader, as `docs/exercises.md` specifies them.
//!
//! A [`Folder`] is on disk or in memory. With one in memory nothing here needs a file, a thread or a
//! clock, so the command and the playground share one [`Grader`] and give the same [`Verdict`].

#![forbid(unsafe_code)]

mod answers;
mod attempt;
mod budget;
mod case;
mod course;
mod exercise;
mod folder;
mod grader;
mod lesson;
mod signature;
mod source;
mod verdict;

pub use budget::{Budget, Count};
pub use course::Course;
pub use exercise::{Exercise, Input, MAX_SEEDS};
pub use folder::Folder;
pub use grader::{Grader, MAX_SUBMISSION_BYTES};
pub use lesson::{Lesson, LessonLaunch};
pub use verdict::{Cause, Fault, InputOutcome, Outcome, Problem, Spending, Verdict};

type Result<T> = std::result::Result<T, refcl_launch::Mistake>;
