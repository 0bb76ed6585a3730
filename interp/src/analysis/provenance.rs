//! Finds the allocation that each pointer belongs to, or failing that its address spaces.

use cranelift_entity::SecondaryMap;
use refcl_builtins::types::AddressSpace;
use refcl_ir::{Function, Op, Type, Value, ValueDef};

use super::{Control, Layout};
use crate::AllocationId;
use crate::program::parameter_values;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spaces(u8);

impl Spaces {
    fn with(self, space: AddressSpace) -> Self {
        Self(self.0 | 1 << space as u8)
    }

    pub fn contains(self, space: AddressSpace) -> bool {
        self == self.with(space)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Target {
    #[default]
    Unset,
    One(AllocationId),
    Several(Spaces),
}

pub struct Provenance(SecondaryMap<Value, Target>);

impl Provenance {
    pub fn new(function: &Function, control: &Control, layout: &Layout) -> Self {
        let spaces = |target| match target {
            Target::Unset => Spaces::default(),
            Target::One(allocation) => Spaces::default().with(layout.space(allocation)),
            Target::Several(spaces) => spaces,
        };
        let join = |a, b| match (a, b) {
            (Target::Unset, other) | (other, Target::Unset) => other,
            _ if a == b => a,
            _ => Target::Several(Spaces(spaces(a).0 | spaces(b).0)),
        };
        let all = layout.allocations.values().map(|&(_, space)| space);
        let anywhere = Target::Several(all.fold(Spaces::default(), Spaces::with));

        let mut work: Vec<(Value, Target)> = Vec::new();
        let mut flows_into: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
        let is_pointer = |value: &Value| function.type_of(*value) == Type::Pointer;
        for (value, data) in function.values.iter().filter(|(value, _)| is_pointer(value)) {
            if !matches!(data.def, ValueDef::Param(_) | ValueDef::Result(_)) {
                work.push((value, Target::One(layout.of_address(data.def))));
            }
        }
        for (value, index, _) in parameter_values(function) {
            work.push((value, Target::One(Layout::of_parameter(index))));
        }
        for (_, inst) in control.insts(function) {
            for &result in inst.results.iter().filter(|result| is_pointer(result)) {
                match inst.op {
                    Op::PointerAdd { .. } | Op::Select => {
                        let sources = inst.args.iter().filter(|arg| is_pointer(arg));
                        sources.for_each(|&source| flows_into[source].push(result));
                    }
                    _ => work.push((result, anywhere)),
                }
            }
        }
        for edge in control.layout().iter().flat_map(|&b| function.blocks[b].terminator.edges()) {
            let pairs = edge.args.iter().zip(&function.blocks[edge.target].params);
            for (&arg, &param) in pairs.filter(|(arg, _)| is_pointer(arg)) {
                flows_into[arg].push(param);
            }
        }

        let mut targets: SecondaryMap<Value, Target> = SecondaryMap::new();
        while let Some((value, incoming)) = work.pop() {
            let joined = join(targets[value], incoming);
            if joined != targets[value] {
                targets[value] = joined;
                work.extend(flows_into[value].iter().map(|&next| (next, joined)));
            }
        }
        Self(targets)
    }

    pub fn of(&self, pointer: Value) -> Target {
        self.0[pointer]
    }
}
