//! Pointers that pass through memory or integers, into arguments that touch or overlap.
//!
//! The arguments are parts of one pool, which is itself no argument. The pool is a table with a
//! column for each work-item, and a part is some whole rows. A work-item keeps to its own column,
//! so there is no race, and the end of one part is often the start of another.

use std::ops::Range;

use super::Generator;
use crate::case::{Argument, Code};
use crate::choice::{Chooser, weighted};

/// A sub-buffer starts at a multiple of this many words.
const ALIGNMENT: usize = 32;
/// A larger group would run out of local memory, with slots for each work-item's pointers.
const MAX_GROUP_WITH_OWN_SLOTS: usize = 64;

#[derive(Clone)]
pub struct Pool {
    argument: usize,
    columns: usize,
    /// Whether the first work-item has the last column, so that the last word of a part is used.
    is_mirrored: bool,
    parts: Vec<Part>,
}

#[derive(Clone)]
struct Part {
    name: String,
    rows: Range<usize>,
    is_written: bool,
}

/// Which rows of a part a statement uses, and which of its two pointers it starts from.
#[derive(Clone, Copy)]
enum Route {
    FromBegin(usize),
    FromEnd(usize),
    Forwards,
    Backwards,
}

impl Route {
    fn rows(self, rows: Range<usize>) -> Vec<usize> {
        match self {
            Self::FromBegin(row) => vec![rows.start + row],
            Self::FromEnd(row) => vec![rows.end - 1 - row],
            Self::Forwards => rows.collect(),
            Self::Backwards => rows.rev().collect(),
        }
    }

    /// `access` has `@` for the word.
    fn text(self, columns: usize, access: &str) -> String {
        let at = |word: String| access.replace('@', &word);
        match self {
            Self::FromBegin(row) => at(format!("begin[{} + column]", row * columns)),
            Self::FromEnd(row) => at(format!("end[column - {}]", (row + 1) * columns)),
            Self::Forwards => {
                format!("for (; begin != end; begin += {columns}) {}", at("begin[column]".into()))
            }
            Self::Backwards => {
                format!("while (end > begin) {{ end -= {columns}; {} }}", at("end[column]".into()))
            }
        }
    }
}

impl Generator {
    pub(super) fn add_pool(&mut self) -> Pool {
        let (columns, argument) =
            (self.items().next_multiple_of(ALIGNMENT), self.case.arguments.len());
        let (may_overlap, mut parts, mut end) = (self.random.bool(), Vec::new(), 0);
        for _ in 0..self.random.u8(2..5) {
            let start = if may_overlap { self.random.usize(..=end) } else { end };
            let rows = start..start + self.random.usize(1..4);
            end = end.max(rows.end);
            parts.push(Part { name: self.name("part"), rows, is_written: !self.one_in(5) });
        }
        self.case.arguments.push(Argument::Pool { words: end * columns });
        self.random.shuffle(&mut parts);
        for Part { name, rows, is_written } in parts.clone() {
            let (start, words) = (rows.start * columns, rows.len() * columns);
            self.add_argument(&name, Argument::Part { pool: argument, start, words, is_written });
        }
        Pool { argument, columns, is_mirrored: self.random.bool(), parts }
    }

