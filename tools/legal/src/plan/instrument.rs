//! Makes the plan, and puts its probes in the kernel.
//!
//! Steps only touch columns, so they can wait: they gather until a write or a branch needs them,
//! and one probe then runs them all.

use cranelift_entity::{EntityRef, SecondaryMap};
use refcl_builtins::bounds::Grade;
use refcl_builtins::op::{FloatOp, ScalarOp};
use refcl_builtins::types::ScalarType;
use refcl_ir::{
    Block, Builder, Function, Inst, InstData, Leeway, Op, ProbeId, Remark, Terminator, Type, Value,
    ValueDef, Values,
};
use smallvec::SmallVec;

use super::columns::Columns;
use super::{Column, Plan, Step, Write};
use crate::allowance::Allowance;
use crate::analysis::{Analysis, Freedoms, Update, has_padding, inputs};
use crate::precision::Precision;
use crate::range::Reason;
use crate::rules::{Composite, Edges, FloatRule, IntegerRule, Rounded, Rule};

/// The engine keeps a probe's operands alive until it runs, so it must not wait for too long.
const MOST_WAITING_STEPS: usize = 32;
const LARGEST_CELL_BYTES: usize = 8;

pub fn instrument(
    function: Function,
    analysis: &Analysis,
    allowance: &Allowance,
) -> (Function, Plan) {
    let site = function.blocks[Function::ENTRY].site;
    let mut planner = Planner {
        builder: Builder { function, block: Function::ENTRY, site },
        analysis,
        allowance,
        plan: Plan { cell_bytes: LARGEST_CELL_BYTES, ..Plan::default() },
        columns: Columns::default(),
        column_of: SecondaryMap::new(),
        steps: Vec::new(),
        operands: Values::new(),
    };
    let (mut fork_at, mut joined_at) =
        (SecondaryMap::new(), SecondaryMap::<Block, Vec<usize>>::new());
    for (block, fork) in
        analysis.blocks.iter().filter_map(|&it| Some((it, analysis.forks.get(&it)?)))
    {
        let index = planner.plan.forks.len();
        fork_at[block] = Some(index);
        fork.join.iter().for_each(|&join| joined_at[join].push(index));
        let needed = fork.decided.iter().filter(|&&value| analysis.needed.contains(value));
        let columns = needed.map(|&value| planner.own_column(value)).collect();
        planner.plan.forks.push((fork.clone(), columns));
    }
    for &block in &analysis.blocks {
        planner.builder.block = block;
        joined_at[block].iter().for_each(|&fork| planner.step(Step::Join { fork }));
        for inst in std::mem::take(&mut planner.builder.function.blocks[block].insts) {
            planner.instruction(inst);
        }
        planner.terminator(fork_at[block]);
    }
    let homes = planner.columns.homes();
    (planner.builder.function, Plan { homes, ..planner.plan })
}

struct Planner<'a> {
    builder: Builder,
    analysis: &'a Analysis,
    allowance: &'a Allowance,
    plan: Plan,
    columns: Columns,
    column_of: SecondaryMap<Value, Option<Column>>,
    /// What waits for the next probe.
    steps: Vec<(Step, refcl_ir::SpanId)>,
    operands: Values,
}

