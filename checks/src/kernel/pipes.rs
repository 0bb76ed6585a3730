//! Finds the misuse of a pipe that no single call shows: a reservation that is never committed, and
//! a kernel that has both ends of one pipe. The pipe functions assert the other rules themselves.

use refcl_interp::{AllocationId, Argument, BatchObserver, BatchShape, Direction, Observer, View};
use refcl_ir::pipe::Field;
use refcl_ir::{KernelParameter, Site};

use super::{Check, Watch};
use crate::describe::Describer;
use crate::finding::counted;
use crate::live::Audience;
use crate::{Finding, Kind};

#[derive(Debug)]
pub struct Pipes;

struct End<'a> {
    parameter: &'a KernelParameter,
    memory: &'a View,
    /// Those that an earlier launch left open are not this one's fault.
    open_before: u32,
}

struct Ends<'a> {
    ends: Vec<End<'a>>,
    describer: Describer<'a>,
}

/// A launch file may give a pipe any buffer, even one that is too small for a header.
fn open_reservations(pipe: &View) -> u32 {
    let mut word = [0; 4];
    pipe.part(Field::OpenReservations as usize, word.len()).inspect(|it| it.read(0, &mut word));
    u32::from_le_bytes(word)
}

impl Check for Pipes {
    fn watch<'a>(&'a self, audience: Audience<'a>) -> Option<Box<dyn Watch + 'a>> {
        let describer = audience.describer;
        let arguments =
            describer.function.kernel_parameters().iter().zip(describer.launch.arguments);
        let ends = Vec::from_iter(arguments.filter_map(|(parameter, argument)| match argument {
            Argument::Buffer { view, .. } if parameter.pipe.is_some() => {
                Some(End { parameter, memory: view, open_before: open_reservations(view) })
            }
            _ => None,
        }));
        (!ends.is_empty()).then(|| Box::new(Ends { ends, describer }) as _)
    }
}

/// All is judged once the launch is over.
struct Idle;

impl BatchObserver for Idle {
    fn watches(&self, _allocation: AllocationId, _direction: Direction) -> bool {
        false
    }
}

impl Observer for Ends<'_> {
    fn batch(&self, _shape: BatchShape, _turn: u64) -> Box<dyn BatchObserver + '_> {
        Box::new(Idle)
    }
}

impl Watch for Ends<'_> {
    fn findings(self: Box<Self>) -> Vec<Finding> {
        let kernel = Site { span: self.describer.function.declared, inlined_at: None };
        let finding =
            |message, help| self.describer.finding(Kind::PipeMisuse, kernel, message, help);
        let mut findings = Vec::new();
        for (index, End { parameter, memory, open_before }) in self.ends.iter().enumerate() {
            let (name, left) =
                (&parameter.name, open_reservations(memory).saturating_sub(*open_before));
            if left > 0 {
                let reservations = counted(left.into(), "reservation");
                let message = format!("the kernel leaves {reservations} of the pipe '{name}' open");
                findings
                    .push(finding(message, "commit each valid reservation before the kernel ends"));
            }
            let is_other_end = |it: &&End| {
                it.memory.host_pointer() == memory.host_pointer()
                    && it.parameter.pipe != parameter.pipe
            };
            if let Some(other) = self.ends[index..].iter().find(is_other_end) {
                let other = &other.parameter.name;
                let message =
                    format!("the kernel gets both ends of one pipe, as '{name}' and '{other}'");
                findings.push(finding(
                    message,
                    "write the pipe in one launch, and read it in a later one",
                ));
            }
        }
        findings
    }
}
