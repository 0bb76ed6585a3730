//! The buffer in which a probed kernel notes its values, and the OpenCL C that writes it.
//!
//! It is made of 32-bit words: a clock, a count of notes for each watched work-item, and then each
//! work-item's notes in the order that it made them. A note is the probe, the component, the line, the
//! clock, and two words of value. Only refcl's run winds the clock, which orders its work-items' notes.

use std::collections::BTreeSet;

use refcl_builtins::types::{Arithmetic, Permission};
use refcl_ir::{Number, TranslationUnit};
use refcl_launch::{Binding, Element, Launch, Memory, Value};

use super::Neighbourhood;
use super::rewrite::{Numbers, Probe};

/// The name of the parameter. In a function that has none, it is a null pointer.
pub const LOG: &str = "refcl_log";
const NOTE_WORDS: usize = 6;
const WORD_BYTES: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Note {
    pub probe: usize,
    pub component: u32,
    pub line: u32,
    pub time: u32,
    pub value: Number,
    /// Of the value, in the log.
    pub offset: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Log {
    pub watched: Neighbourhood,
    /// The most notes that are kept for one work-item.
    pub capacity: usize,
}

impl Log {
    pub fn items(&self) -> usize {
        self.watched.size.iter().map(|&it| it as usize).product()
    }

    fn first_note_word(&self) -> usize {
        (1 + self.items()).next_multiple_of(2)
    }

    /// The launch with these sources, and the log as its first argument and last storage.
    pub fn added_to(&self, launch: &Launch, units: Vec<TranslationUnit>) -> Launch {
        let bytes =
            (self.first_note_word() + self.items() * self.capacity * NOTE_WORDS) * WORD_BYTES;
        let value =
            Value::Memory(Memory::new(launch.storages.len(), 0..bytes, Permission::ReadWrite));
        let mut launch = Launch { units, ..launch.clone() };
        launch.arguments.insert(
            0,
            Binding { name: LOG.into(), element: Element::scalar(Arithmetic::UInt), value },
        );
        launch.storages.push(vec![0; bytes].into());
        launch
    }

    /// Each unit has functions of its own, since OpenCL C 1.1 has no `static`.
    pub fn prelude(&self, unit: usize, types: &BTreeSet<Numbers>, winds_clock: bool) -> String {
        let (Neighbourhood { first: [x, y, z], size: [width, height, depth] }, capacity) =
            (self.watched, self.capacity);
        let (first_note, time) = (
            self.first_note_word(),
            if winds_clock { format!("atomic_inc({LOG})") } else { "0".into() },
        );
        let mut text = format!(
            "enum {{ {LOG} = 0 }};
            __global uint *refcl_place_{unit}(__global uint *{LOG}, uint refcl_probe, uint refcl_part, uint refcl_line) {{
                size_t refcl_x = get_global_id(0) - {x}u, refcl_y = get_global_id(1) - {y}u, refcl_z = get_global_id(2) - {z}u;
                if (!{LOG} || refcl_x >= {width} || refcl_y >= {height} || refcl_z >= {depth}) return 0;
                size_t refcl_item = (refcl_z * {height} + refcl_y) * {width} + refcl_x;
                uint refcl_count = {LOG}[1 + refcl_item]++;
                if (refcl_count >= {capacity}) return 0;
                __global uint *refcl_to = {LOG} + {first_note} + (refcl_item * {capacity} + refcl_count) * {NOTE_WORDS};
                refcl_to[0] = refcl_probe, refcl_to[1] = refcl_part, refcl_to[2] = refcl_line, refcl_to[3] = {time};
                return refcl_to + 4;
            }}\n"
        );
        for &ty in types {
            let (name, element) = (ty.name(), ty.element.name());
            if let Arithmetic::Half | Arithmetic::Double = ty.element {
                text += &format!(
                    "#pragma OPENCL EXTENSION cl_khr_fp{} : enable\n",
                    ty.element.scalar_type().bits()
                );
            }
            let store = |part: u8| {
                let component = if ty.count > 1 { format!(".s{part:x}") } else { String::new() };
                format!(
                    "refcl_to = refcl_place_{unit}({LOG}, refcl_probe, {part}, refcl_line);
                    if (refcl_to) *(__global {element} *)refcl_to = refcl_value{component};\n"
                )
            };
            text += &format!(
                "#define refcl_note_{name} refcl_note_{name}_{unit}
                {name} refcl_note_{name}(__global uint *{LOG}, uint refcl_probe, uint refcl_line, {name} refcl_value) {{
                    __global uint *refcl_to;
                    {}return refcl_value;
                }}\n",
                (0..ty.count).map(store).collect::<String>()
            );
        }
        text
    }

    /// How many notes a work-item made, with those that found no room.
    pub fn count(&self, bytes: &[u8], item: usize) -> usize {
        word(bytes, 1 + item) as usize
    }

    /// A faulty device may have written anything, so the notes end at the first that makes no sense.
    pub fn notes(&self, bytes: &[u8], item: usize, probes: &[Probe]) -> Vec<Note> {
        let note = |number: usize| {
            let start = self.first_note_word() + (item * self.capacity + number) * NOTE_WORDS;
            let [probe, component, line, time] = std::array::from_fn(|it| word(bytes, start + it));
            let (probe, offset) = (probe as usize, (start + 4) * WORD_BYTES);
            let value = Number::read(probes.get(probe)?.ty.element, &bytes[offset..]);
            Some(Note { probe, component, line, time, value, offset })
        };
        (0..self.count(bytes, item).min(self.capacity)).map_while(note).collect()
    }
}

fn word(bytes: &[u8], index: usize) -> u32 {
    Number::read(Arithmetic::UInt, &bytes[index * WORD_BYTES..]).bits as u32
}
