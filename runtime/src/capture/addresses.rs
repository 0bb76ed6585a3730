//! Finds the addresses of a launch's own memory in its data.
//!
//! In a replay that memory lies elsewhere, so an address in an input would lead nowhere, and one in
//! an output would differ. Types do not tell where they are, since any integer may hold one, so the
//! bytes themselves are searched.

use std::ops::RangeInclusive;

use refcl_interp::{Argument, Launch};
use refcl_ir::{Function, Op, Type};
use refcl_launch::Value;

const ADDRESS_BYTES: usize = size_of::<u64>();

/// Whether the kernel turns data into a pointer, or a pointer into data. To any other kernel, an
/// address is a number like the rest.
pub fn handles_addresses(kernel: &Function) -> bool {
    kernel.insts.values().any(|inst| match inst.op {
        Op::Load(access) | Op::Store(access) => access.element == Type::Pointer,
        Op::IntToPointer | Op::PointerToInt => true,
        _ => false,
    })
}

/// How the finished launch depended on where its memory lay, if it did.
pub fn dependence(launch: &Launch, recorded: &refcl_launch::Launch) -> Option<String> {
    if !handles_addresses(launch.kernel.function()) {
        return None;
    }
    let (addresses, mut all_values) = (Addresses::of(launch), Vec::new());
    for binding in recorded.arguments.iter().chain(&recorded.variables) {
        let (name, element) = (&binding.name, &binding.element);
        let (before, after) = match &binding.value {
            Value::Bytes(bytes) => {
                all_values.extend(bytes);
                (&bytes[..], &[][..])
            }
            Value::Memory(memory) => {
                (memory.bytes(&recorded.storages), memory.expected.as_deref().unwrap_or_default())
            }
            _ => continue,
        };
        if addresses.offsets_in(before).next().is_some() {
            return Some(format!("'{name}' holds an address, which a replay cannot give again"));
        }
        // Members that are pointers are never compared, so they may differ.
        let is_compared = |at| element.slots(element.size()).any(|it| it.offset == at);
        if addresses.offsets_in(after).any(|at| is_compared(at % element.size())) {
            return Some(format!(
                "it leaves an address in '{name}', which would differ in a replay"
            ));
        }
    }
    let is_in_halves = addresses.offsets_in(&all_values).next().is_some();
    is_in_halves.then(|| "two of its arguments together hold an address".into())
}

/// Those of each argument and variable, with the one just past its end, and the alignment that they
/// are looked for at. Made-up addresses are round numbers, which the bytes of two ordinary
/// neighbours often spell by chance; a host's are not, and may lie in a packed struct.
struct Addresses(Vec<(RangeInclusive<u64>, usize)>);

impl Addresses {
    fn of(launch: &Launch) -> Self {
        let program = launch.kernel.program();
        let variables = program.module().globals.keys().filter_map(|id| program.variable(id));
        let buffers = launch.arguments.iter().filter_map(|argument| match argument {
            Argument::Buffer { view, .. } => Some(view),
            _ => None,
        });
        let ranges = buffers.chain(variables).map(|view| {
            let alignment = if view.is_shared_with_host() { 1 } else { ADDRESS_BYTES };
            (view.address()..=view.address() + view.len() as u64, alignment)
        });
        Self(ranges.collect())
    }

    fn offsets_in(&self, bytes: &[u8]) -> impl Iterator<Item = usize> {
        let words = bytes.array_windows().map(|word| u64::from_le_bytes(*word)).enumerate();
        let is_address = |&(at, word): &(usize, u64)| {
            self.0.iter().any(|(range, step)| at.is_multiple_of(*step) && range.contains(&word))
        };
        words.filter(is_address).map(|(at, _)| at)
    }
}
