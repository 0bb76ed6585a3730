//! Puts probes into the sources of a launch. Every line keeps its number.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use refcl::{Device, Program};
use refcl_builtins::types::Arithmetic;
use refcl_ir::{Part, TranslationUnit, TypeShape};
use refcl_launch::Launch;

use super::log::LOG;
use super::spots::{Kind, Spot, Text};
use super::tokens::tokens;

const TYPE_VARIABLE: &str = "refcl_type_of_";

/// A scalar or vector type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Numbers {
    pub element: Arithmetic,
    pub count: u8,
}

impl Numbers {
    pub fn name(self) -> String {
        let count = if self.count > 1 { self.count.to_string() } else { String::new() };
        format!("{}{count}", self.element.name())
    }
}

#[derive(Clone, Debug)]
pub struct Probe {
    pub spot: Spot,
    pub ty: Numbers,
    /// Whether refcl compiles no code for it, so that its type is a guess.
    pub is_foreign: bool,
}

/// Text to put in, in place of so many bytes. At one place, the lower rank goes first.
struct Edit {
    text: usize,
    at: usize,
    rank: usize,
    replaced: usize,
    insert: String,
}

pub struct Sources<'a> {
    launch: &'a Launch,
    /// Each unit's own text, followed by its headers'.
    pub texts: Vec<Text<'a>>,
    pub names: Vec<&'a str>,
}

impl<'a> Sources<'a> {
    pub fn new(launch: &'a Launch) -> Self {
        let files = launch
            .units
            .iter()
            .flat_map(|unit| [(&unit.name, &unit.text)].into_iter().chain(&unit.headers));
        let text = |(index, (name, source)): (usize, (&'a String, &'a std::sync::Arc<str>))| {
            (name.as_str(), Text { index, source, tokens: tokens(source) })
        };
        let (names, texts) = files.enumerate().map(text).unzip();
        Self { launch, texts, names }
    }

    fn edited(&self, mut edits: Vec<Edit>) -> Vec<TranslationUnit> {
        edits.sort_by_key(|it| (it.text, it.at, it.rank));
        let mut texts = self.texts.iter().map(|text| {
            let (mut edited, mut done) = (String::new(), 0);
            for edit in edits.iter().filter(|it| it.text == text.index) {
                edited.extend([&text.source[done..edit.at.max(done)], &edit.insert]);
                done = done.max(edit.at + edit.replaced);
            }
            (edited + &text.source[done..]).into()
        });
        let mut units = self.launch.units.clone();
        for unit in &mut units {
            [&mut unit.text]
                .into_iter()
                .chain(unit.headers.values_mut())
                .zip(&mut texts)
                .for_each(|(old, new)| *old = new);
        }
        units
    }

    /// Gives the spots that hold numbers their types, as refcl's compiler sees them.
    pub fn typed(&self, spots: &[Spot], device: &Device, folder: &Path) -> Vec<Probe> {
        let declare = |(id, spot): (usize, &Spot)| {
            wrap(
                id,
                spot,
                format!(
                    "(({{ __typeof__(((void)0, {})) {TYPE_VARIABLE}{id}; 0; }}), ",
                    spot.subject
                ),
            )
        };
        let units = self.edited(spots.iter().enumerate().flat_map(declare).collect());
        let program = match Program::from_units(device, &units, folder) {
            Ok(program) => program,
            Err(_) if spots.len() <= 1 => return Vec::new(),
            Err(_) => {
                return spots
                    .chunks(spots.len().div_ceil(2))
                    .flat_map(|it| self.typed(it, device, folder))
                    .collect();
            }
        };
        let module = program.module();
        // None for a name that has several types, or one that holds no numbers.
        let mut types = HashMap::<String, Option<Numbers>>::new();
        let slots = module.functions.values().flat_map(|it| it.slots.values());
        for variable in slots.filter_map(|it| it.variable.as_ref()) {
            let whole = Part::whole(&module.source, variable.ty);
            let element =
                whole.pointee().or(whole.element()).map(|it| (format!("{}[]", variable.name), it));
            for (name, part) in element.into_iter().chain([(variable.name.to_string(), whole)]) {
                let ty = match part.ty().shape {
                    TypeShape::Numbers { element, count } if element != Arithmetic::Bool => {
                        Some(Numbers { element, count })
                    }
                    _ => None,
                };
                types
                    .entry(name)
                    .and_modify(|known| _ = known.take_if(|it| Some(*it) != ty))
                    .or_insert(ty);
            }
        }
        let own_type = |id: usize| types.get(format!("{TYPE_VARIABLE}{id}").as_str()).copied();
        let probe = |(id, spot): (usize, &Spot)| {
            let guess = || match &spot.declared_as {
                Some(name) => types.values().flatten().copied().find(|it| it.name() == *name),
                None => {
                    let namesakes = spots.iter().enumerate().filter(|it| {
                        without_indices(&it.1.subject) == without_indices(&spot.subject)
                    });
                    let nearest = namesakes
                        .filter_map(|(id, it)| Some((it.line.abs_diff(spot.line), own_type(id)?)))
                        .min();
                    nearest.map_or_else(|| *types.get(&without_indices(&spot.subject))?, |it| it.1)
                }
            };
            Some(Probe {
                spot: spot.clone(),
                ty: own_type(id).unwrap_or_else(guess)?,
                is_foreign: own_type(id).is_none(),
            })
        };
        spots.iter().enumerate().filter_map(probe).collect()
    }

