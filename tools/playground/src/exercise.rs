//! Tries and grades an answer to an exercise, with the grader that `refcl grade` uses.

use std::cell::RefCell;

use refcl_course::{Course, Grader, Verdict};
use refcl_launch::Mistake;
use serde::Deserialize;

use crate::files::NamedFolder;
use crate::mistake;
use crate::run::Run;

thread_local! {
    /// The latest, since making one runs the reference on every input.
    static GRADER: RefCell<Option<(NamedFolder, Grader)>> = const { RefCell::new(None) };
}

#[derive(Deserialize)]
pub struct Submission {
    exercise: NamedFolder,
    file: String,
    source: String,
}

#[derive(Deserialize)]
pub struct InputRequest {
    submission: Submission,
    input: usize,
    seed: Option<u64>,
}

impl Submission {
    pub fn grade(&self) -> Result<Verdict, Mistake> {
        with_grader(&self.exercise, |grader| grader.grade(&self.file, self.source.as_bytes()))
    }
}

impl InputRequest {
    pub fn answer(self) -> Result<Run, Mistake> {
        let Submission { exercise, file, source } = &self.submission;
        with_grader(exercise, |grader| {
            Run::of(&[grader.launch(self.input, self.seed, file, source)], grader.settings())
        })
    }
}

fn with_grader<T>(folder: &NamedFolder, work: impl FnOnce(&Grader) -> T) -> Result<T, Mistake> {
    let grader = match GRADER.take().filter(|(known, _)| known == folder) {
        Some((_, grader)) => grader,
        None => match &Course::read(&folder.to_folder())?.exercises[..] {
            [exercise] => Grader::new(exercise)?,
            _ => return Err(mistake(&folder.name, "this is not the folder of one exercise")),
        },
    };
    let result = work(&grader);
    GRADER.set(Some((folder.clone(), grader)));
    Ok(result)
}
