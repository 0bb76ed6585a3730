//! Proves before a launch that some memory has no race, so that its accesses need not be followed.
//!
//! The accesses to a buffer are taken together, and those to a local array phase by phase (see
//! [`super::phases`]). They cannot race if none writes, if all are atomic with a wide enough scope,
//! or if each byte is one work-item's own.
//!
//! The last is shown from the offsets' [forms](super::affine), which must all have the same factors.
//! Think of the ids as the digits of a number. If each factor is at least the span of all that the
//! smaller ones can reach, different work-items get different places, as in `out[y * width + x]`.
//! The rests must then either stay within one place, as in `out[4 * id + k]`, or be one more digit,
//! as in `out[k * size + id]`. A guard such as `x < width` lowers a digit's range.
//!
//! Whatever is not understood is not proved, and is checked as it runs.

use refcl_builtins::types::AddressSpace;
use refcl_interp::{Launch, Origin};
use refcl_ir::analysis::Pointers;
use refcl_ir::{Block, Function, Inst, Op};
use rustc_hash::FxHashMap;

use super::affine::{Factors, Form, Forms, Rest};
use super::guards::{Comparison, Guards};
use super::phases::{Phase, Phases};
use super::{KernelFacts, Scope, Space};

/// One pointer operand of an instruction.
#[derive(Debug)]
struct Use {
    block: Block,
    inst: Inst,
    operand: usize,
    bytes: u64,
    writes: bool,
}

/// A kernel's accesses, sorted by their memory.
#[derive(Debug)]
pub struct Uses {
    pub phases: Phases,
    /// In the order of their phases.
    by_origin: FxHashMap<Origin, Vec<Use>>,
    /// For each [`Space`], whether some access may be to one of several allocations there.
    has_strays: [bool; 2],
}

impl Uses {
    pub fn new(function: &Function, blocks: &[Block], pointers: &Pointers) -> Self {
        let phases = Phases::new(function, blocks);
        let (mut by_origin, mut has_strays) = (FxHashMap::<_, Vec<_>>::default(), [false; 2]);
        let insts =
            |&block: &Block| function.blocks[block].insts.iter().map(move |&it| (block, it));
        for (block, inst) in blocks.iter().flat_map(insts) {
            let data = &function.insts[inst];
            let (bytes, operands): (u64, &[bool]) = match data.op {
                Op::Load(access) => (access.bytes() as u64, &[false]),
                Op::Store(access) => (access.bytes() as u64, &[true]),
                Op::Atomic(_) => (size_of::<u64>() as u64, &[true]),
                Op::Clear { size, .. } => (size, &[true]),
                Op::Copy { size, .. } => (size, &[true, false]),
                _ => continue,
            };
            for (operand, &writes) in operands.iter().enumerate() {
                let targets = pointers.of(data.args[operand]);
                match targets.only() {
                    Some(Origin::Slot(_)) => {}
                    Some(Origin::Nowhere) | None => {
                        has_strays[Space::Local as usize] |= targets.may_reach(AddressSpace::Local);
                        has_strays[Space::Global as usize] |= targets.is_bare_address()
                            || targets.may_reach(AddressSpace::Global)
                            || targets.may_reach(AddressSpace::Constant);
                    }
                    Some(origin) => {
                        let uses = by_origin.entry(origin).or_default();
                        uses.push(Use { block, inst, operand, bytes, writes });
                    }
                }
            }
        }
        by_origin.values_mut().for_each(|uses| uses.sort_by_key(|it| phases.of(it.inst)));
        Self { phases, by_origin, has_strays }
    }
}

pub struct Prover<'a> {
    pub launch: &'a Launch<'a>,
    pub facts: &'a KernelFacts,
    pub uses: &'a Uses,
    pub guards: Guards<'a>,
}

