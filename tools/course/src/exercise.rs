//! An exercise as its folder states it. Nothing is built or run here.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::Path;

use refcl_checks::counted;
use refcl_launch::Description;
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use crate::{Budget, Count, Folder, Result};

pub const MAX_SEEDS: u64 = 100;
const DEFAULT_SEEDS: u64 = 2;
const DEFAULT_STEP_LIMIT: u64 = 10_000;

#[derive(Clone, Debug)]
pub struct Exercise {
    pub folder: Folder,
    pub name: String,
    pub title: String,
    /// The title, then paragraphs. One that is indented is a formula.
    pub task: String,
    pub starter: String,
    /// Without one, the inputs say what they expect.
    pub reference: Option<String>,
    /// It is never empty.
    pub inputs: Vec<Input>,
    /// Each input runs in the usual order of work-items, and then under the seeds from 1 to this.
    pub seeds: u64,
    pub step_limit: u64,
    /// Whether a finding that is only a warning fails a submission.
    pub is_strict: bool,
    /// The parameters whose memory may hold anything afterwards.
    pub scratch: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Input {
    /// The launch file's name without its ending.
    pub name: String,
    pub file: String,
    /// What the file says.
    pub text: String,
    pub description: Description,
    pub budgets: Vec<Budget>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    seeds: Option<Spanned<u64>>,
    step_limit: Option<NonZero<u64>>,
    #[serde(default)]
    strict: bool,
    #[serde(default)]
    scratch: Vec<String>,
    #[serde(default)]
    input: Vec<InputEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct InputEntry {
    launch: Spanned<String>,
    #[serde(default)]
    at_most: BTreeMap<Count, u64>,
}

impl Exercise {
    pub const FILE: &str = "exercise.toml";
    pub const TASK: &str = "task.txt";
    pub const STARTER: &str = "starter.cl";
    pub const REFERENCE: &str = "reference.cl";

    pub fn read(folder: &Folder) -> Result<Self> {
        let manifest: Manifest = folder.manifest(Self::FILE)?;
        if let Some(seeds) = &manifest.seeds
            && !(1..=MAX_SEEDS).contains(seeds.get_ref())
        {
            let cause = format!("'seeds' must be from 1 to {MAX_SEEDS}");
            return Err(folder.mistake_at(Self::FILE, seeds.span().start, cause));
        }
        let (title, task) = folder.prose(Self::TASK)?;
        let has_reference = folder.has(Self::REFERENCE);
        Ok(Self {
            folder: folder.clone(),
            name: folder.name().into(),
            title,
            task,
            starter: folder.text(Self::STARTER)?,
            reference: has_reference.then(|| folder.text(Self::REFERENCE)).transpose()?,
            inputs: read_inputs(folder, manifest.input)?,
            seeds: manifest.seeds.map_or(DEFAULT_SEEDS, Spanned::into_inner),
            step_limit: manifest.step_limit.map_or(DEFAULT_STEP_LIMIT, NonZero::get),
            is_strict: manifest.strict,
            scratch: manifest.scratch,
        })
    }

    /// What it takes to pass, a sentence for each condition.
    pub fn rules(&self) -> Vec<String> {
        let (inputs, orders) = (counted(self.inputs.len() as u64, "input"), self.seeds + 1);
        let answers =
            format!("The right answer on {inputs}, in {orders} orders of the work-items.");
        let findings = match self.is_strict {
            true => "No finding at all, not even a warning.",
            false => {
                "No race, no access out of bounds, no use of an unset value, and no other error."
            }
        };
        let budgets = self.inputs.iter().flat_map(|input| {
            let rule = |Budget { count, limit }: &Budget| match limit {
                0 => format!("No {} on input '{}'.", count.plural(), input.name),
                _ => format!("At most {} on input '{}'.", count.amount(*limit), input.name),
            };
            input.budgets.iter().map(rule)
        });
        [answers, findings.into()].into_iter().chain(budgets).collect()
    }
}

fn read_inputs(folder: &Folder, entries: Vec<InputEntry>) -> Result<Vec<Input>> {
    let mut inputs = Vec::<Input>::new();
    for InputEntry { launch, at_most } in entries {
        let mistake = |cause| folder.mistake_at(Exercise::FILE, launch.span().start, cause);
        let file = launch.get_ref();
        let name = Path::new(file).with_extension("").display().to_string();
        if !folder.has(file) {
            return Err(mistake(format!("there is no launch file '{file}'")));
        } else if inputs.iter().any(|earlier| earlier.name == name) {
            return Err(mistake(format!("'{file}' is an input already")));
        }
        inputs.push(Input {
            name,
            file: file.clone(),
            text: folder.text(file)?,
            description: folder.description(file)?,
            budgets: at_most.into_iter().map(|(count, limit)| Budget { count, limit }).collect(),
        });
    }
    if inputs.is_empty() {
        let cause = "an exercise needs an [[input]] with the key launch = \"FILE.toml\"";
        return Err(folder.mistake(Exercise::FILE, cause));
    }
    Ok(inputs)
}
