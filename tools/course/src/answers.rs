//! Tells a student which results are wrong, and which line wrote the first of them.

use refcl::Settings;
use refcl::internal::{Replay, Results, Writer};
use refcl_checks::coordinates;
use refcl_launch::{Binding, Difference, Gap, Memory, Mismatch};

use crate::case::{Case, is_input};
use crate::source::{Built, Source};
use crate::verdict::place;
use crate::{Fault, Problem};

/// A smaller gap may come from rounding alone.
const NEAR_ULPS: u64 = 64;

struct Answers<'a> {
    case: &'a Case,
    seed: Option<u64>,
    source: Source<'a>,
    results: &'a Results,
}

/// One problem for each memory that is not as expected.
///
/// The bytes are read with the starter's types, since the submission's might hide some as padding.
/// Messages use the submission's names.
pub fn wrong_answers(
    case: &Case,
    seed: Option<u64>,
    source: Source,
    results: &Results,
) -> Vec<Problem> {
    let (answers, launch) = (Answers { case, seed, source, results }, case.launch(seed));
    let memories = launch.memories().zip(results.launch.memories());
    let judged = memories.zip(launch.differences(&results.storages)).enumerate();
    let problems = judged.filter_map(|(index, ((starters, (own, _)), difference))| {
        let difference = difference.filter(|it| it.beyond_tolerance > 0)?;
        let share = share_wrong(&difference, &own.name);
        Some(answers.problem(index, starters, &own.name, difference.first?, &share))
    });
    problems.collect()
}

fn share_wrong(difference: &Difference, name: &str) -> String {
    match (difference.beyond_tolerance, difference.numbers) {
        (_, 1) => String::new(),
        (1, _) => format!("; the rest of {name} is right"),
        (wrong, all) if wrong == all => format!("; all {all} numbers in {name} are wrong"),
        (wrong, all) => format!("; {wrong} of the {all} numbers in {name} are wrong"),
    }
}

impl Answers<'_> {
    /// `index` is the memory's place among the launch's memories.
    fn problem(
        &self,
        index: usize,
        (binding, memory): (&Binding, &Memory),
        name: &str,
        mismatch: Mismatch,
        share: &str,
    ) -> Problem {
        let Mismatch { offset, subscript, expected, actual, gap } = mismatch;
        let element = format!("{name}{subscript}");
        let mut bytes = offset..offset + actual.ty.scalar_type().bytes();
        let [before, after] = [&self.case.launch(self.seed).storages, &self.results.storages]
            .map(|storages| &memory.bytes(storages)[bytes.clone()]);
        let rerun = self.find_writer(memory, offset);
        if let Some((built, None)) = rerun.as_ref().filter(|_| before == after) {
            let message = format!("nothing writes {element}, which should be {expected}{share}");
            let help =
                "work out which work-item should write it, and follow that one through the kernel";
            return Problem::new(Fault::Unwritten, built.at_kernel(message), help);
        }
        let parameter = self.case.starter.parameters().iter().find(|it| it.name == binding.name);
        let message = if parameter.is_some_and(is_input) {
            format!("{name} is an input and must not change, but {element} becomes {actual}")
        } else if memory.is_unwritten && bytes.all(|byte| self.case.keeps(index, byte)) {
            format!("{element} should be left alone, but becomes {actual}{share}")
        } else {
            format!("{element} is {actual}, but should be {expected}{share}")
        };
        let mut problem = Problem::new(Fault::WrongAnswer, place(self.source.name, 0, message), "");
        if let Some((_, Some(Writer { work_item, location, line, .. }))) = rerun {
            let file = location.rsplitn(3, ':').last().unwrap_or_default();
            let item = coordinates(&work_item.global[..self.results.launch.sizes.global.len()]);
            problem.place = self.source.at_line(file, line, problem.place.message);
            problem.help = format!("work-item {item} wrote {element} last, on this line");
        }
        if parameter.is_some_and(is_input) && name != binding.name {
            problem.help = format!(
                "parameters are matched by their order, and the starter has {} where {name} is",
                binding.name
            );
        } else if actual.ty.is_float() && matches!(gap, Gap::Ulps(..NEAR_ULPS)) {
            problem.help =
                format!("it is only {gap} off, but the exercise allows less for rounding");
        }
        problem
    }

    /// Runs the launch again in the same order, to see what writes a byte last, if anything does.
    fn find_writer(&self, memory: &Memory, offset: usize) -> Option<(Built, Option<Writer>)> {
        let (description, launch) = (&self.case.input.description, &self.results.launch);
        let settings =
            Settings { seed: self.seed.or(description.seed), ..self.case.settings.clone() };
        let program = self.source.build(description, &settings).ok()?;
        let byte = (memory.storage, memory.range.start + offset);
        let writer = Replay::new(&program, launch).ok()?.last_writers(&[byte]).ok()?.pop()?;
        Some((Built { kernel: program.kernel(&launch.kernel).ok()?, program }, writer))
    }
}
