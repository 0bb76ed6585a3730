//! Tells where a number came from, in the page's terms: its writer, the numbers of each buffer that
//! reached it, and notes on whatever else did.

use refcl_checks::Describer;
use refcl_interp::{AllocationId, Origin as Memory};
use refcl_ir::{Inst, SourceInfo, SpanId, printable};
use refcl_launch::{Binding, Launch, Value};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Write;
use super::buffer::{Shown, ShownNumber};
use super::flow::{Bytes, History, LAST_ARGUMENT_BIT, Node, Role};
use crate::line_texts::LineTexts;
use crate::outline::Line;

/// What all the origins of a launch may take of the page, counted in runs. A note costs a few.
const MAX_RUNS: usize = 40_000;
const RUNS_PER_NOTE: usize = 8;
/// One origin lists this many runs of each buffer, and has this many notes.
const MAX_RUNS_OF_A_BUFFER: usize = 256;
const MAX_NOTES: usize = 24;
const MAX_LINE_CHARACTERS: usize = 200;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Origin {
    writes: u64,
    /// The last writer's global id, and an index in [`Legend::lines`].
    #[serde(skip_serializing_if = "Option::is_none")]
    by: Option<(Vec<u64>, usize)>,
    /// The inputs that it was computed from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    inputs: Vec<Inputs>,
    /// The other inputs that chose an address or a branch on its way.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    steering: Vec<Inputs>,
    /// Indices in [`Legend::notes`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<usize>,
    /// Whether a limit was met, so that more may have reached it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_cut_short: bool,
}

impl Origin {
    pub fn is_written(&self) -> bool {
        self.writes > 0
    }
}

/// A shown buffer, how many of its numbers, and the first runs of them: a start, a step and a length.
#[derive(Clone, Debug, Serialize)]
struct Inputs(usize, usize, Vec<[usize; 3]>);

/// What origins refer to.
#[derive(Debug, Default, Serialize)]
pub struct Legend {
    lines: Vec<Quote>,
    notes: Vec<Note>,
}

#[derive(Debug, Serialize)]
struct Quote {
    #[serde(flatten)]
    place: Line,
    text: String,
}

/// Each `line` indexes [`Legend::lines`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Note {
    /// A store that it passed through.
    Store { line: usize },
    /// An input that is in no shown buffer.
    Other { name: String },
    /// A read of memory that nothing had written.
    Unwritten { name: String, line: usize },
    /// A variable that was used with no value.
    Unset { name: String },
    /// A read outside all memory, which gave zero.
    Outside { name: Option<String>, line: usize },
    /// A filtered read of an image, of whose pixels only the nearest is listed.
    Blended,
}

/// What a note is about. One number gets one note for each.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Store(Inst),
    Argument(u32),
    Memory(AllocationId),
    Read(Inst),
    Node(Node),
}

pub struct Narrator<'a> {
    describer: Describer<'a>,
    source: &'a SourceInfo,
    launch: &'a Launch,
    buffers: &'a [Shown<'a>],
    /// For each allocation, the one of `buffers` that it is.
    buffer_of: Vec<Option<usize>>,
    history: History,
    room: usize,
    texts: LineTexts<'a>,
    line_indices: FxHashMap<Line, usize>,
    lines_of_spans: FxHashMap<SpanId, usize>,
    note_indices: FxHashMap<Note, usize>,
    pub legend: Legend,
}