impl Planner<'_> {
    fn step(&mut self, step: Step) {
        self.steps.push((step, self.builder.site.span));
    }

    fn probe(&mut self, results: &[Type]) -> Values {
        if self.steps.is_empty() {
            return Values::new();
        }
        let probe = Op::Probe(ProbeId::new(self.plan.probes.len()));
        self.plan.probes.push(std::mem::take(&mut self.steps));
        self.builder.emit(probe, &std::mem::take(&mut self.operands), results)
    }

    fn pass_to_probe(&mut self, value: Value) -> usize {
        self.operands.iter().position(|&it| it == value).unwrap_or_else(|| {
            self.operands.push(value);
            self.operands.len() - 1
        })
    }

    fn type_of(&self, value: Value) -> ScalarType {
        self.builder.function.type_of(value).storage()
    }

    fn own_column(&mut self, value: Value) -> Column {
        let column = *self.column_of[value].get_or_insert_with(|| self.columns.add());
        self.columns.note_use(column);
        if let ValueDef::Param(_) = self.builder.function.values[value].def {
            self.columns.keep_throughout(column);
        }
        column
    }

    /// None if the value is exact.
    fn loose_column(&mut self, value: Value) -> Option<Column> {
        self.analysis.needed.contains(value).then(|| self.own_column(value))
    }

    /// Fills a column with what refcl computed, read as type `ty`.
    fn import_as(&mut self, to: Column, value: Value, ty: ScalarType) {
        let is_number = self.builder.function.type_of(value) != Type::Pointer;
        let operand = is_number.then(|| (self.pass_to_probe(value), ty));
        self.step(Step::Import { to, operand });
    }

    fn computed(&mut self, value: Value) -> Column {
        let column = self.columns.add();
        self.import_as(column, value, self.type_of(value));
        column
    }

    fn operand(&mut self, value: Value) -> Column {
        self.loose_column(value).unwrap_or_else(|| {
            let column = self.computed(value);
            self.loosen(column, value);
            column
        })
    }

    fn loosen(&mut self, column: Column, value: Value) {
        if let Some(edges) = Edges::new(self.allowance, self.type_of(value)) {
            self.step(Step::Loosen(column, edges));
        }
    }

    fn instruction(&mut self, id: Inst) {
        let (inst, block) = (self.builder.function.insts[id].clone(), self.builder.block);
        self.builder.site = inst.site;
        self.columns.next_instruction(block);
        if !self.analysis.places.written_by(&inst).is_empty() {
            self.before_write(id, &inst);
        }
        self.builder.function.blocks[block].insts.push(id);
        let results: SmallVec<[_; 4]> =
            inst.results.iter().map(|&it| self.loose_column(it)).collect();
        if results.iter().all(Option::is_none) {
            return;
        }
        match (&inst.op, results[0]) {
            (Op::Load(_) | Op::ImageRead { .. } | Op::Collective { .. }, _) => {
                self.widen_results(id, &inst, &results)
            }
            (_, Some(to)) => self.compute_result(&inst, to),
            (_, None) => unreachable!("any other instruction has one result"),
        }
        for (column, &result) in results.iter().zip(&inst.results) {
            column.iter().for_each(|&column| self.loosen(column, result));
        }
        if self.steps.len() >= MOST_WAITING_STEPS || self.plan.loads.contains_key(&id) {
            self.probe(&[]);
        }
    }

    /// For an instruction whose results start as refcl's.
    fn widen_results(&mut self, id: Inst, inst: &InstData, results: &[Option<Column>]) {
        for (column, &result) in results.iter().zip(&inst.results) {
            column.iter().for_each(|&column| self.import_as(column, result, self.type_of(result)));
        }
        let step = match inst.op {
            Op::Load(access) => {
                let (pointer, is_shadowed) =
                    (self.loose_column(inst.args[0]), self.analysis.read_by(inst) != 0);
                self.plan.loads.extend(is_shadowed.then_some((id, access)));
                Step::Load { results: results.into(), pointer, is_shadowed }
            }
            Op::ImageRead { pixel, sampled } => {
                let position = &inst.args[1 + usize::from(sampled)..];
                Step::Sample {
                    results: std::array::from_fn(|channel| results[channel]),
                    pixel,
                    image: self.operand(inst.args[0]),
                    sampler: sampled.then(|| self.operand(inst.args[1])),
                    position: std::array::from_fn(|axis| self.operand(position[axis])),
                    is_real: self.type_of(position[0]).is_float(),
                }
            }
            Op::Collective { op, team, .. } => Step::Collect {
                result: self.own_column(inst.results[0]),
                op,
                team,
                value: self.operand(inst.args[0]),
                detail: inst.args.get(1).map(|&it| self.operand(it)),
            },
            _ => unreachable!("the caller chose the instruction"),
        };
        self.step(step);
    }

    fn compute_result(&mut self, inst: &InstData, to: Column) {
        let (result, values) = (inst.results[0], inputs(inst));
        let (ty, rounded) = (self.type_of(result), self.analysis.unrounded.of(result));
        let mut operands: SmallVec<[Column; 4]> =
            values.iter().map(|&it| self.operand(it)).collect();
        let allowance = self.allowance;
        let float = |op, rounded| {
            Rule::Float(FloatRule::new(ScalarOp::Float(op, ty), Grade::Full, rounded, allowance))
        };
        let mut is_promised = true;
        let rule = match inst.op {
            Op::Select => Rule::Select(ty),
            Op::Scalar(ScalarOp::Bitcast { from, to }) => Rule::Reinterpret([from, to]),
            Op::Scalar(op @ (ScalarOp::Int(..) | ScalarOp::IntToInt { .. })) => {
                Rule::Integer(IntegerRule::new(op))
            }
            Op::Scalar(ScalarOp::Float(op, _)) if op.is_comparison() && values[0] == values[1] => {
                Rule::SelfComparison
            }
            Op::Scalar(op) => Rule::Float(FloatRule::new(op, Grade::Full, rounded, allowance)),
            Op::Remark(Remark::Leeway(leeway)) => match leeway {
                Leeway::Function(op, grade) => {
                    Rule::Float(FloatRule::new(op, grade, Rounded::Always, allowance))
                }
                Leeway::Product { .. } => {
                    // A square is not negative, even where its root may have either sign.
                    if values[0] == values[1] && self.analysis.needed.contains(values[0]) {
                        let magnitude = self.temporary(
                            float(FloatOp::Abs, Rounded::Always),
                            &operands[..1],
                            inst,
                        );
                        operands.fill(magnitude);
                    }
                    float(FloatOp::Mul, rounded)
                }
                Leeway::Mad => {
                    is_promised = allowance.is_full_single(ty);
                    let product =
                        self.temporary(float(FloatOp::Mul, Rounded::Perhaps), &operands[..2], inst);
                    self.loosen(product, result);
                    operands = [product, operands[2]].into_iter().collect();
                    float(FloatOp::Add, Rounded::Always)
                }
                Leeway::Geometric { .. } | Leeway::Mix | Leeway::SmoothStep => {
                    let is_geometric = matches!(leeway, Leeway::Geometric { .. });
                    is_promised = allowance.is_full_single(ty)
                        || is_geometric && (ty == ScalarType::F64 || !allowance.embedded);
                    Rule::Composite(Composite { function: leeway, precision: Precision::of(ty) })
                }
                Leeway::Open(latitude) => {
                    let is_open = match allowance.device_chooses {
                        true => refcl_checks::is_open(
                            &mut self.builder,
                            latitude,
                            inst.args[0],
                            &inst.args[1..],
                        ),
                        false => self.builder.constant(ScalarType::Bool, 0),
                    };
                    operands.push(self.computed(is_open));
                    Rule::Open(latitude, ty)
                }
            },
            Op::Atomic(_) | Op::PointerToInt | Op::Printf(_) | Op::Clock => {
                operands = [self.computed(result)].into_iter().collect();
                Rule::Unknown(match inst.op {
                    Op::Atomic(_) => Reason::AtomicOrder,
                    Op::PointerToInt => Reason::Pointer,
                    _ => Reason::FromChosen,
                })
            }
            _ => Rule::Opaque(Reason::Address),
        };
        if is_promised {
            return self.compute(to, rule, operands, inst);
        }
        let customary = self.temporary(rule, &operands, inst);
        self.compute(to, Rule::Unknown(Reason::NoBound), [customary].into_iter().collect(), inst);
    }

    fn temporary(&mut self, rule: Rule, operands: &[Column], inst: &InstData) -> Column {
        let column = self.columns.add();
        self.compute(column, rule, operands.into(), inst);
        column
    }

    fn compute(
        &mut self,
        to: Column,
        rule: Rule,
        mut operands: SmallVec<[Column; 4]>,
        inst: &InstData,
    ) {
        if rule.takes_computed() {
            operands.push(self.computed(inst.results[0]));
        }
        let may_be_unrounded = Freedoms::has_contraction(self.analysis.loose[inst.results[0]]);
        self.step(Step::Compute {
            to,
            in_lanes: rule.as_loop(operands.len(), may_be_unrounded),
            rule,
            operands,
        });
    }

    fn before_write(&mut self, id: Inst, inst: &InstData) {
        let (address, data) = self.analysis.written(id, inst);
        let operands: SmallVec<[_; 4]> =
            address.iter().filter_map(|&it| self.loose_column(it)).collect();
        if !operands.is_empty() {
            self.step(Step::Address { operands, places: self.analysis.places.written_by(inst) });
        }
        let places = self.analysis.places.written_by(inst);
        if places.iter().any(|&place| self.analysis.in_memory(place) != 0) {
            let grain = match inst.op {
                Op::Copy { size, align } | Op::Clear { size, align } => {
                    1 << (size | u64::from(align)).trailing_zeros().min(3)
                }
                Op::ImageWrite(_) => LARGEST_CELL_BYTES,
                _ => self.type_of(data[0]).bytes(),
            };
            self.plan.cell_bytes = self.plan.cell_bytes.min(grain);
            let write = self.write(id, inst, data);
            self.plan.writes.extend(write.map(|write| (id, write)));
        }
        self.probe(&[]);
    }

    fn write(&mut self, id: Inst, inst: &InstData, data: &[Value]) -> Option<Write> {
        Some(match inst.op {
            Op::Store(access) => Write::Values {
                ty: access.element.storage(),
                columns: data.iter().map(|&it| self.loose_column(it)).collect(),
                has_padding: has_padding(access),
            },
            Op::Copy { .. } => Write::Copy,
            Op::ImageWrite(pixel) => {
                Write::Pixel { pixel, channels: std::array::from_fn(|it| self.operand(data[it])) }
            }
            Op::Atomic(_) => match *self.analysis.atomics.update(id) {
                Update::Accumulate { op, ty, term } => {
                    Write::Accumulate { op, ty, term: self.operand(term) }
                }
                update => Write::Atomic {
                    ty: self.type_of(data[0]),
                    operand: self.loose_column(data[0]),
                    commutes: update == Update::Commuting,
                },
            },
            _ => return None,
        })
    }

    fn terminator(&mut self, fork: Option<usize>) {
        let block = self.builder.block;
        self.builder.site = self.builder.function.blocks[block].site;
        self.columns.next_instruction(block);
        let mut terminator = self.builder.function.blocks[block].terminator.clone();
        match (&mut terminator, fork) {
            (Terminator::Branch { condition, .. }, Some(fork)) => {
                let (column, computed) =
                    (self.own_column(*condition), self.pass_to_probe(*condition));
                self.step(Step::Branch { fork, condition: column, computed });
                *condition = self.probe(&[Type::BOOL])[0];
            }
            (Terminator::Jump(edge), _) => self.pass_arguments(edge.target, &edge.args),
            _ => {}
        }
        self.probe(&[]);
        self.builder.terminate(terminator);
    }

    fn pass_arguments(&mut self, target: Block, args: &[Value]) {
        let params = self.builder.function.blocks[target].params.clone();
        let mut copies = Vec::new();
        for (&param, &arg) in params.iter().zip(args).filter(|(param, arg)| param != arg) {
            let Some(to) = self.loose_column(param) else { continue };
            let mut from = self.operand(arg);
            if self.analysis.atomics.retried.contains(&param) {
                let (to, operands) = (self.columns.add(), [from].into_iter().collect());
                self.step(Step::Compute {
                    to,
                    rule: Rule::Unknown(Reason::AtomicOrder),
                    in_lanes: None,
                    operands,
                });
                from = to;
            } else if params.contains(&arg) {
                // It may be overwritten before it is read.
                let to = self.columns.add();
                self.step(Step::Copy { to, from });
                from = to;
            }
            copies.push(Step::Copy { to, from });
        }
        copies.into_iter().for_each(|copy| self.step(copy));
    }
}
