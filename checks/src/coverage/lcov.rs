//! Counts of lines, branches and functions, as the text of lcov's tracefiles.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::path::Path;

use crate::{Mark, OutputError, OutputFormat};

/// The name of the test that each record gives. It also says which version of refcl's records it is.
const TEST_NAME: &str = "TN:refcl_1";

pub const COVERAGE: OutputFormat =
    OutputFormat { noun: "coverage file", mark: Mark::StartsWith(TEST_NAME.as_bytes()) };

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Counted {
    Function {
        line: u32,
        name: String,
    },
    /// lcov's block is the column. A branch is taken on its even way, and not on its odd one.
    Branch {
        line: u32,
        column: u32,
        way: u32,
    },
    Line(u32),
}

/// By file.
#[derive(Clone, Debug, Default)]
pub struct Counts(pub BTreeMap<String, BTreeMap<Counted, u64>>);

impl Counts {
    pub fn entry(&mut self, file: &str, counted: Counted) -> &mut u64 {
        self.0.entry(file.into()).or_default().entry(counted).or_default()
    }

    /// What has been counted since `earlier`, and what that lacks.
    pub fn since(&self, earlier: &Self) -> Self {
        let mut news = Self::default();
        for (file, counts) in &self.0 {
            for (counted, &count) in counts {
                match earlier.0.get(file).and_then(|it| it.get(counted)) {
                    Some(&before) if before == count => {}
                    before => *news.entry(file, counted.clone()) = count - before.unwrap_or(&0),
                }
            }
        }
        news
    }

    /// Adds up records that [`Display`] wrote.
    fn parse(text: &str) -> Self {
        let (mut counts, mut file, mut functions) = (Self::default(), "", BTreeMap::new());
        let mut take = |tag, rest| {
            let fields = Vec::from_iter(str::split(rest, ','));
            let number = |at: usize| fields.get(at)?.parse().ok();
            let (counted, count) = match (tag, &fields[..]) {
                ("SF", _) => (file = rest, None).1?,
                ("FN", &[_, name]) => (functions.insert(name, number(0)?), None).1?,
                ("FNDA", &[count, name]) => {
                    (Counted::Function { line: *functions.get(name)?, name: name.into() }, count)
                }
                ("BRDA", &[.., count]) => (
                    Counted::Branch { line: number(0)?, column: number(1)?, way: number(2)? },
                    count,
                ),
                ("DA", &[_, count]) => (Counted::Line(number(0)?), count),
                _ => return None,
            };
            *counts.entry(file, counted) += count.parse::<u64>().ok()?;
            Some(())
        };
        text.lines()
            .filter_map(|line| line.split_once(':'))
            .for_each(|(tag, rest)| _ = take(tag, rest));
        counts
    }
}

/// Leaves one record for each source in a file that processes have added theirs to.
pub fn merge_coverage(path: &Path) -> Result<(), OutputError> {
    let mut file = COVERAGE.open(path)?;
    match file.read() {
        Ok(text) => file.replace(Counts::parse(&text).to_string().as_bytes()),
        // Its records are right as they are.
        Err(_) => Ok(()),
    }
}

impl Display for Counts {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (file, counts) in &self.0 {
            writeln!(f, "{TEST_NAME}\nSF:{}", refcl_ir::printable(file))?;
            let mut totals = [("FN", 0, 0), ("BR", 0, 0), ("L", 0, 0)];
            for (counted, &count) in counts {
                let (kind, written) = match counted {
                    Counted::Function { line, name } => {
                        (0, writeln!(f, "FN:{line},{name}\nFNDA:{count},{name}"))
                    }
                    Counted::Branch { line, column, way } => {
                        (1, writeln!(f, "BRDA:{line},{column},{way},{count}"))
                    }
                    Counted::Line(line) => (2, writeln!(f, "DA:{line},{count}")),
                };
                written?;
                totals[kind].1 += 1;
                totals[kind].2 += u32::from(count > 0);
            }
            for (tag, found, hit) in totals {
                writeln!(f, "{tag}F:{found}\n{tag}H:{hit}")?;
            }
            writeln!(f, "end_of_record")?;
        }
        Ok(())
    }
}