    /// The sources with the probes in them, and the log as each function's first parameter.
    /// `prelude` is given the index of a unit and the types that are noted.
    pub fn probed(
        &self,
        probes: &[Probe],
        prelude: impl Fn(usize, &BTreeSet<Numbers>) -> String,
    ) -> Vec<TranslationUnit> {
        let note = |(id, probe): (usize, &Probe)| {
            wrap(id, &probe.spot, format!("refcl_note_{}({LOG}, {id}, __LINE__, ", probe.ty.name()))
        };
        let mut edits: Vec<_> = probes.iter().enumerate().flat_map(note).collect();
        let can_take_log = |name: &&str| {
            *name == self.launch.kernel || !self.texts.iter().any(|it| it.passes_on(name))
        };
        let functions: BTreeSet<_> =
            self.texts.iter().flat_map(Text::functions).filter(can_take_log).collect();
        for text in &self.texts {
            for window in text
                .tokens
                .windows(4)
                .filter(|it| functions.contains(it[0].text) && it[1].text == "(")
            {
                let is_void = window[2].text == "void" && window[3].text == ")";
                let ty = if window[0].is_in_body { "" } else { "__global uint *" };
                let comma = if is_void || window[2].text == ")" { "" } else { ", " };
                let (at, replaced) =
                    if is_void { (window[2].start, "void".len()) } else { (window[1].end(), 0) };
                edits.push(Edit {
                    text: text.index,
                    at,
                    rank: 1,
                    replaced,
                    insert: format!("{ty}{LOG}{comma}"),
                });
            }
        }
        let (mut units, types) = (self.edited(edits), probes.iter().map(|it| it.ty).collect());
        for (index, unit) in units.iter_mut().enumerate() {
            unit.text = format!(
                "{}#line 1\n{}",
                prelude(index, &types),
                unit.text.trim_start_matches('\u{feff}')
            )
            .into();
        }
        units
    }
}

/// `opening` is the start of an expression that takes the spot's value and one closing bracket.
fn wrap(id: usize, spot: &Spot, opening: String) -> Vec<Edit> {
    let edit = |at, rank, insert| Edit { text: spot.text, at, rank, replaced: 0, insert };
    // What starts with a longer spot lies inside it.
    let around = |opening| {
        vec![
            edit(
                spot.bytes.start,
                usize::MAX - 2 * spot.bytes.len() + usize::from(spot.kind == Kind::Before),
                opening,
            ),
            edit(spot.bytes.end, 0, ")".into()),
        ]
    };
    match spot.kind {
        Kind::Value => around(opening),
        Kind::Before => around(format!("({opening}{}), ", spot.subject)),
        Kind::Declaration => vec![edit(
            spot.bytes.end,
            1,
            format!(", refcl_after_{id} = {opening}{})", spot.subject),
        )],
    }
}

/// Elements of one array have one type.
fn without_indices(subject: &str) -> String {
    let mut depth = 0;
    let is_outside = |&c: &char| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        depth == i32::from(c == '[')
    };
    subject.chars().filter(is_outside).collect()
}
