//! A plain interpreter for one work-item, to tell whether passes keep a function's meaning.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use refcl_builtins::eval::{Backend, Evaluator};
use refcl_ir::{Function, InstData, Module, Op, SpanId, Terminator, Value, ValueDef};

/// A pointer holds its allocation's index above this many bits of offset.
const OFFSET_BITS: u32 = 32;

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub buffer: Vec<u8>,
    /// Where accesses were out of bounds.
    pub faults: BTreeSet<SpanId>,
}

/// Runs a function whose one parameter points at `buffer`.
pub fn run(module: &Module, function: &Function, buffer: &[u8]) -> Outcome {
    let mut machine = Machine { module, allocations: Vec::new(), faults: BTreeSet::new() };
    let pointer = machine.allocate(buffer.to_vec());
    machine.call(function, vec![pointer]);
    Outcome { buffer: machine.allocations.swap_remove(0), faults: machine.faults }
}

struct Machine<'a> {
    module: &'a Module,
    allocations: Vec<Vec<u8>>,
    faults: BTreeSet<SpanId>,
}

impl Machine<'_> {
    fn allocate(&mut self, bytes: Vec<u8>) -> u64 {
        self.allocations.push(bytes);
        (self.allocations.len() as u64 - 1) << OFFSET_BITS
    }

    fn call(&mut self, function: &Function, mut args: Vec<u64>) -> Vec<u64> {
        let slots: Vec<u64> = function
            .slots
            .values()
            .map(|slot| self.allocate(vec![0; slot.size as usize]))
            .collect();
        let mut values = SecondaryMap::<Value, u64>::new();
        for (value, data) in &function.values {
            values[value] = match data.def {
                ValueDef::Constant(bits) => bits,
                ValueDef::SlotAddress(slot) => slots[slot.as_u32() as usize],
                _ => 0,
            };
        }
        let mut block = Function::ENTRY;
        loop {
            let data = &function.blocks[block];
            data.params.iter().zip(args).for_each(|(&param, arg)| values[param] = arg);
            for inst in function.insts_of(block) {
                if let Op::Declare(slot) = inst.op {
                    self.allocations[(slots[slot.as_u32() as usize] >> OFFSET_BITS) as usize]
                        .fill(0);
                    continue;
                }
                let results =
                    self.execute(inst, inst.args.iter().map(|&arg| values[arg]).collect());
                inst.results.iter().zip(results).for_each(|(&value, bits)| values[value] = bits);
            }
            let edge = match &data.terminator {
                Terminator::Jump(edge) => edge,
                Terminator::Branch { condition, edges } => {
                    &edges[usize::from(values[*condition] == 0)]
                }
                Terminator::Return(results) => return results.iter().map(|&v| values[v]).collect(),
                Terminator::Halt => panic!("the generator never halts"),
            };
            (block, args) = (edge.target, edge.args.iter().map(|&arg| values[arg]).collect());
        }
    }

    fn execute(&mut self, inst: &InstData, args: Vec<u64>) -> Vec<u64> {
        match inst.op {
            Op::Scalar(op) => {
                let operands = std::array::from_fn(|index| args.get(index).copied().unwrap_or(0));
                vec![Evaluator::new(op, self.module.float_mode, Backend::Host).call(operands)]
            }
            Op::Select => vec![if args[0] != 0 { args[1] } else { args[2] }],
            Op::PointerAdd { scale } => vec![args[0].wrapping_add(args[1].wrapping_mul(scale))],
            Op::Load(access) => {
                let bytes = self.read(inst, args[0], access.bytes());
                let number =
                    |bytes: &[u8]| bytes.iter().rfold(0, |high, &low| high << 8 | low as u64);
                bytes.chunks(access.element.bytes()).map(number).collect()
            }
            Op::Store(access) => {
                let bytes =
                    |bits: &u64| bits.to_le_bytes().into_iter().take(access.element.bytes());
                self.write(inst, args[0], args[1..].iter().flat_map(bytes).collect())
            }
            Op::Copy { size, .. } => {
                let bytes = self.read(inst, args[1], size as usize);
                self.write(inst, args[0], bytes)
            }
            Op::Clear { size, .. } => self.write(inst, args[0], vec![0; size as usize]),
            Op::Call(callee) => self.call(&self.module.functions[callee], args),
            ref other => panic!("the generator never makes {other}"),
        }
    }

    fn bytes(&mut self, inst: &InstData, pointer: u64, size: usize) -> Option<&mut [u8]> {
        let (index, offset) = ((pointer >> OFFSET_BITS) as usize, pointer as u32 as usize);
        let bytes = self.allocations[index].get_mut(offset..offset + size);
        if bytes.is_none() {
            self.faults.insert(inst.site.span);
        }
        bytes
    }

    fn read(&mut self, inst: &InstData, pointer: u64, size: usize) -> Vec<u8> {
        self.bytes(inst, pointer, size).map_or(vec![0; size], |bytes| bytes.to_vec())
    }

    fn write(&mut self, inst: &InstData, pointer: u64, new: Vec<u8>) -> Vec<u64> {
        if let Some(bytes) = self.bytes(inst, pointer, new.len()) {
            bytes.copy_from_slice(&new);
        }
        Vec::new()
    }
}