impl Prover<'_> {
    /// For global memory that the kernel knows by no other name.
    pub fn is_race_free(&self, origin: Origin) -> bool {
        // An image has no pointer, and so no uses.
        let uses = self.uses.by_origin.get(&origin);
        !self.uses.has_strays[Space::Global as usize]
            && uses.is_some_and(|uses| self.cannot_race(uses, Space::Global))
    }

    /// The phases in which a local array is not proved to be free of races.
    pub fn doubtful_phases(&self, origin: Origin) -> Vec<Phase> {
        let Uses { phases, by_origin, has_strays, .. } = self.uses;
        if has_strays[Space::Local as usize] {
            return Vec::from_iter(0..phases.count);
        }
        let uses = by_origin.get(&origin).map_or(&[][..], |uses| uses);
        let by_phase = uses.chunk_by(|a, b| phases.of(a.inst) == phases.of(b.inst));
        let doubtful = by_phase.filter(|uses| !self.cannot_race(uses, Space::Local));
        doubtful.map(|uses| phases.of(uses[0].inst)).collect()
    }

    fn cannot_race(&self, uses: &[Use], space: Space) -> bool {
        let function = self.launch.kernel.function();
        let may_order = |it: &Use| match function.insts[it.inst].op {
            Op::Load(access) => access.volatile,
            ref op => matches!(op, Op::Atomic(_)),
        };
        let widest = if space == Space::Local { Scope::WorkGroup } else { Scope::Device };
        let is_atomic_for_all = |it: &Use| {
            let inst = &function.insts[it.inst];
            let scope = || function.constant_bits(*inst.args.last()?).map(Scope::from_bits);
            matches!(inst.op, Op::Atomic(_)) && scope() >= Some(widest)
        };
        // These must be followed for what they order, even if they cannot race themselves.
        if self.facts.synchronises && uses.iter().any(may_order) {
            return false;
        }
        // An async copy is no work-item's own, but what the copies of one group do to each other is no race.
        let copies = uses.iter().filter(|it| self.facts.is_copy[it.inst]).count();
        uses.iter().all(|it| !it.writes)
            || uses.iter().all(is_atomic_for_all)
            || copies == uses.len() && space == Space::Local
            || [0, uses.len()].contains(&copies)
                && self.footprint(uses).is_some_and(|it| self.keeps_apart(&it, space))
    }

    /// None unless all the offsets have forms, with the same factors.
    fn footprint(&self, uses: &[Use]) -> Option<Footprint> {
        let (function, guards) = (self.launch.kernel.function(), &self.guards);
        let mut all: Option<Footprint> = None;
        for uses in uses.chunk_by(|a, b| a.block == b.block) {
            let known = guards.known_in(uses[0].block);
            let counts = self.id_counts(&known);
            for &Use { inst, operand, bytes, .. } in uses {
                let pointer = function.insts[inst].args[operand];
                let Form { factors, rest } = Forms::new(self.launch, guards, &known).of(pointer)?;
                let (bytes, end) = (i128::from(bytes), rest.high + i128::from(bytes));
                let all = all.get_or_insert(Footprint { factors, rest, bytes, end, counts });
                (all.factors == factors).then_some(())?;
                all.rest = all.rest.join(rest);
                (all.bytes, all.end) = (all.bytes.max(bytes), all.end.max(end));
                let pairs = all.counts.as_flattened_mut().iter_mut().zip(counts.as_flattened());
                pairs.for_each(|(all, &own)| *all = own.max(*all));
            }
        }
        all
    }

    /// For each axis, how many local ids and how many global ids can pass these comparisons.
    fn id_counts(&self, known: &[Comparison]) -> [[i128; 2]; 3] {
        let range = &self.launch.range;
        let mut counts =
            [0, 1, 2].map(|axis| [range.local[axis].into(), range.global[axis].into()]);
        for &Comparison { lesser, greater, least_gap, sign, .. } in known {
            let exactly = |it| Forms::new(self.launch, &self.guards, &[]).exactly(it, sign);
            let Some(excess) = exactly(lesser).and_then(|it| Some(it.minus(exactly(greater)?)))
            else {
                continue;
            };
            for (axis, counts) in counts.iter_mut().enumerate() {
                let ids = [[1, 0], [1, range.local[axis].into()]];
                for (count, id) in counts.iter_mut().zip(ids) {
                    if excess.factors == Form::id(axis, id).factors {
                        *count = i128::min(*count, 1 - least_gap - excess.rest.low);
                    }
                }
            }
        }
        counts
    }

    /// Whether no byte is in the footprints of two work-items that share the memory.
    fn keeps_apart(&self, footprint: &Footprint, space: Space) -> bool {
        let &Footprint { factors, rest, bytes, end, counts } = footprint;
        let (range, mut digits) = (&self.launch.range, Vec::new());
        for (axis, ([local, group], [locals, globals])) in
            factors.into_iter().zip(counts).enumerate()
        {
            let size = i128::from(range.local[axis]);
            match space {
                Space::Local => digits.push((local.abs(), locals)),
                _ if group == local * size && local != 0 => digits.push((local.abs(), globals)),
                _ => digits.extend([
                    (local.abs(), locals.min(globals)),
                    (group.abs(), (globals + size - 1) / size),
                ]),
            }
        }
        let are_apart = |place: i128, mut digits: Vec<(i128, i128)>| {
            digits.retain(|&(_, count)| count > 1);
            digits.sort_unstable();
            let widen = |span, &(factor, count): &(i128, i128)| {
                (factor >= span).then(|| span + factor * (count - 1))
            };
            digits.iter().try_fold(place, widen).is_some()
        };
        let rests = (rest.step, (rest.high - rest.low) / rest.step.max(1) + 1);
        are_apart(end - rest.low, digits.clone())
            || are_apart(bytes, [digits, vec![rests]].concat())
    }
}