impl<'a> Narrator<'a> {
    /// `run` is the run of `launch` that left `history`.
    pub fn new(
        run: &'a refcl_interp::Launch<'a>,
        launch: &'a Launch,
        buffers: &'a [Shown<'a>],
        history: History,
    ) -> Self {
        let (describer, source) = (Describer::new(run), &run.kernel.program().module().source);
        let buffer_of = run.allocations.iter().map(|(_, allocation)| {
            let is_named = |it: &&Binding| describer.name(allocation.origin) == Some(&it.name);
            let binding = match allocation.origin {
                Memory::Parameter(index) => launch.arguments.get(index),
                _ => launch.variables.iter().find(is_named).filter(|_| allocation.view.is_some()),
            }?;
            buffers.iter().position(|it| std::ptr::eq(it.result.binding, binding))
        });
        Self {
            describer,
            source,
            launch,
            buffers,
            buffer_of: buffer_of.collect(),
            history,
            room: MAX_RUNS,
            texts: LineTexts::new(source),
            line_indices: FxHashMap::default(),
            lines_of_spans: FxHashMap::default(),
            note_indices: FxHashMap::default(),
            legend: Legend::default(),
        }
    }

    /// `write` is the last to the number, if there was one.
    pub fn origin(&mut self, buffer: &Shown, number: ShownNumber, write: Option<Write>) -> Origin {
        let Some(Write { item, site, count }) = write else { return Origin::default() };
        let range = &self.describer.launch.range;
        let id = item.in_range(range).global[..range.dimensions.into()].to_vec();
        let line = self.line(site.span);
        let mut origin = Origin { writes: count, by: Some((id, line)), ..Origin::default() };
        if self.room == 0 {
            return Origin { is_cut_short: true, ..origin };
        }

        let (memory, bytes) = (buffer.result.memory, buffer.bytes_of(number.index));
        let bytes = memory.range.start + bytes.start..memory.range.start + bytes.end;
        let (mut reached, mut subjects) = ([Vec::new(), Vec::new()], Vec::<(Subject, Node)>::new());
        let mut mention = |subject, node| {
            if subjects.len() <= MAX_NOTES && subjects.iter().all(|it| it.0 != subject) {
                subjects.push((subject, node));
            }
        };
        let (buffers, buffer_of) = (self.buffers, &self.buffer_of);
        let allocations = &self.describer.launch.allocations;
        let is_whole = self.history.walk(memory.storage, bytes, |node, role| match node {
            Node::Stored { inst, arguments, .. } if role == Role::Value => {
                mention(Subject::Store(inst), node);
                let bits = (0..u32::BITS - arguments.leading_zeros())
                    .filter(|it| arguments >> it & 1 == 1);
                bits.for_each(|bit| mention(Subject::Argument(bit), node));
            }
            Node::Initial { inst, allocation, offset, bytes } => {
                match buffer_of[allocation.as_u32() as usize] {
                    Some(at) if !buffers[at].result.memory.is_unwritten => {
                        let start = offset as usize;
                        let numbers = buffers[at].numbers_in(start..start + usize::from(bytes));
                        reached[role as usize].extend(numbers.map(|index| (at, index)));
                    }
                    None if allocations[allocation].view.is_some() => {
                        mention(Subject::Memory(allocation), node);
                    }
                    _ => mention(Subject::Read(inst), node),
                }
            }
            Node::Outside { inst, .. } => mention(Subject::Read(inst), node),
            Node::Unset(_) | Node::Blended => mention(Subject::Node(node), node),
            _ => {}
        });
        origin.is_cut_short = !is_whole || subjects.len() > MAX_NOTES;

        for numbers in &mut reached {
            numbers.sort_unstable();
            numbers.dedup();
        }
        let [values, mut steering] = reached;
        steering.retain(|number| values.binary_search(number).is_err());
        (origin.inputs, origin.steering) = (self.inputs(&values), self.inputs(&steering));
        for (subject, node) in subjects {
            let note = self.note(subject, node).filter(|it| *it != Note::Store { line });
            origin.notes.extend(note.map(|note| self.note_index(note)));
        }
        origin.notes.sort_unstable();
        origin.notes.dedup();
        origin
    }

    /// `numbers` are in order, each after its buffer.
    fn inputs(&mut self, numbers: &[(usize, usize)]) -> Vec<Inputs> {
        let of_buffer = |own: &[(usize, usize)]| {
            let runs = runs(&Vec::from_iter(own.iter().map(|it| it.1)));
            self.room = self.room.saturating_sub(runs.len());
            Inputs(own[0].0, own.len(), runs)
        };
        numbers.chunk_by(|one, next| one.0 == next.0).map(of_buffer).collect()
    }

    fn note(&mut self, subject: Subject, node: Node) -> Option<Note> {
        let describer = self.describer;
        let mut line = |inst: Inst| self.line(describer.function.insts[inst].site.span);
        let memory =
            |origin| describer.name(origin).map_or_else(|| describer.memory(origin), Into::into);
        Some(match (subject, node) {
            (Subject::Store(inst), _) => Note::Store { line: line(inst) },
            (Subject::Argument(bit), _) => Note::Other { name: self.argument(bit)? },
            (Subject::Memory(id), _) => {
                Note::Other { name: memory(describer.launch.allocations[id].origin) }
            }
            (_, Node::Initial { inst, allocation, offset, bytes }) => {
                let name = describer.element(allocation, offset.into(), bytes.into());
                Note::Unwritten { name, line: line(inst) }
            }
            (_, Node::Outside { inst, at }) => {
                let name = |it: Bytes| describer.element(it.allocation, it.offset, it.length);
                let at = self.history.stray_read(at).map(name);
                Note::Outside {
                    name: at,
                    line: self.line(describer.function.insts[inst].site.span),
                }
            }
            (_, Node::Unset(slot)) => Note::Unset { name: memory(Memory::Slot(slot)) },
            (_, Node::Blended) => Note::Blended,
            _ => return None,
        })
    }

    /// `a = 2.0`
    fn argument(&self, bit: u32) -> Option<String> {
        let Binding { name, element, value } = self.launch.arguments.get(bit as usize)?;
        Some(match value {
            _ if bit == LAST_ARGUMENT_BIT => format!("{name} or a later argument"),
            Value::Bytes(bytes) => {
                let numbers = Vec::from_iter(element.slots(bytes.len()).map(|it| it.read(bytes)));
                format!("{name} = {}", refcl_checks::coordinates(&numbers))
            }
            _ => name.clone(),
        })
    }

    fn note_index(&mut self, note: Note) -> usize {
        *self.note_indices.entry(note).or_insert_with_key(|note| {
            self.room = self.room.saturating_sub(RUNS_PER_NOTE);
            self.legend.notes.push(note.clone());
            self.legend.notes.len() - 1
        })
    }

    fn line(&mut self, span: SpanId) -> usize {
        *self.lines_of_spans.entry(span).or_insert_with(|| {
            *self.line_indices.entry(Line::of(self.source, span)).or_insert_with_key(|place| {
                let span = &self.source.spans[span];
                let text = self.texts.get(span.file, span.line).trim().chars();
                let text = printable(&String::from_iter(text.take(MAX_LINE_CHARACTERS)));
                self.legend.lines.push(Quote { place: place.clone(), text });
                self.legend.lines.len() - 1
            })
        })
    }
}

/// Cuts rising numbers into runs of equal steps, as far as they may be listed.
fn runs(mut numbers: &[usize]) -> Vec<[usize; 3]> {
    let mut runs = Vec::new();
    while let [start, rest @ ..] = numbers
        && runs.len() < MAX_RUNS_OF_A_BUFFER
    {
        let step = rest.first().map_or(1, |next| next - start);
        let length = 1 + numbers.windows(2).take_while(|pair| pair[1] - pair[0] == step).count();
        // Any two numbers make a run, but the second may be the start of a better one.
        let run = if length == 2 && step > 1 { [*start, 1, 1] } else { [*start, step, length] };
        numbers = &numbers[run[2]..];
        runs.push(run);
    }
    runs
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_are_cut_into_runs() {
        let runs = super::runs(&[0, 64, 65, 66, 100, 110, 120, 500]);
        assert_eq!(runs, [[0, 1, 1], [64, 1, 3], [100, 10, 3], [500, 1, 1]]);
    }
}