    /// Keeps the two ends of some parts, fetches those of one, and reads or writes through them.
    pub(super) fn pointer_use(&mut self) -> Code {
        let Pool { argument, columns, is_mirrored, mut parts } =
            self.pool.clone().expect("only a kernel with a pool uses pointers");
        self.random.shuffle(&mut parts);
        parts.truncate(self.random.usize(1..=4).max(self.random.usize(1..=2)));
        let (which, amount) = (self.expression().below(parts.len()), self.expression());
        let fewest_rows = parts.iter().map(|part| part.rows.len()).min().unwrap_or(1);
        let row = self.random.usize(..fewest_rows);
        let route = weighted!(self;
            2 => Route::FromBegin(row),
            4 => Route::FromEnd(row),
            1 => Route::Forwards,
            1 => Route::Backwards,
        );
        let writes = parts.iter().all(|part| part.is_written) && self.random.bool();
        let access = weighted!(self;
            1, if !writes => "h = h * 31 + @;",
            3, if writes => "{ h = h * 31 + @; @ += amount; }",
            1, if writes => "h = h * 31 + atomic_add(&@, amount);",
        );
        let ends = |Part { name, rows, .. }: &Part| {
            [name.clone(), format!("({name} + {})", rows.len() * columns)]
        };
        let keeping = self.keeping(&parts.iter().flat_map(ends).collect::<Vec<_>>());
        let column = if is_mirrored { format!("{} - gid", columns - 1) } else { "gid".into() };
        let text = format!(
            "{{\nconst int column = {column};\nconst uint which = {}, amount = {};\n{keeping}\n{}\n}}",
            which.text,
            amount.text,
            route.text(columns, access),
        );
        Code::line(text).for_item(move |item, memory, _| {
            let (part, amount) = (&parts[which.value(item) as usize], amount.value(item));
            let gid = item.gid as usize;
            let column = if is_mirrored { columns - 1 - gid } else { gid };
            for row in route.rows(part.rows.clone()) {
                let word = &mut memory[argument][row * columns + column];
                item.hash(*word);
                *word = word.wrapping_add(if writes { amount } else { 0 });
            }
        })
    }

    /// Statements that put the pointers away, and then declare `begin` and `end` as pair `which`.
    fn keeping(&mut self, pointers: &[String]) -> String {
        let (count, size) = (pointers.len(), self.group_size);
        // `@` stands for a pointer, and `#` for its index.
        let each = |text: &str, separator: &str| {
            let filled = |(index, it): (usize, &String)| {
                text.replace('@', it).replace('#', &index.to_string())
            };
            pointers.iter().enumerate().map(filled).collect::<Vec<_>>().join(separator)
        };
        let fetching = |kept: &str| {
            let [begin, end] = ["2 * which", "2 * which + 1"].map(|it| kept.replace('#', it));
            format!("global uint *begin = {begin}, *end = {end};")
        };
        let list = each("@", ", ");
        let array = format!("global uint *kept[] = {{ {list} }};\n");
        let in_slots = |slot: String, stored: &str, cast: &str| {
            each(&format!("{slot} = {stored};"), " ") + "\n" + &fetching(&format!("{cast}{slot}"))
        };
        weighted!(self;
            3 => array + &fetching("kept[#]"),
            1 => {
                let helper = self.define("global uint *@(global uint **all, uint i) { return all[i]; }");
                array + &fetching(&format!("{helper}(kept, #)"))
            },
            3 => format!(
                "struct {{ global uint *begin, *end; }} spans[] = {{ {list} }}, span = spans[which];\n\
                 global uint *begin = span.begin, *end = spans[which].end;"
            ),
            2 => {
                let key = self.pick(&[0, 0, 0x5555_0000_ffff_u64]);
                let integers = each(&format!("(uintptr_t)@ ^ {key}ul"), ", ");
                let kept = fetching(&format!("(global uint *)(kept[#] ^ {key}ul)"));
                format!("uintptr_t kept[] = {{ {integers} }};\n{kept}")
            },
            1 => {
                let integer = each("(uintptr_t)@ * (? == #)", " + ").replace('?', "#");
                fetching(&format!("(global uint *)({integer})"))
            },
            1 => {
                let members = each("{ @ }", ", ");
                format!("union {{ global uint *pointer; uintptr_t bits; }} kept[] = {{ {members} }};\n")
                    + &fetching("(global uint *)kept[#].bits")
            },
            2, if size <= MAX_GROUP_WITH_OWN_SLOTS => {
                let slots = self.declare(&format!("global uint *local @[{}];", size * count));
                in_slots(format!("{slots}[lid * {count} + #]"), "@", "")
            },
            2 => {
                let slots = self.add_scratch("addresses", 2 * count * self.items());
                let slot = format!("((global ulong *){slots})[gid * {count} + #]");
                in_slots(slot, "(ulong)@", "(global uint *)")
            },
        )
    }
}