/// The bytes that some accesses may touch.
struct Footprint {
    factors: Factors,
    rest: Rest,
    /// The size of the largest access.
    bytes: i128,
    /// No rest with its access's size added is greater.
    end: i128,
    /// As [`Prover::id_counts`] gives them.
    counts: [[i128; 2]; 3],
}

#[cfg(test)]
mod tests {
    use refcl::{Device, Program};
    use refcl_builtins::types::Permission;
    use refcl_interp::{Argument, NdRange, Settings, SharedMemory, View};

    use super::*;
    use crate::Checks;

    /// Whether no memory is left in doubt, in 32 by 8 work-items and groups of 8 by 4.
    fn is_proved(body: &str) -> bool {
        let source = format!(
            "kernel void k(global int *out, int width) {{
                local int tile[4][8], tables[32][16];
                int x = get_global_id(0), y = get_global_id(1), id = y * 32 + x;
                int me = get_local_id(1) * 8 + get_local_id(0);
                {body}
            }}"
        );
        let device = Device::new(refcl::Settings { check: true, ..Default::default() });
        let kernel = Program::build(&device, "test.cl", &source, "").unwrap().kernel("k").unwrap();
        let kernel = kernel.prepared().unwrap();
        let view = View::allocate(1 << 16).unwrap();
        let arguments = [
            Argument::Buffer { view, offset: 0, permission: Permission::ReadWrite },
            Argument::Bytes(30i32.to_le_bytes().into()),
        ];
        let range = NdRange { dimensions: 2, offset: [0; 3], global: [32, 8, 1], local: [8, 4, 1] };
        let shared = SharedMemory::default();
        let launch = &Launch::new(kernel, range, &arguments, &shared, Settings::default()).unwrap();
        let (function, blocks) = (kernel.function(), kernel.control_flow().0.reverse_postorder());
        let facts = &KernelFacts::new(function, None, blocks, Checks::default());
        let uses = &Uses::new(function, blocks, kernel.pointers());
        let prover = Prover { launch, facts, uses, guards: Guards::new(kernel) };
        uses.by_origin.keys().all(|&origin| match origin {
            Origin::Parameter(_) => prover.is_race_free(origin),
            _ => prover.doubtful_phases(origin).is_empty(),
        })
    }

    /// The races just past each of these are in `tests/checks/race_shortcuts.rs`.
    #[test]
    fn the_usual_ways_to_share_out_memory_are_proved() {
        for body in [
            "out[id] += 1;",
            "out[255 - id] = 1;",
            "out[x * 8 + y] = 1;",
            "out[2 * id] = out[2 * id + 1];",
            "out[id] = out[id + 256];",
            "if (x < width) out[y * width + x] = 1;",
            "if (x < width && y < 7) out[y * width + x] = 1;",
            "if (x >= width || y >= 7) return; out[y * width + x] = 1;",
            "if (get_local_id(0) == 0) out[y * 4 + get_group_id(0)] = 1;",
            "for (int i = 0; i < width; i++) out[id * width + i] = 1;",
            "for (int i = id; i < 1000; i += get_global_size(0) * 8) out[i] = 1;",
            "int group = get_group_id(1) * 4 + get_group_id(0);
             for (int i = group * 128; i < group * 128 + 128; i += 32) out[i + me] = 1;",
            "int group = get_group_id(1) * 4 + get_group_id(0);
             event_t copy = async_work_group_copy(out + group * 64, tables[0], 64, 0);
             wait_group_events(1, &copy);",
            "atomic_inc(out + x);",
            "tables[me][out[id] & 15] = tables[me][(uint)out[id] >> 28];",
            "for (int i = 0; i < width; i++) {
                tile[get_local_id(1)][get_local_id(0)] = i;
                barrier(CLK_LOCAL_MEM_FENCE);
                out[id] += tile[0][i % 8];
                barrier(CLK_LOCAL_MEM_FENCE);
            }",
        ] {
            assert!(is_proved(body), "{body}");
        }
        assert!(!is_proved("out[y * width + x] = 1;"));
    }
}
