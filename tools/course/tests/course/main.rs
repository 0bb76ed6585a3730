//! Tests of the grader and of the shipped course, all from memory.

mod folders;
mod grading;
mod mistakes;
mod references;

use refcl_course::{Course, Exercise, Grader, Verdict};

fn exercise(name: &str) -> Exercise {
    Course::shipped().exercises.into_iter().find(|it| it.name == name).expect(name)
}

fn grade(exercise: &Exercise, source: &str) -> Verdict {
    Grader::new(exercise).unwrap().grade("mine.cl", source.as_bytes())
}

/// The text with the first `old` in it replaced.
#[track_caller]
fn edited(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "{old:?} is not in:\n{text}");
    text.replacen(old, new, 1)
}

/// The kinds of a verdict's problems, without repeats.
fn kinds(verdict: &Verdict) -> String {
    let mut kinds = Vec::from_iter(verdict.problems.iter().map(|it| it.kind.to_string()));
    kinds.dedup();
    kinds.join(" ")
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    assert!(text.to_string().contains(part), "{part:?} is not in:\n{}", text.to_string());
}
