//! Words for the faults that the engine notices in every run.

use refcl_builtins::collective::Team;
use refcl_builtins::image::Level;
use refcl_builtins::types::AddressSpace;
use refcl_interp::{AllocationId, Argument, Direction, Fault, FaultKind};
use refcl_ir::{Assertion, pipe};

use crate::describe::{Describer, coordinates, verb};
use crate::finding::counted;
use crate::{Finding, Kind, Witness};

/// A lower address is taken to be a null pointer with an index or a member's offset added.
const NULL_REGION_BYTES: u64 = 1 << 32;

/// The kind of a fault, what the work-item does, and the usual fix.
type Wording = (Kind, String, &'static str);

pub fn describe(describer: &Describer, fault: &Fault) -> Finding {
    let (kind, action, help) = wording(describer, fault);
    let message = format!("{} {action}", describer.work_item(fault.work_item));
    let mut finding = describer.finding(kind, fault.site, message, help);
    finding.count = fault.count;
    finding.witness = Some(Witness::One(fault.work_item).into());
    if let FaultKind::OutOfBounds { allocation, .. } = fault.kind {
        let origin = describer.launch.allocations[allocation].origin;
        finding.related.extend(describer.declaration(origin));
    }
    finding
}

/// The kind of the finding that a fault becomes.
pub fn kind_of_fault(describer: &Describer, fault: &Fault) -> Kind {
    wording(describer, fault).0
}

fn wording(describer: &Describer, fault: &Fault) -> Wording {
    match fault.kind {
        FaultKind::OutOfBounds { allocation, offset, bytes, direction } => {
            out_of_bounds(describer, allocation, offset, bytes, direction)
        }
        FaultKind::InvalidPointer { address, direction } => {
            invalid_pointer(describer, address, direction)
        }
        FaultKind::OutsideImage { allocation, coordinates, level, direction } => {
            outside_image(describer, allocation, coordinates, level, direction)
        }
        FaultKind::Misaligned { allocation, offset, align } => (
            Kind::Misaligned,
            format!(
                "accesses {} at byte {offset}, through a type that needs {align}-byte alignment",
                describer.memory(describer.launch.allocations[allocation].origin)
            ),
            "use vloadn and vstoren, which need only the alignment of one element, not a pointer cast",
        ),
        FaultKind::Forbidden { allocation, direction } => {
            forbidden(describer, allocation, direction)
        }
        FaultKind::Assertion { ref assertion, detail } => failed_assertion(assertion, detail),
        FaultKind::Divergence { team, arrived, expected, absent } => (
            Kind::BarrierDivergence,
            format!(
                "waits here with {arrived} of the {expected} work-items of its {}, but {} does not \
                 come, or comes in another iteration",
                if team == Team::WorkGroup { "work-group" } else { "sub-group" },
                describer.work_item(absent),
            ),
            "move the call out of the conditions and loops that differ between work-items, and do \
             not return before it",
        ),
        FaultKind::Printf { ref problem } => (
            Kind::Printf,
            format!("cannot print: {problem}"),
            "give each conversion an argument of its type, and print from few work-items",
        ),
        FaultKind::EndlessWait if describer.launch.kernel.polls_at(fault.site) => (
            Kind::EndlessWait,
            "waits in this loop for a change that nothing is left to make".into(),
            "check that some work-item makes the change, and does not wait for this one first",
        ),
        FaultKind::EndlessWait => (
            Kind::EndlessWait,
            "never leaves this loop: nothing in it brings the end nearer".into(),
            "make the loop change what its condition tests: a step such as i++ may be missing, or \
             may jump over the end",
        ),
        FaultKind::StepLimit => (
            Kind::StepLimit,
            "is still in this loop at the step limit".into(),
            "check that the loop's step, such as i++, brings its condition nearer to false",
        ),
    }
}

fn out_of_bounds(
    describer: &Describer,
    id: AllocationId,
    offset: i64,
    bytes: u64,
    direction: Direction,
) -> Wording {
    let allocation = &describer.launch.allocations[id];
    let action = format!(
        "{} {} at {}, but {} has {}",
        verb(direction),
        counted(bytes, "byte"),
        describer.element(id, offset, bytes),
        describer.memory(allocation.origin),
        describer.extent(id),
    );
    let help = match describer.argument(allocation.origin) {
        _ if offset < 0 => "the index is negative: clamp it, or skip the access at the edge",
        Some(Argument::Local { .. }) => {
            "check the index, and the size in bytes that clSetKernelArg gives this local argument"
        }
        Some(Argument::Buffer { .. }) => {
            "guard the access with a test of the index, or give the buffer more bytes"
        }
        _ => "keep the index below the array's length, or make the array longer",
    };
    (Kind::OutOfBounds, action, help)
}

fn invalid_pointer(describer: &Describer, address: u64, direction: Direction) -> Wording {
    // The heap of a program that is not position-independent lies among the low addresses.
    let (pointer, help) = if describer.launch.shared.is_freed(address) {
        let help = "free the allocation only after the last launch that uses it";
        ("a pointer to memory that the host has freed".into(), help)
    } else if (address as i64).unsigned_abs() < NULL_REGION_BYTES {
        let help = "test the pointer first, and check that the host passes a buffer for it";
        ("a null pointer".into(), help)
    } else {
        let help = "a pointer is good only while its memory lives and is given to this launch";
        (format!("the pointer {address:#x}, which leads to no memory of this launch"), help)
    };
    (Kind::InvalidPointer, format!("{} through {pointer}", verb(direction)), help)
}

fn outside_image(
    describer: &Describer,
    allocation: AllocationId,
    point: [f64; 3],
    level: i32,
    direction: Direction,
) -> Wording {
    let origin = describer.launch.allocations[allocation].origin;
    let mut action = format!("{} outside the image {}", verb(direction), describer.memory(origin));
    if let Some(Argument::Image { layout, .. }) = describer.argument(origin) {
        let Some(Level { layout: own, .. }) = layout.level(level.cast_unsigned()) else {
            action +=
                &format!(", at level {level}; it has {}", counted(layout.levels.into(), "level"));
            return (Kind::OutOfBounds, action, "keep the level below get_image_num_mip_levels");
        };
        let axes = layout.kind.coordinates();
        let (point, extent) = (coordinates(&point[..axes]), coordinates(&own.extent[..axes]));
        action += &match layout.levels {
            1 => format!(", at {point}; its size is {extent}"),
            _ => format!(", at {point} in level {level}, whose size is {extent}"),
        };
    }
    let help = "test the coordinates against the image's size, or read with a sampler that clamps";
    (Kind::OutOfBounds, action, help)
}

fn forbidden(describer: &Describer, allocation: AllocationId, direction: Direction) -> Wording {
    const FLAGS_HELP: &str = "create it with CL_MEM_READ_WRITE";
    let allocation = &describer.launch.allocations[allocation];
    let from_host = matches!(
        describer.argument(allocation.origin),
        Some(Argument::Buffer { .. } | Argument::Image { .. })
    );
    let (reason, help) = match direction {
        Direction::Read => ("was created with CL_MEM_WRITE_ONLY", FLAGS_HELP),
        Direction::Write if from_host && allocation.space != AddressSpace::Constant => {
            ("was created with CL_MEM_READ_ONLY", FLAGS_HELP)
        }
        Direction::Write => ("is constant", "copy it to a variable, and change the copy"),
    };
    let name = describer.memory(allocation.origin);
    (Kind::ForbiddenAccess, format!("{} {name}, which {reason}", verb(direction)), help)
}

/// What the work-item does, and the usual fix.
fn broken_pipe_rule(rule: pipe::Rule) -> (&'static str, &'static str) {
    match rule {
        pipe::Rule::ValidReservation => (
            "uses a reservation that is not valid",
            "test it with is_valid_reserve_id: it fails if the pipe is too full or too empty",
        ),
        pipe::Rule::IndexInReservation => (
            "uses an index outside its reservation",
            "keep it below the number of reserved packets",
        ),
        pipe::Rule::NotCommitted => (
            "uses a reservation that is committed already, or is of another pipe",
            "commit each reservation once, after its last read or write",
        ),
        pipe::Rule::PacketFits => (
            "moves a packet that is larger than those of its pipe",
            "give clCreatePipe the size of the type that the kernel declares",
        ),
        pipe::Rule::SameArguments => (
            "gives this call other arguments than the first work-item of its group",
            "pass the same pipe, count and reservation in every work-item: the group makes one call",
        ),
    }
}

fn failed_assertion(assertion: &Assertion, detail: u64) -> Wording {
    match assertion {
        Assertion::Divisor => (
            Kind::DivisionByZero,
            "divides an integer by zero".into(),
            "test the divisor first: devices differ in what this gives",
        ),
        Assertion::MemberIndex { member, length } => (
            Kind::OutOfBounds,
            format!(
                "accesses {member}[{}], but the member '{member}' has {}",
                detail as i64,
                counted(*length, "element")
            ),
            "keep the index below the member's length: what lies past it is another member",
        ),
        Assertion::NoSignedOverflow => (
            Kind::SignedOverflow,
            "overflows a signed integer".into(),
            "use a wider type, or an unsigned one if the result is meant to wrap around",
        ),
        Assertion::SameCopy => (
            Kind::BarrierDivergence,
            "gives this async copy other arguments than the first work-item of its group".into(),
            "pass the same pointers, count and stride in every work-item: the group makes one copy",
        ),
        Assertion::Pipe(rule) => {
            let (action, help) = broken_pipe_rule(*rule);
            (Kind::PipeMisuse, action.into(), help)
        }
        Assertion::NamedBarrierCount => (
            Kind::InvalidOperand,
            "makes a named barrier for a number of sub-groups that its work-group cannot have"
                .into(),
            "pass the same count in every work-item, from 1 to the number of sub-groups",
        ),
        Assertion::Assumed => (
            Kind::FalseAssumption,
            "assumes a condition that is false".into(),
            "correct the condition or drop the assumption: a compiler may build any code on it",
        ),
        Assertion::Stated => (
            Kind::Unreachable,
            "fails an assert".into(),
            "check the values that its condition is made of",
        ),
        Assertion::Unreached => (
            Kind::Unreachable,
            "reaches a trap, or code that is marked unreachable".into(),
            "check the conditions that lead here",
        ),
    }
}
